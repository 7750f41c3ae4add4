"""Which versions and dtypes of an operator a rule takes."""

import difflib
from collections.abc import Iterator, Mapping, Sequence

from ...core.dtypes import STRING, DType, dtype_name
from ...core.errors import SetupError
from ...core.layout import LayoutClaim, LayoutClaims
from ...core.signature import MAIN_ROLE, Port, Signature, port_at
from ...operators.record import Operator
from ...operators.registry import OPERATORS
from ...rules import Decline
from ...rules.declaring import DeclaredRule
from ..declared_inputs import named_inputs
from .finding import RulesFile


class RuleClaim:
    def __init__(self, rule: DeclaredRule, file: RulesFile) -> None:
        self.rule, self.file = rule, file
        self.operator = _operator(rule)
        self.signatures = _signatures(rule, self.operator)
        self._check_names()
        self.dtypes = {signature.version: self._dtypes(signature) for signature in self.signatures}
        """For each version, by type variable. One that the rule does not name is missing."""
        self.layouts = self._layouts()
        if self.overlap(self) is None:
            raise SetupError(f"{rule.place}: {self._why_it_takes_nothing()}")

    def objection(self, version: int, tensors: Sequence[tuple[Port, DType]]) -> str:
        """Why it does not take a call. Empty if it does."""
        if version not in self.dtypes:
            return f"the rule does not take version {version}"
        for port, dtype in tensors:
            if port.variable not in self.dtypes[version]:
                return f'the rule does not say which dtypes it takes for "{port.name}"'
            if dtype not in self.dtypes[version][port.variable]:
                return f"the rule does not take {port.name} of type {dtype_name(dtype)}"
        return ""

    def overlap(self, other: "RuleClaim") -> int | None:
        """A version in which both take some call."""
        for signature in self.signatures:
            ours, theirs = self.dtypes[signature.version], other.dtypes.get(signature.version, {})
            variables = [port.variable for port in _required(signature)]
            if all(name in ours and ours[name].intersection(theirs.get(name, ())) for name in variables):
                return signature.version
        return None

    def _layouts(self) -> LayoutClaims:
        rule = self.rule
        names = named_inputs(self.operator, rule.strided, f"{rule.place}: strided")
        return tuple(
            LayoutClaim(
                signature.version,
                names.intersection(port.name for port in signature.inputs),
                rule.channels_last_out,
                # A type variable that the rule does not name has no dtype that it takes.
                dtypes=dict.fromkeys(
                    (port.variable for port in (*signature.inputs, *signature.outputs)), frozenset[DType]()
                )
                | self.dtypes[signature.version],
            )
            for signature in self.signatures
            if names or rule.channels_last_out
        )

    def _dtypes(self, signature: Signature) -> dict[str, frozenset[DType]]:
        found, given = {}, self.rule.dtypes
        for port in (*signature.inputs, *signature.outputs):
            said = [given[name] for name in _spellings(signature, port) if name in given]
            if said or len(port.dtypes) == 1:
                found[port.variable] = frozenset(port.dtypes).intersection(*said) - {STRING}
        return found

    def _why_it_takes_nothing(self) -> str:
        signature = self.signatures[-1]
        ports, taken = signature.roles.values(), self.dtypes[signature.version]
        if unnamed := [port for port in _required(signature) if port.variable not in taken]:
            form = ", ".join(f'"{port.name}": [...]' for port in ports)
            return f"say which dtypes the kernels take for {unnamed[0].name} too: dtypes={{{form}}}"
        has = "; ".join(f"{port.name} may be {', '.join(map(dtype_name, port.dtypes))}" for port in ports)
        return f"{self.rule.op} never has the dtypes that this rule takes: {has}"

    def _check_names(self) -> None:
        signatures = self.operator.reference.signatures
        ports = [(one, port) for one in signatures for port in (*one.inputs, *one.outputs)]
        known = {name for signature, port in ports for name in _spellings(signature, port)}
        if unknown := self.rule.dtypes.keys() - known:
            raise SetupError(
                f"{self.rule.place}: dtypes names {min(unknown, key=str)!r}, but the inputs and outputs of "
                f"{self.rule.op} are {', '.join(dict.fromkeys(port.name for _, port in ports))}"
            )


def claim_for(
    claims: Sequence[RuleClaim],
    signature: Signature,
    inputs: Mapping[int, DType],
    outputs: Mapping[int, DType],
) -> RuleClaim:
    """The one that takes tensors of these dtypes, by position. Raises `Decline` if none does."""
    tensors = [
        (port, dtype)
        for ports, given in ((signature.inputs, inputs), (signature.outputs, outputs))
        for position, dtype in given.items()
        if (port := port_at(ports, position))
    ]
    if any(dtype == STRING for _, dtype in tensors):
        raise Decline("strings cannot lie on a device")
    objections = {claim: claim.objection(signature.version, tensors) for claim in claims}
    # The reason comes from a rule for this version, if there is one.
    claim = min(claims, key=lambda one: (bool(objections[one]), signature.version not in one.dtypes))
    if objections[claim]:
        raise Decline(objections[claim])
    return claim


def _spellings(signature: Signature, port: Port) -> Iterator[str]:
    """The keys of `dtypes` that bind a port."""
    yield port.variable
    yield from (one.name for one in (*signature.inputs, *signature.outputs) if one.variable == port.variable)
    yield from [MAIN_ROLE] * (signature.roles[MAIN_ROLE].variable == port.variable)


def _operator(rule: DeclaredRule) -> Operator:
    if rule.op in OPERATORS:
        return OPERATORS[rule.op]
    by_lower = {name.lower(): name for name in OPERATORS}
    near = difflib.get_close_matches(str(rule.op).lower(), by_lower, 1, 0.75)
    raise SetupError(
        f"{rule.place}: unknown operator {rule.op!r}{f' (is it {by_lower[near[0]]}?)' if near else ''}: "
        "expected one that 'kernelproof ops' lists. A plugin's operators need --plugin"
    )


def _signatures(rule: DeclaredRule, operator: Operator) -> list[Signature]:
    known, wanted = operator.reference.signatures, rule.versions
    if wanted is None:
        return list(known)
    taken = [signature for signature in known if signature.version in wanted]
    # A range may span opsets. So may a list name a version that only a newer onnx has.
    opsets = {opset for signature in known for opset in signature.opsets[1:]}
    if not taken or (not isinstance(wanted, range) and opsets.intersection(wanted)):
        versions = ", ".join(str(signature.version) for signature in known)
        raise SetupError(f"{rule.place}: the versions of {rule.op} are {versions}, and not {wanted}")
    return taken


def _required(signature: Signature) -> list[Port]:
    """The first output counts even where all are optional."""
    ports = (*signature.inputs, *signature.outputs)
    return [port for port in ports if not port.optional or port is signature.outputs[0]]
