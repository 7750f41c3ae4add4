"""The few changes to CUDA text that a header cannot make. Every line keeps its number."""

import json
import re

from ..base import Program

INLINE_PTX = "kp_inline_ptx"

_INERT = re.compile(r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'""", re.DOTALL)
_ARGUMENTS = r"\s*\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"
_ALIGNAS = re.compile(rf"\balignas{_ARGUMENTS}")
_ATTRIBUTE = rf"(?:__align__|alignas|__attribute__){_ARGUMENTS}"
_QUALIFIER = rf"(?:(?:extern|static|volatile|__device__)\b|{_ATTRIBUTE})"
_REWRITTEN = re.compile(
    rf"\b(?:asm|__asm|__asm__)\b|\b(?:{_QUALIFIER}\s*)*__shared__\b(?:[^;{{}}#]|\{{[^{{}}]*\}})*;"
)
_GROUP = re.compile(rf"{_ATTRIBUTE}|\[[^\[\]]*\]|<[^<>]*>|\{{[^{{}}]*\}}")
_DECLARED_NAME = re.compile(r"\b([A-Za-z_]\w*)[\s\\]*[,;]")


def translate(label: str, text: str) -> str:
    """`text` as C++ whose diagnostics name `label`."""
    text = text.removeprefix("\ufeff")
    code = _INERT.sub(_blank, text)
    pieces, done = [f"#line 1 {_quoted(label)}\n"], 0
    for found in _REWRITTEN.finditer(code):
        rewritten = _shared_declaration(found[0]) if found[0].endswith(";") else INLINE_PTX
        pieces += [text[done : found.start()], rewritten]
        done = found.end()
    return "".join([*pieces, text[done:], "\n"])


def entry_table(program: Program) -> str:
    lines = ['extern "C" __attribute__((visibility("default"))) void kp_entries(kp::Entry* kp_table) {']
    for index, entry in enumerate(program.entries):
        lines.append(f"#line 1 {_quoted(f'{program.label}, entry point {entry}')}")
        lines.append(f"kp_table[{index}] = kp::describe(&{entry});")
    return "\n".join([*lines, "}\n"])


def _shared_declaration(declaration: str) -> str:
    """Leave a static of the same type under another name, and have a macro declare the real variable."""
    bare, groups = declaration, 1
    while groups:
        bare, groups = _GROUP.subn(_blank, bare)
    declared = list(_DECLARED_NAME.finditer(bare))
    for name in reversed(declared):
        declaration = f"{declaration[: name.start()]}kp_like_{declaration[name.start() :]}"
    macro = "KP_DYNAMIC_SHARED" if re.search(r"\bextern\b", bare) else "KP_STATIC_SHARED"
    declaration = re.sub(r"\b(?:extern|static|__shared__)\b", "", declaration)
    # C++ wants alignas ahead of every other specifier.
    alignments = "".join(f"{found} " for found in _ALIGNAS.findall(declaration))
    declaration = _ALIGNAS.sub("", declaration)
    declaration = re.sub(r"\[(\s*)\]", r"[1\1]", declaration)
    return f"{alignments}static {declaration}" + "".join(f" {macro}({name[1]})" for name in declared)


def _blank(found: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", found[0])


def _quoted(label: str) -> str:
    return json.dumps(label, ensure_ascii=False)
