"""From a preprocessed .cu file to C++, in terms of include/kp/kernels.h. Every line keeps its number."""

import re

from ...source.tokens import Token, tokens_of
from ..source import translate
from . import syntax
from .preprocessed import Preprocessed, without_pragmas

PRELUDE = """
#define __global__
#define __device__
#define __host__
#define __constant__
#define __managed__
#define __launch_bounds__(...)
#define KP_HOST_ASM __asm__
"""
"""Goes before a translation, with the definitions of our own macros."""
_SET_ASIDE = re.compile("/\\*\x01(\\d+)\\*/")
_LAYOUT = re.compile("\n|/\\*\x01\\d+\\*/")
_MEMORY_SPACES = ("__device__", "__constant__", "__managed__")


def translated(preprocessed: Preprocessed) -> str:
    """Only the user's text is read. The rest, and the lines that say whose text follows, become comments."""
    pieces, others = [], list[str]()
    for marker, text, is_users in preprocessed.parts():
        pieces.append(f"/*\x01{len(others)}*/{text if is_users else ''}")
        others.append(marker if is_users else marker + text)
    text = translate("", _Rewriter("".join(pieces)).result()).partition("\n")[2]
    return _SET_ASIDE.sub(lambda found: others[int(found[1])], text)


def _is_plain_call(tokens: list[Token], index: int) -> bool:
    is_member = syntax.text_at(tokens, index - 1) in (".", "->", "::")
    return not is_member and syntax.text_at(tokens, index + 1) == "(" and not tokens[index + 1].inside


class _Rewriter:
    def __init__(self, text: str) -> None:
        self._text = text
        self._edits: list[tuple[int, int, str]] = []
        self._device_bodies: set[int] = set()
        self._kernel_bodies: set[int] = set()
        self._declared: set[int] = set()
        self._walk(tokens_of(without_pragmas(text)), on_device=False, in_kernel=False)

    def result(self) -> str:
        pieces, done = [], 0
        for start, end, new in sorted(self._edits, key=lambda edit: edit[:2]):
            pieces += [self._text[done:start], new, *_LAYOUT.findall(self._text, start, end)]
            done = end
        return "".join([*pieces, self._text[done:]])

    def _walk(self, tokens: list[Token], on_device: bool, in_kernel: bool) -> None:
        for index, token in enumerate(tokens):
            if token.inside:
                is_hosts_branch = [one.text for one in tokens[index - 2 : index]] == ["else", "__host__"]
                self._walk(
                    token.inside,
                    (on_device and not is_hosts_branch) or token.start in self._device_bodies,
                    in_kernel or token.start in self._kernel_bodies,
                )
            elif token.text == "__global__":
                self._kernel(tokens, index)
            elif token.text in _MEMORY_SPACES or (token.text == "static" and on_device):
                self._declaration(tokens, index, on_device)
            elif length := syntax.launch_opening(tokens, index):
                self._launch(tokens, index, length, on_device)
            elif token.text in ("asm", "__asm", "__asm__") and not on_device:
                self._replace(token, token, "KP_HOST_ASM")
            elif token.text == "clock" and in_kernel and _is_plain_call(tokens, index):
                self._replace(token, token, "clock64")  # The C library's counts microseconds, not cycles.
            elif token.text in ("__func__", "__FUNCTION__") and in_kernel:
                self._replace(token, token, "kp_function_name")

    def _kernel(self, tokens: list[Token], index: int) -> None:
        function = syntax.function_at(tokens, index)
        if not (function and (parameters := function.parameters) and (body := function.body)):
            return
        head = [token for token in syntax.declaration_around(tokens, index) if token.start < body.start]
        bounds = [
            f", {self._one_line(head[at + 1], head[at + 1])[1:-1]}"
            for at, token in enumerate(head)
            if token.text == "__launch_bounds__"
        ]
        references = [
            f", &{syntax.declared_name(part)}" + "..." * ("." in texts)
            for part in syntax.declarators(parameters.inside)
            if "&" in (texts := [token.text for token in part]) and part[-1].is_name
        ]
        self._insert(
            body.start + 1,
            f" KP_KERNEL(([]{self._one_line(parameters, parameters)} {{}}){''.join(bounds)})"
            f" kp::launch_body(kp_kernel, [={''.join(references)}]() mutable -> void {{",
        )
        self._insert(body.end, "); }")
        self._device_bodies.add(body.start)
        self._kernel_bodies.add(body.start)

    def _declaration(self, tokens: list[Token], index: int, on_device: bool) -> None:
        """The device has to know its variables, since a kernel may touch no others."""
        if function := syntax.function_at(tokens, index):
            self._device_bodies.update([function.body.start] if function.body else [])
            return
        whole = syntax.declaration_around(tokens, index)
        words, end = {token.text for token in whole}, whole[-1]
        is_elsewhere = "extern" in words and not words & {"=", "{"}
        is_folded = "constexpr" in words or ("const" in words and "*" not in words)
        if (
            end.text != ";"
            or end.start in self._declared
            or is_elsewhere
            or words & {"__shared__", "typedef"}
        ):
            return
        self._declared.add(end.start)
        if is_folded and (on_device or "template" in words):
            return
        if "template" in words:
            self._refuse(tokens[index], "the host device lacks templates of __device__ variables")
            return
        is_managed = str("__managed__" in words).lower()
        own = [token for token in whole if token.start > tokens[index].start]
        for number, name in enumerate(filter(None, map(syntax.declared_name, syntax.declarators(own)))):
            local = f" KP_ADD_VARIABLE({name}, {is_managed});"
            self._insert(
                end.end, local if on_device else f" KP_VARIABLE({end.end}_{number}, {name}, {is_managed})"
            )

    def _launch(self, tokens: list[Token], index: int, length: int, on_device: bool) -> None:
        if on_device:
            self._refuse(
                tokens[index], "the host device lacks launches from device code (dynamic parallelism)"
            )
        elif not (closing := syntax.launch_closing(tokens, index + length)):
            self._refuse(tokens[index], "expected kernel<<<grid, block[, shared[, stream]]>>>(arguments)")
        else:
            first = tokens[syntax.start_of_callee(tokens, index)]
            self._replace(first, tokens[index + length - 1], "(kp::Configuration(")
            self._replace(
                tokens[closing], tokens[closing + 2], f"), {self._one_line(first, tokens[index - 1])}"
            )
            self._insert(tokens[closing + 3].end, ")")

    def _one_line(self, first: Token, last: Token) -> str:
        return _SET_ASIDE.sub("", self._text[first.start : last.end]).replace("\n", " ")

    def _insert(self, at: int, text: str) -> None:
        self._edits.append((at, at, text))

    def _replace(self, first: Token, last: Token, text: str) -> None:
        self._edits.append((first.start, last.end, text))

    def _refuse(self, token: Token, why: str) -> None:
        """The compiler says it, with the file and line."""
        self._insert(token.start, f' _Pragma("GCC error \\"{why}\\"") ')
