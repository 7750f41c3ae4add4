"""What to say when a program does not build."""

import re

from ...errors import CannotRunOnHost, CompileError
from ..diagnosis import complaint_in, first_error, lacking_construct, users_line

_UNKNOWN_NAME = re.compile(
    r"'(\w+)' (?:was not|has not been) declared|'(\w+)' does not name|undeclared identifier '(\w+)'"
)
_LIBRARY = re.compile(r"(?:cu(?:blas|dnn|fft|rand|sparse|solver)|nccl|npp|nvtx|nvrtc)\w*")
_APIS = {
    r"cuda[A-Z]\w+": "a part of the runtime API that the host device lacks",
    r"cu[A-Z]\w+|CU[a-z]\w+|CUDA_SUCCESS": "the driver API",
}


def explain(source: str, files: list[str] | None, output: str) -> Exception:
    line, complaint = first_error(output) or output.strip(), complaint_in(output)
    details = output[:6000].rstrip()
    if construct := _lacking(complaint):
        where = users_line(output, files or re.findall(r"(?m)^(.*?):\d+:", line)) or source
        return CannotRunOnHost(f"{where} uses {construct}, so the host device cannot run it\n{line}")
    return CompileError(f"{source} does not compile for the host:\n{details}")


def _lacking(complaint: str) -> str:
    if construct := lacking_construct(complaint):
        return construct
    if found := re.search(rf"\b({_LIBRARY.pattern})[\w/.]*(?:: No such|' file not)", complaint):
        return f"a CUDA library ({found[1]})"
    name = "".join(found.groups("")) if (found := _UNKNOWN_NAME.search(complaint)) else ""
    return next((f"{api} ({name})" for pattern, api in _APIS.items() if re.fullmatch(pattern, name)), "")
