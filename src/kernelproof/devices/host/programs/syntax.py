"""As much of C++'s grammar as it takes to find kernels, launches and variables in preprocessed text."""

from collections.abc import Iterator
from dataclasses import dataclass

from ...source.tokens import Token

ACCESSES = ("public", "protected", "private")
_SIDES = ("__host__", "__device__")
_WITH_ARGUMENTS = ("__attribute__", "alignas", "decltype", "__typeof__", "typeof", "__launch_bounds__")
_BEFORE_STATEMENT = ("if", "while", "for", "switch", "constexpr")
_BEFORE_EXPRESSION = ("else", "do", "return", *_BEFORE_STATEMENT)


@dataclass(frozen=True)
class FunctionParts:
    parameters: Token | None
    body: Token | None


def text_at(tokens: list[Token], index: int) -> str:
    return tokens[index].text if 0 <= index < len(tokens) else ""


def outline(tokens: list[Token], start: int = 0) -> Iterator[int]:
    """The indices from `start` on, leaving out attributes and templates' arguments."""
    index = start
    while index < len(tokens):
        if tokens[index].text in _WITH_ARGUMENTS:
            index += 1
        elif (
            tokens[index].text == "<" and tokens[index - 1].is_name and (end := _closing_angle(tokens, index))
        ):
            index = end
        else:
            yield index
        index += 1


def _closing_angle(tokens: list[Token], start: int) -> int:
    depth = 0
    for index in range(start, len(tokens)):
        depth += {"<": 1, ">": -1}.get(tokens[index].text, 0)
        if not depth or tokens[index].text == ";":
            return 0 if depth else index
    return 0


def declaration_around(tokens: list[Token], index: int) -> list[Token]:
    """Up to and including its semicolon. For a function's definition it runs on."""
    start = index
    while text_at(tokens, start - 1) not in ("", ";", "{"):
        start -= 1
    end = next((at for at in range(index, len(tokens)) if tokens[at].text == ";"), len(tokens))
    return tokens[start : end + 1]


def function_at(tokens: list[Token], specifier: int) -> FunctionParts | None:
    """The function or lambda that this specifier belongs to. None for a variable."""
    for index in outline(tokens, specifier + 1):
        token = tokens[index]
        if token.text == "operator" or (token.text == "{" and tokens[index - 1].text in _SIDES):
            return FunctionParts(None, _body(tokens, index))
        if token.text == "(":
            first = text_at(token.inside, 0)
            is_variable = first in ("*", "&", "-") or first[:1].isdigit()
            return None if is_variable else FunctionParts(token, _body(tokens, index))
        if token.text in (";", "=", "{"):
            break
    return None


def _body(tokens: list[Token], start: int) -> Token | None:
    has_initializers = False
    for index in range(start, len(tokens)):
        text = tokens[index].text
        has_initializers |= text == ":"
        if text == ";":
            break
        if text == "{" and not (has_initializers and text_at(tokens, index + 1) in (",", "{")):
            return tokens[index]
    return None


def declarators(tokens: list[Token]) -> Iterator[list[Token]]:
    """The parts of a declaration or of a list of parameters, without their initial values."""
    part: list[Token] = []
    is_value = False
    for token in (tokens[index] for index in outline(tokens)):
        if token.text in (",", ";"):
            yield part
            part, is_value = [], False
        elif not (is_value := is_value or token.text == "="):
            part.append(token)
    if part:
        yield part


def declared_name(declarator: list[Token]) -> str:
    """With its namespaces. Empty if it declares only a type."""
    for token in declarator:
        if token.text == "(" and text_at(token.inside, 0) in ("*", "&"):
            return declared_name(token.inside)
    last = first = max((index for index, token in enumerate(declarator) if token.is_name), default=-1)
    while text_at(declarator, first - 1) == "::" and first >= 2:
        first -= 2
    if last < 0 or text_at(declarator, first - 1) in ("struct", "class", "union", "enum"):
        return ""
    return "".join(token.text for token in declarator[first : last + 1])


def launch_opening(tokens: list[Token], index: int) -> int:
    """How many tokens from here spell `<<<`, which some write with spaces. 0 if they do not."""
    if index == 0 or tokens[index].text not in ("<", "<<") or tokens[index - 1].text == "operator":
        return 0
    spellings = ("".join(token.text for token in tokens[index : index + count]) for count in (2, 3))
    return next((count for count, spelling in enumerate(spellings, 2) if spelling == "<<<"), 0)


def launch_closing(tokens: list[Token], start: int) -> int:
    """The index of the first `>` of the `>>>` before the arguments, or 0."""
    has_comma = False
    for index in range(start, len(tokens)):
        has_comma |= tokens[index].text == ","
        if tokens[index].text == ";":
            break
        if has_comma and [token.text for token in tokens[index : index + 4]] == [">", ">", ">", "("]:
            return index
    return 0


def start_of_callee(tokens: list[Token], end: int) -> int:
    """Where the postfix expression that ends before `end` starts, as in `ns::table<T>()[i].kernel`."""
    start = end
    while start > 0:
        start -= 1
        if tokens[start].text == ">":
            start = _opening_angle(tokens, start)
        elif tokens[start].is_name:
            start -= text_at(tokens, start - 1) == "template"
            if text_at(tokens, start - 1) not in ("::", ".", "->"):
                break
            start -= 1
        if not _ends_operand(tokens, start - 1):
            break
    return start


def _opening_angle(tokens: list[Token], end: int) -> int:
    depth = 0
    for index in range(end, -1, -1):
        depth += {">": 1, "<": -1}.get(tokens[index].text, 0)
        if not depth:
            return index
    return end


def _ends_operand(tokens: list[Token], index: int) -> bool:
    text = text_at(tokens, index)
    if text == "(":
        return text_at(tokens, index - 1) not in _BEFORE_STATEMENT
    return text in ("[", ">") or (text.isidentifier() and text not in _BEFORE_EXPRESSION)
