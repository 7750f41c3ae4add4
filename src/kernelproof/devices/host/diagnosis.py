"""Tells CUDA that the host lacks from CUDA that is wrong."""

import re
from collections.abc import Collection

from ..base import Program
from ..errors import CannotRunOnHost, CompileError, DeviceUnavailable
from ..nvrtc import compile_entry
from .flags import ARCHITECTURE

_UNKNOWN = re.compile(
    "not declared|undeclared|not been declared|name a type|unknown type|No such|not found|not a namespace"
    "|not a member|no member named|attribute"
)
_NOT_PROVIDED = {
    "inline PTX": r"(?=kp_inline_ptx)",
    "textures or surfaces": r"\b(?:cuda(?:Texture|Surface)Object_t|tex(?:[123]D|Cubemap)\w*|surf[123]D\w*)",
    "tensor cores": r"\b(?:nvcuda|wmma|mma\.h)\b",
    "a CUDA library": (
        r"\b(?:cuda|cub|thrust|cutlass|cute|cupy|curand)[\w/.]*(?=: No such|' file not)"
        r"|(?<=')(?:cub|thrust|cutlass|cute|curand\w*)(?=')"
    ),
}
_PLACE = re.compile(r"^(.*?):(\d+):", re.MULTILINE)


def first_error(output: str) -> str:
    return next((line for line in output.splitlines() if "error: " in line), "")


def diagnose(program: Program, entry: str, files: Collection[str], output: str) -> Exception:
    """Later errors often follow from the first, so only that one is read. NVRTC decides what it does not."""
    line = first_error(output) or output.strip()
    complaint = re.sub(r";? did you mean.*", "", line.partition("error: ")[2] or line)
    where = _users_line(output, line, files) or program.label
    for construct, pattern in _NOT_PROVIDED.items():
        if _UNKNOWN.search(complaint) and (found := re.search(pattern, complaint)):
            named = f" ({found[0]})" if found[0] else ""
            return CannotRunOnHost(f"{where} uses {construct}{named}, so the host device cannot run it")
    message = f"{program.label} does not compile for the host:\n{output[:4000].rstrip()}"
    try:
        compile_entry(program, entry, ARCHITECTURE)
    except CompileError:
        return CompileError(message)
    except DeviceUnavailable as error:
        return CompileError(f"{message}\nWhether it is valid CUDA is unknown, since {error}")
    return CannotRunOnHost(f"{where} uses CUDA that the host device lacks ({complaint}), so it cannot run it")


def _users_line(output: str, error: str, files: Collection[str]) -> str:
    """Where the error is in one of our headers, the line that led there is named before or after it."""
    before, _, after = output.partition(error)
    places = [*_PLACE.findall(error), *reversed(_PLACE.findall(before)), *_PLACE.findall(after)]
    return next((f"{file}:{line}" for file, line in places if file in files), "")
