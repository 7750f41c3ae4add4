"""Which versions and dtypes of an operator a rule takes."""

import difflib
from collections.abc import Iterator, Mapping, Sequence

from ...core.dtypes import STRING, DType, dtype_name
from ...core.errors import SetupError
from ...core.signature import MAIN_ROLE, Port, Signature, port_at
from ...operators.record import Operator
from ...operators.registry import OPERATORS
from ...rules.declaring import DeclaredRule, Decline
from .finding import RulesFile


class RuleClaim:
    def __init__(self, rule: DeclaredRule, file: RulesFile) -> None:
        self.rule, self.file = rule, file
        self.operator = _operator(rule)
        self.signatures = _signatures(rule, self.operator)
        self._check_names()
        self.dtypes = {signature.version: self._dtypes(signature) for signature in self.signatures}
        """For each version, by type variable."""
        if not any(all(taken.values()) for taken in self.dtypes.values()):
            ports = self.signatures[-1].roles.values()
            has = "; ".join(f"{port.name} may be {_names(port.dtypes)}" for port in ports)
            raise SetupError(f"{rule.place}: {rule.op} never has the dtypes that this rule takes: {has}")

    def objection(self, version: int, tensors: Sequence[tuple[Port, DType]]) -> str:
        """Why it does not take a call. Empty if it does."""
        if version not in self.dtypes:
            return f"the rule does not take version {version}"
        for port, dtype in tensors:
            if dtype not in self.dtypes[version].get(port.variable, [dtype]):
                return f"the rule does not take {port.name} of type {dtype_name(dtype)}"
        return ""

    def overlap(self, other: "RuleClaim") -> int | None:
        """A version in which some call would be taken by both."""
        for version in sorted(self.dtypes.keys() & other.dtypes.keys()):
            if all(taken & other.dtypes[version][name] for name, taken in self.dtypes[version].items()):
                return version
        return None

    def _dtypes(self, signature: Signature) -> dict[str, frozenset[DType]]:
        found = {}
        for port in signature.roles.values():
            said = [
                self.rule.dtypes[name] for name in _spellings(signature, port) if name in self.rule.dtypes
            ]
            if not said and len(port.dtypes) > 1:
                form = ", ".join(f'"{one.name}": [...]' for one in signature.roles.values())
                raise SetupError(
                    f"{self.rule.place}: say which dtypes the kernels take for {port.name}, which in version "
                    f"{signature.version} of {self.rule.op} may be {_names(port.dtypes)}: dtypes={{{form}}}"
                )
            found[port.variable] = frozenset(port.dtypes).intersection(*said) - {STRING}
        return found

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


def _names(dtypes: Sequence[DType]) -> str:
    return ", ".join(map(dtype_name, dtypes))
