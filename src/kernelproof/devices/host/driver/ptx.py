"""What NVRTC's PTX says of a module's kernels and variables. Its instructions are never read."""

import math
import re
from dataclasses import dataclass

_ENTRY = re.compile(r"^[.\w ]*\.entry ([\w$]+)\(([^)]*)\)([^{;]*)\{(.*?)^\}", re.MULTILINE | re.DOTALL)
_STORAGE = r"(?: \.align (\d+))? \.[a-z]+(\d+)(?: \.[a-z]+| \d+)* ([\w$]+)(?:\[(\d+)\])?"
_VARIABLE = re.compile(
    rf"^(?:\.visible |\.weak )?\.(?:global|const)(?: \.attribute\S+)?{_STORAGE}", re.MULTILINE
)
_SHARED = re.compile(rf"^\s*(?:\.visible |\.weak )?\.shared{_STORAGE}", re.MULTILINE)
_LITERAL = re.compile(r"\$|__unnamed_|__cudart_|__const_|__T\d")


@dataclass(frozen=True)
class PtxKernel:
    name: str
    max_threads: int
    static_shared: int
    """Without that of the functions that it calls, unless they were inlined."""
    parameters: list[tuple[int, int]]
    """The offset and size of each."""


def architecture_macros(ptx: str) -> dict[str, str]:
    number, is_specific = re.findall(r"^\.target sm_(\d+)(a?)", ptx, re.MULTILINE)[0]
    specific = {f"__CUDA_ARCH_FEAT_SM{number}_ALL": "1", "__CUDA_ARCH_SPECIFIC__": f"{number}0"}
    return {"__CUDA_ARCH__": f"{number}0"} | (specific if is_specific else {})


def variables_in(ptx: str) -> dict[str, str]:
    """By name: `global`, or `const` for one that kernels cannot write."""
    variables = (found for found in _VARIABLE.finditer(ptx) if not _LITERAL.match(found[3]))
    return {found[3]: "const" if ".const " in found[0] else "global" for found in variables}


def kernels_in(ptx: str) -> list[PtxKernel]:
    shared = {found[3]: _bytes(found) for found in _SHARED.finditer(ptx)}
    kernels = []
    for name, parameters, directives, body in _ENTRY.findall(ptx):
        bound = re.search(r"\.(?:max|req)ntid ([\d, ]+)", directives)
        threads = math.prod(map(int, bound[1].split(","))) if bound else 1024
        used = shared.keys() & set(re.findall(r"[\w$]+", body)) if shared else set()
        kernels.append(
            PtxKernel(name, min(threads, 1024), sum(map(shared.__getitem__, used)), _slots(parameters))
        )
    return kernels


def _bytes(storage: re.Match[str]) -> int:
    return int(storage[2]) // 8 * int(storage[4] or 1)


def _slots(parameters: str) -> list[tuple[int, int]]:
    slots, offset = [], 0
    for found in re.finditer(rf"\.param{_STORAGE}", parameters):
        offset += -offset % int(found[1] or int(found[2]) // 8)
        slots.append((offset, _bytes(found)))
        offset += _bytes(found)
    return slots
