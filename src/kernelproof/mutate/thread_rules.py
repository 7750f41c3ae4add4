"""Wrong edits to the ways in which threads work together."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from .syntax import Names, ancestors, is_called, is_field, text

if TYPE_CHECKING:
    from tree_sitter import Node

_BARRIER = re.compile(r"__syncthreads|__syncwarp|__threadfence|(?:[\w()]+(?:\.|::))+sync\(")
_ATOMIC = re.compile(r"(atomic[A-Z][a-zA-Z]+)(?:_block|_system)?")
_PLAINLY = {
    "atomicAdd": "*at += value;",
    "atomicSub": "*at -= value;",
    "atomicExch": "*at = value;",
    "atomicAnd": "*at &= value;",
    "atomicOr": "*at |= value;",
    "atomicXor": "*at ^= value;",
    "atomicMax": "if (*at < value) *at = value;",
    "atomicMin": "if (value < *at) *at = value;",
}
_PLAIN_SWAP = (
    "[](auto* at, auto old, auto value) { auto seen = *at; if (seen == old) *at = value; return seen; }"
)
_SHUFFLES = {
    "__shfl_down_sync": "up",
    "__shfl_up_sync": "down",
    "__shfl_xor_sync": "down",
    "__shfl_sync": "xor",
}
_GROUP_SHUFFLES = {"shfl_down": "shfl_up", "shfl_up": "shfl_down", "shfl_xor": "shfl_down"}


def is_barrier(node: Node) -> bool:
    return node.type == "expression_statement" and bool(_BARRIER.match(text(node)))


def dropped_barrier(node: Node, names: Names) -> Iterator[str]:
    if is_barrier(node):
        yield ";"


def plain_atomic(node: Node, names: Names) -> Iterator[str]:
    """Of an update whose result is not used, and of a compare-and-swap."""
    if is_called(node) and (found := _ATOMIC.fullmatch(text(node))):
        is_statement = list(ancestors(node))[1].type == "expression_statement"
        if found[1] == "atomicCAS":
            yield _PLAIN_SWAP
        elif is_statement and found[1] in _PLAINLY:
            yield f"[](auto* at, auto value) {{ {_PLAINLY[found[1]]} }}"


def shuffle(node: Node, names: Names) -> Iterator[str]:
    if is_called(node) and text(node) in _SHUFFLES:
        yield f"__shfl_{_SHUFFLES[text(node)]}_sync"
    elif is_field(node, "field_expression", "field") and text(node) in _GROUP_SHUFFLES:
        yield _GROUP_SHUFFLES[text(node)]
