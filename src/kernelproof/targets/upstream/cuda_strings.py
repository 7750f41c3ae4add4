"""The CUDA in a Rust file. Many strings are fragments, which the host code puts together."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from .rust import RustFile

_IS_CUDA = re.compile(r"__global__|__device__")
_PLACEHOLDER = re.compile(r"\{([A-Z][A-Z0-9_]*)\}")

Making = Literal["as written", "by a template", "by a guess"]


@dataclass(frozen=True)
class CudaString:
    text: str
    making: Making = "as written"


def cuda_strings(file: RustFile, wanted: Collection[str] = ()) -> dict[str, CudaString]:
    """By name. Those that are `wanted` count as CUDA whatever they hold."""
    named = {name: string for name, string in file.by_name().items() if string.name}
    cuda = {name: string for name, string in named.items() if name in wanted or _IS_CUDA.search(string.text)}
    found = {name: CudaString(string.placed) for name, string in cuda.items()}
    nameless = [string for string in file.strings if not string.name and _IS_CUDA.search(string.text)]
    found |= {f"string {number}": CudaString(string.placed) for number, string in enumerate(nameless, 1)}
    for template in file.strings:
        parts = _PLACEHOLDER.findall(template.text)
        if cuda.keys() & parts and named.keys() >= set(parts):
            text = _PLACEHOLDER.sub(lambda part: named[part[1]].text, template.text)
            found[" + ".join(parts)] = CudaString(text, "by a template")
    raw = [string.text for name, string in named.items() if string.is_raw and name.isupper()]
    if cuda and len(raw) > 1:
        found["all strings joined"] = CudaString("\n".join(raw), "by a guess")
    return found
