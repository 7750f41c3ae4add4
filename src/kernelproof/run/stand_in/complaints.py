"""The words in which a target says that it lacks one of NVIDIA's libraries, or a GPU."""

import re

from ...core.outcomes import Misbehaviour, Outcome, Refusal

_LIBRARY = r"\b(?:lib)?(?:cudnn|cublas(?:lt)?|cufft|curand|cusparse|cusolver|cutensor|nccl|cudart)"
_NAMED = rf"""["'`]?{_LIBRARY}(?:\.so)?(?:[. ]\d+)*["'`]?(?: (?:shared )?library| runtime)?"""
_IS_MISSING = re.compile(
    rf"{_NAMED}(?: \([^)]*\))?:? (?:is |was )?(?:missing|required|unavailable|not (?:found|available"
    r"|installed|loaded)|(?:could not|cannot) be (?:found|loaded)|cannot open shared object)"
    r"|(?:cannot|can't|could not|couldn't|unable to|failed to) (?:dynamically )?(?:load|find|open|locate)"
    rf" (?:the )?(?:(?:dynamic |shared )?(?:library|lib|module) )?{_NAMED}(?!\w| handle| plan)"
    # A name that qualifies another word, as in "missing cuDNN plan", is about something else.
    rf"|\b(?:needs|requires|missing|no|without|failure finding) {_NAMED}(?= *(?:$|[,.:;(])| (?:for|to|on)\b)",
    re.IGNORECASE,
)
_GOES_ON = re.compile(r"\bwarn|fall(?:ing|s)? ?back", re.IGNORECASE)
_NO_GPU = re.compile(
    r"\blibcuda\.so|\bnvcuda\b|CUDA_ERROR_NO_DEVICE|cudaErrorNoDevice|no CUDA[- ](?:capable )?(?:device|GPU)"
    r"|CUDA driver (?:version is insufficient|library|is missing|not found)|NVIDIA (?:display )?driver",
    re.IGNORECASE,
)
_CUDA_ERROR = re.compile(r"cudaError[A-Z]|CUDA_ERROR_|CUDA (?:driver |runtime )?(?:error|failure)")
_GAVE_UP = re.compile(r"stray |reported an error|device fault|crash")
_STRAY_ACCESS = re.compile(r"killed by SIG(?:SEGV|BUS|FPE|ILL)")
# In a Python traceback: an exception that was caught, and quoted source.
_BESIDE_THE_POINT = re.compile(r'(?s:Traceback .*During handling of the above)|  File ".*(?:\n    .*)*')


def missing_library(outcome: Outcome) -> str:
    """The line that says so, if that is why the target gave no output."""
    lines = _complaint(outcome).splitlines()
    return next(
        (line.strip() for line in reversed(lines) if _IS_MISSING.search(line) and not _GOES_ON.search(line)),
        "",
    )


def wants_gpu(outcome: Outcome) -> bool:
    return bool(_NO_GPU.search(_complaint(outcome)))


def is_cuda_error(outcome: Outcome) -> bool:
    return bool(_CUDA_ERROR.search(_complaint(outcome)))


def _complaint(outcome: Outcome) -> str:
    """What a process printed before a hang or a bad access does not explain those."""
    if isinstance(outcome, Refusal) or (
        isinstance(outcome, Misbehaviour) and _GAVE_UP.match(outcome.symptom)
    ):
        return "" if _STRAY_ACCESS.search(outcome.message) else _BESIDE_THE_POINT.sub("", outcome.message)
    return ""
