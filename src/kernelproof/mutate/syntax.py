"""The syntax tree of CUDA source, and what the rules need to know about names in it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from ..core.errors import SetupError

if TYPE_CHECKING:
    from tree_sitter import Node

_DECLARATIONS = ("declaration", "parameter_declaration", "field_declaration")
_WRAPPERS = ("pointer_declarator", "array_declarator")


def parse(source: bytes) -> Node:
    try:
        import tree_sitter_cuda
        from tree_sitter import Language, Parser
    except ImportError as error:
        raise SetupError(
            f"mutate needs {error.name}, which the 'mutate' extra installs: pip install 'kernelproof[mutate]'"
        ) from error
    return Parser(Language(tree_sitter_cuda.language())).parse(source).root_node


def text(node: Node | None) -> str:
    return (node.text or b"").decode() if node else ""


def walk(node: Node) -> Iterator[Node]:
    yield node
    for child in node.named_children:
        yield from walk(child)


def ancestors(node: Node) -> Iterator[Node]:
    while node.parent is not None:
        node = node.parent
        yield node


def is_field(node: Node, parent_type: str, field: str) -> bool:
    parent = node.parent
    return parent is not None and parent.type == parent_type and node in parent.children_by_field_name(field)


def is_called(node: Node) -> bool:
    return node.type == "identifier" and is_field(node, "call_expression", "function")


def function_of(node: Node) -> str:
    """The name of the function that holds `node`; empty outside any."""
    for outer in ancestors(node):
        if outer.type == "function_definition":
            declarator = next((inner for inner in walk(outer) if inner.type == "function_declarator"), outer)
            return text(declarator.child_by_field_name("declarator"))
    return ""


def declared(declaration: Node) -> Iterator[tuple[Node, str]]:
    """Each name that it declares, with a spelling of its type that ignores `const` and references."""
    if declaration.type not in _DECLARATIONS:
        return
    for outermost in declaration.children_by_field_name("declarator"):
        spelling = text(declaration.child_by_field_name("type"))
        declarator: Node | None = outermost
        while declarator is not None and declarator.type not in ("identifier", "field_identifier"):
            if declarator.type == "function_declarator":
                return
            spelling += "*" * (declarator.type in _WRAPPERS)
            declarator = declarator.child_by_field_name("declarator") or declarator.named_child(0)
        if declarator is not None:
            yield declarator, spelling


def variables_at(node: Node) -> dict[str, str]:
    """The types of the local variables and parameters that are in scope, in the order of declaration."""
    found: list[tuple[Node, str]] = []
    for scope in ancestors(node):
        holders = scope.named_children if scope.type in ("compound_statement", "for_statement") else []
        if scope.type in ("function_definition", "lambda_expression"):
            head = scope.child_by_field_name("declarator")
            holders = list(walk(head)) if head else []
        found += [
            name for holder in holders if holder.end_byte <= node.start_byte for name in declared(holder)
        ]
    return {text(name): spelling for name, spelling in sorted(found, key=lambda pair: pair[0].start_byte)}


def neighbour(name: str, types: dict[str, str]) -> str | None:
    """The name of the same type that is declared just before this one, or else just after."""
    alike = [other for other, spelling in types.items() if spelling == types.get(name)]
    if len(alike) < 2:
        return None
    return alike[alike.index(name) - 1] if alike[0] != name else alike[1]


class Names:
    """What a set of files declares."""

    def __init__(self, roots: Iterable[Node]) -> None:
        self.aliases: dict[str, str] = {}
        self.member_neighbours: dict[str, str] = {}
        for node in (node for root in roots for node in walk(root)):
            if node.type == "alias_declaration":
                self.aliases[text(node.child_by_field_name("name"))] = text(node.child_by_field_name("type"))
            elif node.type == "field_declaration_list":
                members = {text(name): kind for item in node.named_children for name, kind in declared(item)}
                for name in members:
                    if other := neighbour(name, members):
                        self.member_neighbours.setdefault(name, other)
