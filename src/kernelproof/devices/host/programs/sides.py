"""nvcc reads a file with `__CUDA_ARCH__` for the device, and without for the host. This joins the two."""

from collections.abc import Iterator
from difflib import SequenceMatcher

from ...source.tokens import Token
from . import syntax
from .preprocessed import Preprocessed

_SPECIFIERS = ("__host__", "__device__", "inline", "static")
_SCOPES = {"namespace", "struct", "class", "union", "extern"}
# translation.py knows the second branch for host code by its `__host__`.
_EITHER = "{ if (__builtin_is_constant_evaluated() || kp::in_kernel()) %s else __host__ %s }"

_Declaration = list[Token]
_Edit = tuple[int, int, str]


class BothSides:
    """The device's text, with the host's functions, and with what only the host declares."""

    def __init__(self, device: Preprocessed, host: Preprocessed) -> None:
        self._device, self._host = device, host
        self.overruled: list[str] = []
        """The places of declarations for the host in whose stead it gets the device's."""
        end = len(device.text)
        edits = [] if device.text == host.text else [*self._scope(device.tokens, host.tokens, end)]
        self.joined = Preprocessed(_edited(device, 0, end, edits))

    def _scope(self, device_tokens: list[Token], host_tokens: list[Token], end: int) -> Iterator[_Edit]:
        devices, hosts = [*_declarations(device_tokens)], [*_declarations(host_tokens)]
        heads = [_head(self._device, one) for one in devices], [_head(self._host, one) for one in hosts]
        for change, first, last, host_first, host_last in SequenceMatcher(None, *heads, False).get_opcodes():
            if change == "equal":
                for device, host in zip(devices[first:last], hosts[host_first:host_last], strict=True):
                    yield from self._declaration(device, host)
                continue
            taken = set(map(_name, devices[first:last]))
            at = devices[last][0].start if last < len(devices) else end
            for host in hosts[host_first:host_last]:
                if _is_for_device_only(host):
                    continue
                if _name(host) in taken:
                    self._overrule(host)
                else:
                    yield at, at, _edited(self._host, host[0].start, host[-1].end, [])

    def _declaration(self, device: _Declaration, host: _Declaration) -> Iterator[_Edit]:
        body, host_body = device[_body_index(device)], host[_body_index(host)]
        if _words(self._device, [body]) == _words(self._host, [host_body]) or _is_for_device_only(host):
            return
        words = {device[index].text for index in syntax.outline(device)}
        if "(" in words:
            lambdas = [*self._device_lambdas(body, host_body)]
            text = _edited(self._host, host_body.start, host_body.end, lambdas)
            if words & {"__device__", "constexpr"}:
                text = _EITHER % (_edited(self._device, body.start, body.end, []), text)
            yield body.start, body.end, text
        elif words & _SCOPES and not words & {"=", "enum"}:
            yield from self._scope(body.inside, host_body.inside, body.end - 1)
        else:
            self._overrule(host)

    def _device_lambdas(self, body: Token, host_body: Token) -> Iterator[_Edit]:
        """Those in a host function are known by their lines."""
        devices = [one for one, _ in _lambda_bodies(body.inside)]
        for host, is_for_both in _lambda_bodies(host_body.inside):
            place = self._host.place(host.start)
            if device := next((one for one in devices if self._device.place(one.start) == place), None):
                devices.remove(device)
                text = _edited(self._device, device.start, device.end, [])
                if is_for_both:
                    text = _EITHER % (text, _edited(self._host, host.start, host.end, []))
                yield host.start, host.end, text

    def _overrule(self, host: _Declaration) -> None:
        self.overruled.append("{}:{}".format(*self._host.place(host[0].start)))


def _edited(side: Preprocessed, start: int, end: int, edits: list[_Edit]) -> str:
    """A part of this side's text, which keeps its line numbers wherever it is put."""
    pieces = [side.marker(start)] if start else []
    for first, last, text in edits:
        pieces += [side.text[start:first], text, side.marker(last)]
        start = last
    return "".join([*pieces, side.text[start:end]])


def _declarations(tokens: list[Token]) -> Iterator[_Declaration]:
    """Each ends with a semicolon, or with a body that none follows."""
    start = 0
    for index, token in enumerate(tokens):
        goes_on = syntax.text_at(tokens, index + 1) in (",", "{", ";")
        if token.text == ";" or (token.text == "{" and not goes_on):
            yield tokens[start : index + 1]
            start = index + 1


def _body_index(declaration: _Declaration) -> int:
    """That of its semicolon, if it has no body."""
    last = len(declaration) - 1
    return last - (declaration[last].text == ";" and syntax.text_at(declaration, last - 1) == "{")


def _words(side: Preprocessed, tokens: list[Token]) -> str:
    lines = side.text[tokens[0].start : tokens[-1].end].splitlines()
    return " ".join(word for line in lines if not line.startswith("# ") for word in line.split())


def _head(side: Preprocessed, declaration: _Declaration) -> tuple[str, ...]:
    """What has to be the same for the two sides' declarations to be one."""
    body = _body_index(declaration)
    words = _words(side, declaration[:body]).split() if body else []
    return (*(word for word in words if word not in _SPECIFIERS), declaration[body].text)


def _name(declaration: _Declaration) -> str:
    name = ""
    for token in (declaration[index] for index in syntax.outline(declaration)):
        if token.text in ("(", "[", "{", "=", ";") or (token.text == ":" and name not in syntax.ACCESSES):
            break
        name = token.text if token.is_name else name
    return name


def _is_for_device_only(declaration: _Declaration) -> bool:
    words = {token.text for token in declaration}
    return bool(words & {"__global__", "__device__", "__constant__"}) and "__host__" not in words


def _lambda_bodies(tokens: list[Token]) -> Iterator[tuple[Token, bool]]:
    """Of `__device__` lambdas, and whether each is `__host__` too."""
    done = 0
    for index, token in enumerate(tokens):
        if token.start < done:
            continue
        if token.text == "__device__" and (function := syntax.function_at(tokens, index)) and function.body:
            done = function.body.end
            yield function.body, "__host__" in (tokens[index - 1].text, tokens[index + 1].text)
        yield from _lambda_bodies(token.inside)
