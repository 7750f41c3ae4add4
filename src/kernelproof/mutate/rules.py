"""The kinds of wrong edit. A rule is shown each node, and answers with the texts that may replace it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from .syntax import Names, ancestors, is_called, is_field, neighbour, text, variables_at
from .thread_rules import dropped_barrier, is_barrier, plain_atomic, shuffle

if TYPE_CHECKING:
    from tree_sitter import Node

Rule = Callable[["Node", Names], Iterator[str]]

_COMPARISONS = {"<": "<= >", "<=": "< >=", ">": ">= <", ">=": "> <=", "==": "!=", "!=": "=="}
_ARITHMETIC = {
    **{
        "+": "-",
        "-": "+",
        "*": "+",
        "/": "*",
        "%": "/",
        "<<": ">>",
        ">>": "<<",
        "&": "|",
        "|": "&",
        "^": "|",
    },
    **{"+=": "-= =", "-=": "+= =", "*=": "+=", "/=": "*=", "|=": "&= =", "&=": "|=", "++": "--", "--": "++"},
}
_EXTREMES = {"min": "max", "max": "min", "fmin": "fmax", "fmax": "fmin", "fminf": "fmaxf", "fmaxf": "fminf"}
_ROUNDINGS = {
    "rint": "round floor",
    "nearbyint": "round floor",
    "round": "rint floor",
    "floor": "trunc ceil",
    "ceil": "trunc floor",
    "trunc": "floor ceil",
}
_BUILT_INS = {"threadIdx": "blockIdx", "blockIdx": "threadIdx", "blockDim": "gridDim", "gridDim": "blockDim"}
_NEXT_AXIS = {"x": "y", "y": "z", "z": "x"}
_NARROWER = {
    "double": "float",
    "long long": "int",
    "unsigned long long": "unsigned",
    "size_t": "unsigned",
    "int": "short",
    "unsigned": "unsigned short",
    "unsigned int": "unsigned short",
    "short": "signed char",
    "unsigned short": "unsigned char",
}
_COMMUTING = {*_EXTREMES, "fma", "fmaf", "__umulhi", "__umul64hi"}
"""Their first two arguments may come in either order, so swapping those is no fault."""
_VALUES = {
    "identifier",
    "binary_expression",
    "call_expression",
    "conditional_expression",
    "field_expression",
    "subscript_expression",
    "template_function",
}
_FLOAT_ERROR = 2**-10
"""Just inside the relative tolerance of ONNX's own tests."""


def _operator(node: Node) -> str:
    return text(node.child_by_field_name("operator"))


def _with_child(node: Node, child: Node | None, new: str) -> str:
    assert child is not None
    whole, start = node.text or b"", node.start_byte
    return whole[: child.start_byte - start].decode() + new + whole[child.end_byte - start :].decode()


def _other_operators(node: Node, table: dict[str, str]) -> Iterator[str]:
    if node.type in ("binary_expression", "assignment_expression", "update_expression"):
        for other in table.get(_operator(node), "").split():
            yield _with_child(node, node.child_by_field_name("operator"), other)


def comparison(node: Node, names: Names) -> Iterator[str]:
    yield from _other_operators(node, _COMPARISONS)


def logic(node: Node, names: Names) -> Iterator[str]:
    if node.type == "binary_expression" and _operator(node) in ("&&", "||"):
        yield from _other_operators(node, {"&&": "||", "||": "&&"})
        yield from (text(node.child_by_field_name(side)) for side in ("left", "right"))
    elif node.type == "unary_expression" and _operator(node) == "!":
        yield text(node.child_by_field_name("argument"))


def arithmetic(node: Node, names: Names) -> Iterator[str]:
    yield from _other_operators(node, _ARITHMETIC)
    if node.type == "unary_expression" and _operator(node) in ("-", "~"):
        yield text(node.child_by_field_name("argument"))
    elif is_called(node) and text(node) in _EXTREMES:
        yield _EXTREMES[text(node)]
    elif is_called(node) and text(node) in ("abs", "fabs", "fabsf"):
        yield ""


def off_by_one(node: Node, names: Names) -> Iterator[str]:
    """Of an index, a limit, or a value that is stored or returned. Literals are the next rule's."""
    parent = node.parent
    if parent is None or node.type not in _VALUES or _operator(node) in (*_COMPARISONS, "&&", "||"):
        return
    if (
        parent.type in ("subscript_argument_list", "return_statement")
        or is_field(node, "init_declarator", "value")
        or is_field(node, "assignment_expression", "right")
        or (is_field(node, "binary_expression", "right") and _operator(parent) in _COMPARISONS)
    ):
        binds_loosely = node.type == "conditional_expression" or (
            node.type == "binary_expression" and _operator(node) not in "+-*/%"
        )
        operand = f"({text(node)})" if binds_loosely else text(node)
        yield from (f"{operand} + 1", f"{operand} - 1")


def constant(node: Node, names: Names) -> Iterator[str]:
    if node.type in ("true", "false"):
        yield "false" if node.type == "true" else "true"
    if node.type != "number_literal":
        return
    literal = text(node).replace("'", "").lower()
    if whole := re.fullmatch(r"([-+]?(?:0x[0-9a-f]+|0b[01]+|[1-9]\d*|0))([ul]*)", literal):
        value, suffix = int(whole[1], 0), whole[2]
        # In brackets, since the sign must not join a minus before it.
        yield from (f"({n}{suffix})" if n < 0 else f"{n}{suffix}" for n in (value + 1, value - 1))
    elif re.search(r"[.ep]", literal):
        digits = literal.rstrip("fl")
        number = float.fromhex(digits) if "x" in digits else float(digits)
        for other in (number * (1 + _FLOAT_ERROR), number * 2) if number else (_FLOAT_ERROR, 1.0):
            yield f"{other!r}{literal[len(digits) :]}"


def swapped_variable(node: Node, names: Names) -> Iterator[str]:
    name, other = text(node), None
    if node.type == "identifier" and not _is_declarator(node):
        other = _BUILT_INS.get(name) or neighbour(name, variables_at(node))
    elif is_field(node, "field_expression", "field"):
        other = names.member_neighbours.get(name) or _NEXT_AXIS.get(name)
    if other:
        yield other


def swapped_arguments(node: Node, names: Names) -> Iterator[str]:
    if node.type != "argument_list" or node.parent is None:
        return
    arguments = [text(child) for child in node.named_children if child.type != "comment"]
    commutes = text(node.parent.child_by_field_name("function")) in _COMMUTING
    for at in range(commutes, len(arguments) - 1):
        yield f"({', '.join([*arguments[:at], arguments[at + 1], arguments[at], *arguments[at + 2 :]])})"


def narrowed_type(node: Node, names: Names) -> Iterator[str]:
    is_type = node.type in ("primitive_type", "sized_type_specifier", "type_identifier")
    if not (is_type or is_called(node)) or is_field(node, "sized_type_specifier", "type"):
        return
    # A template's own parameters hold small constants, and an alias's name is not a use of it.
    if is_field(node, "alias_declaration", "name") or any(
        outer.type == "template_parameter_list" for outer in ancestors(node)
    ):
        return
    name = text(node)
    if narrower := _NARROWER.get(names.aliases.get(name, name)):
        spelled = next((alias for alias, meant in names.aliases.items() if meant == narrower), narrower)
        if name not in names.aliases:
            spelled = narrower
        yield f"({spelled})" if " " in spelled and not is_type else spelled


def dropped_statement(node: Node, names: Names) -> Iterator[str]:
    leaves = node.type in ("break_statement", "continue_statement") or text(node) == "return;"
    if leaves or (node.type == "expression_statement" and not is_barrier(node)):
        yield ";"


def rounding(node: Node, names: Names) -> Iterator[str]:
    if not is_called(node):
        return
    name = text(node)
    stem = name.removesuffix("f")
    yield from (other + name[len(stem) :] for other in _ROUNDINGS.get(stem, "").split())
    if name.startswith("__") and name.endswith(("_rn", "_rz", "_rd", "_ru")):
        yield name[:-2] + ("rz" if name.endswith("_rn") else "rn")


def _is_declarator(node: Node) -> bool:
    parent = node.parent
    assert parent is not None
    return parent.type == "reference_declarator" or is_field(node, parent.type, "declarator")


RULES: dict[str, Rule] = {
    "comparison": comparison,
    "logic": logic,
    "arithmetic": arithmetic,
    "off by one": off_by_one,
    "constant": constant,
    "swapped variable": swapped_variable,
    "swapped arguments": swapped_arguments,
    "narrowed type": narrowed_type,
    "dropped statement": dropped_statement,
    "dropped barrier": dropped_barrier,
    "plain atomic": plain_atomic,
    "shuffle": shuffle,
    "rounding": rounding,
}
RACE_RULES = ("dropped barrier", "plain atomic")
"""Their mutants may give right results where one thread runs at a time."""
