"""Cuts a file into its declarations, and finds what each declares. It knows C++ only as far as that needs."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Literal

from .macros import Macros
from .tokens import Token

_CLASS_KEYS = ("struct", "class", "union", "enum")
_LIKE_ATTRIBUTES = (
    *("__attribute__", "__declspec", "__align__", "alignas", "__launch_bounds__", "__maxnreg__"),
    *("__cluster_dims__", "decltype", "noexcept", "requires", "throw", "_Pragma"),
)
_AFTER_PARAMETERS = ("const", "noexcept", "override", "final")
_SCOPE_KEYS = ("namespace", "inline", "extern")
_OF_NUMBERS = ("int", "unsigned", "long", "size_t", "int32_t", "uint32_t", "int64_t", "auto")
_LABELS = ("public", "protected", "private")

Kind = Literal["function", "type", "variable", "using namespace", "macro", "needless", "unclear"]
"""An explicit instantiation or an assertion is needless: nothing else depends on it."""


@dataclass
class Declaration:
    tokens: list[Token]
    kind: Kind
    names: set[str] = field(default_factory=set)
    """Empty for one that is used without being named, such as an operator."""
    parameters: Token | None = None
    members: list["Declaration"] = field(default_factory=list)
    path: tuple[str, ...] = ()
    """Of a function: its namespaces, the names before each `::`, and then its own."""

    @property
    def span(self) -> tuple[int, int]:
        return self.tokens[0].start, self.tokens[-1].end

    @property
    def is_specialisation(self) -> bool:
        return [token.text for token in self.tokens[:3]] == ["template", "<", ">"]

    @property
    def parameter_commas(self) -> Iterator[Token]:
        depth = 0
        for token in self.parameters.inside if self.parameters else ():
            depth += (token.text == "<") - (token.text == ">")
            if token.text == "," and not depth:
                yield token

    @property
    def parameter_count(self) -> int:
        """1 for none, as in `f(void)`."""
        return 1 + len(list(self.parameter_commas))


class Splitter:
    def __init__(self, macros: Macros, placeholders: frozenset[str] = frozenset()) -> None:
        """`placeholders` are the parameters of the macro whose body is being read."""
        self._macros, self._placeholders = macros, placeholders

    def declarations(self, tokens: list[Token], owner: str = "") -> Iterator[Declaration]:
        """Those inside namespaces too. `owner` is the class whose members these are."""
        start = 0
        while start < len(tokens):
            rest = [token.text for token in tokens[start : start + 2]]
            if rest[0] in (";", "}") or (rest[0] in _LABELS and rest[1:] == [":"]):
                start += 1 + (rest[0] in _LABELS)
            elif length := self._macro_length(tokens[start : start + 3], owner):
                yield Declaration(tokens[start : start + length], "macro")
                start += length
            else:
                end = self._end(tokens, start)
                yield from self._read(tokens[start:end], owner)
                start = end

    def _macro_length(self, tokens: list[Token], owner: str) -> int:
        """In tokens, where a macro stands for whole declarations."""
        name, after = tokens[0].text, [token.text for token in tokens[1:]]
        is_call = after[:1] == ["("]
        if not tokens[0].is_name or name in (owner, "static_assert", "operator", *_LIKE_ATTRIBUTES):
            return 0
        if name in self._macros and self._macros.expanded([name]) & {";", "{", "}"}:
            return 1 + is_call
        if not is_call or after[1:] == ["{"]:
            return 0
        # What is left of a macro without such marks is a list, or else the start of a declaration.
        is_list = any(body.parameters for body in self._macros.bodies.get(name, ())) and any(
            self._macros.expanded([token.text]) & {";", "{"} for token in tokens[1].inside
        )
        return 2 * (name not in self._macros or is_list or after[1:] in ([], [";"]))

    def _end(self, tokens: list[Token], start: int) -> int:
        for index in range(start, len(tokens)):
            if tokens[index].text == ";" or (tokens[index].text == "{" and self._ends(tokens[start:index])):
                return index + 1
        return len(tokens)

    def _ends(self, head: list[Token]) -> bool:
        """Whether the braces after `head` are a namespace or a function's body, which need no semicolon."""
        if _opens_scope(head):
            return True
        outline = self._outline(head)
        if outline is None:
            return head[-1].text in ("(", *_AFTER_PARAMETERS) or any(one.text == "->" for one in head)
        texts = [token.text for token in outline]
        if not _is_function(texts):
            return False
        initialises_member = ":" in texts[texts.index("(") :] and head[-1].text not in ("(", "{", ".")
        return not initialises_member

    def _read(self, tokens: list[Token], owner: str) -> Iterator[Declaration]:
        if tokens[-1].text == "{" and _opens_scope(tokens[:-1]):
            scope = [one.text for one in tokens if one.is_name and one.text not in _SCOPE_KEYS]
            for one in self.declarations(tokens[-1].inside):
                yield replace(one, path=(*scope, *one.path))
            return
        outline, first = self._outline(tokens), [token.text for token in tokens[:2]]
        if outline is None or not all(token.is_closed for token in tokens):
            yield Declaration(tokens, "unclear")
        elif first == ["using", "namespace"]:
            yield Declaration(tokens, "using namespace", {one.text for one in outline[2:] if one.is_name})
        elif first[0] == "static_assert" or first == ["extern", "template"] or _instantiates(first):
            yield Declaration(tokens, "needless")
        elif _is_function([token.text for token in outline]) and not _constructs(outline, owner):
            yield self._function(tokens, outline)
        else:
            yield self._type_or_variable(tokens, outline)

    def _function(self, tokens: list[Token], outline: list[Token]) -> Declaration:
        texts = [token.text for token in outline]
        place = texts.index("(")
        first = place - 1
        while first > 1 and texts[first - 1] == "::":
            first -= 2
        names = {texts[place - 1], *(texts[n - 1] for n in range(1, place) if texts[n] == "::")}
        return Declaration(
            tokens, "function", self._named(names), outline[place], path=(*texts[first:place:2],)
        )

    def _type_or_variable(self, tokens: list[Token], outline: list[Token]) -> Declaration:
        texts = [token.text for token in outline]
        key = next((text for text in texts if text in _CLASS_KEYS), "")
        names = set()
        for token, after in zip(outline, [*texts[1:], ";"], strict=True):
            if token.is_name and after in (";", "=", ",", "[", "{", ":", "(", "final"):
                names.add(token.text)
            if (token.text == "(" and after in "([") or (token.text == "{" and key == "enum"):
                names |= {one.text for one in token.inside if one.is_name}  # A pointer's name; enumerators.
        is_type = bool(key or {"typedef", "using", "namespace", "concept"} & {*texts})
        found = Declaration(tokens, "type" if is_type else "variable", self._named(names))
        if key not in ("", "enum") and "{" in texts and "=" not in texts[: texts.index("{")]:
            head = texts[texts.index(key) + 1 : texts.index("{")]
            tag = next((text for text in head if text in names), "unnamed")
            found.members = list(self.declarations(outline[texts.index("{")].inside, tag))
        return found

    def _named(self, names: set[str]) -> set[str]:
        is_unknown = "operator" in names or any("#" in name or name in self._placeholders for name in names)
        return set() if is_unknown else names - {*_CLASS_KEYS}

    def _outline(self, tokens: list[Token]) -> list[Token] | None:
        """Without templates' brackets, attributes and an operator's symbol. None where a `<` has no end."""
        outline: list[Token] = []
        depth, index, is_value = 0, 0, False
        while index < len(tokens):
            token, after = tokens[index], tokens[index + 1 : index + 3]
            index += 1
            if token.text == "operator" and not depth:
                outline.append(token)
                index = next((n for n in range(index + 1, len(tokens)) if tokens[n].text == "("), index)
            elif token.text == "<" and not is_value:
                depth += not (depth and _is_operand(tokens[: index - 1]))
            elif depth:
                depth -= token.text == ">"
            elif self._is_attribute(token, after):
                index += 1
            elif not (token.text == "[" and token.inside[:1] and token.inside[0].text == "["):
                outline.append(token)
                is_value = is_value or token.text == "="
        return None if depth else outline

    def _is_attribute(self, token: Token, after: list[Token]) -> bool:
        if not after or after[0].text != "(":
            return False
        goes_on = len(after) == 2 and after[1].is_name and after[1].text not in _AFTER_PARAMETERS
        return token.text in _LIKE_ATTRIBUTES or (token.text in self._macros and goes_on)


def _opens_scope(head: list[Token]) -> bool:
    texts = [token.text for token in head]
    return texts == ["extern"] or "namespace" in texts[:2]


def _is_operand(tokens: list[Token]) -> bool:
    """Whether a `<` after the last of them compares, as in `sizeof(T) < 4` or `int N, bool = N < 4`."""
    *before, last = tokens
    return not last.is_name or any(
        kind.text in _OF_NUMBERS and name.text == last.text for kind, name in pairwise(before)
    )


def _is_function(texts: list[str]) -> bool:
    """By its outline. A pointer to a function or an array has two brackets in a row."""
    if "(" not in texts[1:] or texts[0] in ("typedef", "using"):
        return False
    place = texts.index("(")
    return not {"=", "{"} & {*texts[:place]} and texts[place + 1 : place + 2] not in (["("], ["["])


def _constructs(outline: list[Token], owner: str) -> bool:
    """As in `const dim3 tile(16, 16);`."""
    arguments = next(token for token in outline if token.text == "(").inside
    return not owner and outline[-1].text == ";" and bool(arguments) and arguments[0].text[0].isdigit()


def _instantiates(first: list[str]) -> bool:
    return first[0] == "template" and first[1:] != ["<"]
