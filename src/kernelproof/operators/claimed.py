"""Which parts of a case's placement a target has said that it takes."""

import math
from collections.abc import Iterable
from dataclasses import replace

from ..core.case import Case
from ..core.layout import LayoutClaim, LayoutClaims, has_strides
from ..core.signature import signature_at
from ..core.trial import Trial
from .solving import call_of, objection_to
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


def within(trial: Trial, claims: LayoutClaims) -> Trial:
    """The same values, row-major wherever the claims do not reach. The trial itself, if they cover it."""

    def covered(case: Case) -> Case:
        placement = case.placement
        if not (placement.layouts or placement.channels_last_out or placement.workspace):
            return case
        claim = claim_on(case, claims) or LayoutClaim(0, frozenset())
        kept = replace(
            placement,
            layouts=tuple(one for one in placement.layouts if _port_name(case, one.input) in claim.inputs),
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
    """In words."""
    return _in_words(case, case.strides, case.placement.channels_last_out)


def layouts_claimed(case: Case, claims: LayoutClaims) -> tuple[str, ...]:
    """In the same words, all that the claims let the case have."""
    if (claim := claim_on(case, claims)) is None:
        return ()
    moved = call_of(case.with_placement(channels_last_out=claim.channels_last_out)).channels_last_outputs
    return _in_words(case, strided_positions(case, claim), any(moved))


def strided_positions(case: Case, claim: LayoutClaim) -> list[int]:
    """Of the inputs that may have strides."""
    return [
        position
        for position, (array, shape) in enumerate(zip(case.inputs, case.input_shapes, strict=True))
        if array is not None
        and math.prod(shape) > 1
        and has_strides(array.dtype)
        and _port_name(case, position) in claim.inputs
    ]


def _in_words(case: Case, positions: Iterable[int], channels_last_out: bool) -> tuple[str, ...]:
    inputs = dict.fromkeys(f"strided {_port_name(case, position)}" for position in positions)
    return (*inputs, *["a channels-last out"] * channels_last_out)


def _port_name(case: Case, position: int) -> str:
    """The members of a variadic input share one."""
    signature = signature_at(case.op, case.opset, case.domain)
    port = signature.input(position) if signature else None
    return port.name if port else ""
