"""Which parts of a case's placement a target has said that it takes."""

from dataclasses import replace

from ..core.case import Case
from ..core.layout import CHANNELS_LAST_OUT, LayoutClaim, LayoutClaims, strided_text
from ..core.signature import signature_at
from ..core.trial import Trial
from .solving import objection_to
from .traits import variable_dtypes


def claim_on(case: Case, claims: LayoutClaims) -> LayoutClaim | None:
    """None too for a case that has no outputs."""
    signature = signature_at(case.op, case.opset, case.domain)
    if not claims or signature is None or objection_to(case):
        return None
    types = variable_dtypes(case).items()
    for claim in claims:
        if claim.version == signature.version and all(d in claim.dtypes.get(v, (d,)) for v, d in types):
            return claim
    return None


def port_name(case: Case, position: int) -> str:
    """The members of a variadic input share one."""
    signature = signature_at(case.op, case.opset, case.domain)
    port = signature.input(position) if signature else None
    return port.name if port else ""


def within(trial: Trial, claims: LayoutClaims) -> Trial:
    """The same values, row-major wherever the claims do not reach. The trial itself, if they cover it."""

    def covered(case: Case) -> Case:
        placement = case.placement
        if not (placement.layouts or placement.channels_last_out or placement.workspace):
            return case
        claim = claim_on(case, claims) or LayoutClaim(0, frozenset())
        kept = replace(
            placement,
            layouts=tuple(one for one in placement.layouts if port_name(case, one.input) in claim.inputs),
            channels_last_out=placement.channels_last_out and claim.channels_last_out,
            workspace=placement.workspace and claim.workspace,
        )
        return case if kept == placement else replace(case, placement=kept)

    case = covered(trial.case)
    if case is trial.case:
        return trial
    return replace(
        trial, case=case, then=tuple(case if one.id == trial.case.id else one for one in trial.then)
    )


def layouts_in(case: Case) -> tuple[str, ...]:
    """In the words of `LayoutClaim.parts`."""
    inputs = dict.fromkeys(strided_text(port_name(case, position)) for position in case.strides)
    return (*inputs, *[CHANNELS_LAST_OUT] * case.placement.channels_last_out)
