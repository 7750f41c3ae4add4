"""The few changes to CUDA text that a header cannot make. Every line keeps its number."""

import re

from ..base import Program
from ..source.files import numbered
from ..source.signatures import address_of
from ..source.text import blank, code_of, normalised

_ARGUMENTS = r"\s*\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"
_ALIGNAS = re.compile(rf"\balignas{_ARGUMENTS}")
_ATTRIBUTE = rf"(?:__align__|alignas|__attribute__){_ARGUMENTS}"
_QUALIFIER = rf"(?:(?:extern|static|volatile|__device__)\b|{_ATTRIBUTE})"
_ASSEMBLY = r"\b(?:asm|__asm|__asm__)\b(?:\s+(?:volatile|__volatile|__volatile__)\b)?"
_TYPE_BETWEEN = r"(?:extern|static)\b[\w:<>, \t]*?"
_SHARED = rf"\b(?:{_QUALIFIER}\s*)*(?:{_TYPE_BETWEEN})?\b__shared__\b(?:[^;{{}}#]|\{{[^{{}}]*\}})*;"
_REWRITTEN = re.compile(f"{_ASSEMBLY}|{_SHARED}")
_GROUP = re.compile(rf"{_ATTRIBUTE}|\[[^\[\]]*\]|<[^<>]*>|\{{[^{{}}]*\}}")
_NO_INSTRUCTIONS = re.compile(r'\s*\(\s*""\s*[:)]')
_DECLARATION = r"\s*(?:[\w:<>]+[\s*&]+)+\w+\s*(?:=(?!=)|\{)"
_OPEN_LOOP = re.compile(rf"\bwhile\s*\((?!{_DECLARATION})|\bfor\s*\([^;()]*;(?=\s*;)")
_DECLARED_NAME = re.compile(r"\b([A-Za-z_]\w*)[\s\\]*[,;]")


def translate(label: str, text: str) -> str:
    """`text` as C++ whose diagnostics name `label`."""
    text = normalised(text)
    pieces, done = [], 0
    for found in _REWRITTEN.finditer(code_of(text)):
        is_shared = found[0].endswith(";")
        rewritten = _shared_declaration(found[0]) if is_shared else _assembly(found[0], text[found.end() :])
        pieces += [text[done : found.start()], rewritten]
        done = found.end()
    return numbered(label, _with_patient_loops("".join([*pieces, text[done:]])))


def _with_patient_loops(text: str) -> str:
    """A loop that polls a volatile has to let the thread run that it waits for."""
    code = code_of(text)
    if re.search(r"\bvolatile\b", code):
        for loop in reversed(list(_OPEN_LOOP.finditer(code))):
            call = "kp_may_wait(), " if loop[0].endswith("(") else "kp_may_wait()"
            text = text[: loop.end()] + call + text[loop.end() :]
    return text


def _assembly(keywords: str, rest: str) -> str:
    """A macro of entries.h. Without instructions it only restrains the compiler."""
    return ("KP_NO_PTX" if _NO_INSTRUCTIONS.match(rest) else "KP_INLINE_PTX") + blank(keywords)


def entry_table(program: Program) -> str:
    lines = ['extern "C" __attribute__((visibility("default"))) void kp_entries(kp::Entry* kp_table) {']
    for index, entry in enumerate(program.entries):
        row = f"kp_table[{index}] = kp::describe({address_of(entry)});"
        lines.append(numbered(f"{program.label}, entry point {entry}", row))
    return "\n".join([*lines, "}\n"])


def _shared_declaration(declaration: str) -> str:
    """Leave a static of the same type under another name, and have a macro declare the real variable."""
    bare, groups = declaration, 1
    while groups:
        bare, groups = _GROUP.subn(lambda found: blank(found[0]), bare)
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
