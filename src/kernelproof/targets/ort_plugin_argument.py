"""What follows `ort-plugin:`. Reading it needs no onnxruntime."""

from pathlib import Path


def names_a_library(argument: str) -> bool:
    """Anything else is a module."""
    return "/" in argument or ".so" in Path(argument).suffixes
