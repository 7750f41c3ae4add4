"""How grave a symptom is."""

import re
from typing import Literal

Harm = Literal["memory fault", "crash", "wrong result", "error", "invalid input"]
HARMS: tuple[Harm, ...] = ("memory fault", "crash", "wrong result", "error", "invalid input")
"""The gravest first."""

_SYMPTOMS: dict[Harm, str] = {
    "memory fault": r"write out of bounds|input modified|freed memory written|.*out-of-bounds (write|atomic)"
    r"|use after free",
    "crash": r"crash|hang|exhausted memory|.*\bfault\b|CUDA error|trap|misaligned access|index out of bounds"
    r"|division by zero|divergent barrier|broken after a refusal|sanitizer"
    r"|out-of-bounds read|host pointer|device pointer in host code",
    "error": r"refused a valid case|stray |reported an error|wrong kind of error|unclear refusal"
    r"|capture refused",
}


def harm_of(symptom: str, check: str = "agreement") -> Harm:
    """An `error` is one that the caller sees. What is not listed gives a wrong result in silence."""
    listed = (harm for harm, pattern in _SYMPTOMS.items() if re.match(pattern, symptom))
    harm: Harm = next(listed, "wrong result")
    if check == "rejection" and (harm == "error" or symptom.startswith(("accepted ", "against the ruling"))):
        return "invalid input"
    return "error" if check == "compile" else harm
