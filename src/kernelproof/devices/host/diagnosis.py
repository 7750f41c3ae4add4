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
_ADVICE = {
    r"entry point .*(?:no matches converting|no matching function)": (
        "An entry names one function. Give a template its arguments, as in scale<float>, and a name that is "
        "overloaded or a maths function's its parameters, as in scale(float*, int)"
    ),
    r"entry point .*(?:not declared|undeclared)": "An entry is a __global__ function, with its namespaces",
    r"No such file|file not found": "A header's folder has to be listed: Source(..., include=[...])",
    r"undefined symbol": "A device function needs its __device__, and its body in this file or a header",
}
_PLACE = re.compile(r"^(.*?):(\d+):", re.MULTILINE)


def first_error(output: str) -> str:
    return next((line for line in output.splitlines() if "error: " in line), "")


def complaint_in(output: str) -> str:
    """Later errors often follow from the first, so only that one is read."""
    return re.sub(r";? did you mean.*", "", first_error(output).partition("error: ")[2] or output.strip())


def lacking_construct(complaint: str) -> str:
    for construct, pattern in _NOT_PROVIDED.items():
        if _UNKNOWN.search(complaint) and (found := re.search(pattern, complaint)):
            return f"{construct} ({found[0]})" if found[0] else construct
    return ""


def diagnose(program: Program, entry: str, files: Collection[str], output: str) -> Exception:
    """NVRTC decides where the complaint does not."""
    complaint, where = complaint_in(output), users_line(output, files) or program.label
    if construct := lacking_construct(complaint):
        return CannotRunOnHost(f"{where} uses {construct}, so the host device cannot run it")
    message = f"{program.label} does not compile for the host:\n{output[:4000].rstrip()}"
    if program.has_host_code:
        message += "".join(
            f"\n{text}" for sign, text in _ADVICE.items() if re.search(sign, first_error(output))
        )
    try:
        compile_entry(program, entry, ARCHITECTURE)
    except CompileError:
        return CompileError(message)
    except DeviceUnavailable as error:
        return CompileError(f"{message}\nWhether it is valid CUDA is unknown, since {error}")
    return CannotRunOnHost(f"{where} uses CUDA that the host device lacks ({complaint}), so it cannot run it")


def users_line(output: str, files: Collection[str]) -> str:
    """Where the error is in one of our headers, the line that led there is named before or after it."""
    before, error, after = output.partition(first_error(output) or output)
    places = [*_PLACE.findall(error), *reversed(_PLACE.findall(before)), *_PLACE.findall(after)]
    return next((f"{file}:{line}" for file, line in places if file in files), "")
