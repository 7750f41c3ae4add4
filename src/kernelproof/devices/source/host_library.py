"""Declarations that cannot be built without a library that only host code has, such as PyTorch."""

import re

from .declarations import Declaration

_NAMESPACES = {"torch", "at", "c10", "pybind11", "thrust"}
_OF_STD = r"std\s*::\s*(?:string|vector|list|(?:unordered_)?(?:map|set)|\w+_ptr|function|[as]to[ilfd]+)\b"


class HostLibrary:
    def __init__(self, own_namespaces: set[str]) -> None:
        # Classes only: an alias such as at::opmath_type<T> may stand for float.
        classes = [rf"{name}\s*::\s*(?:[A-Z]|complex\b)" for name in _NAMESPACES - own_namespaces]
        self._name = re.compile(rf"\b(?:{'|'.join([_OF_STD, *classes])})")

    def is_needed_by(self, one: Declaration, code: str) -> bool:
        """Never for an overload or a specialisation that device code could choose: another would run."""
        if one.parameters:
            head, nested = code[one.parameters.start : one.parameters.end], 1
            while nested:
                head, nested = re.subn(r"<[^<>]*>|=[^,<]*(?=[,)])", "", head)
        elif one.tokens[0].text == "template" and not one.is_specialisation:
            return False
        else:
            head = re.split(r"\{|\bconditional", code[slice(*one.span)])[0]
        return "#" not in head and bool(self._name.search(head))  # Another branch may be the device's.
