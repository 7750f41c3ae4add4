"""Finds the cause of wrong values by experiment: on the reference, and on the target."""

import contextlib
from collections.abc import Callable

from ..core.trial import Trial
from ..operators.solving import survives_edit
from ..operators.tensors import cast
from ..references import Undefined
from .causes import causes_in, with_narrowed_inputs, with_safe_values
from .compare import compare
from .finding import Finding
from .solved import SolvedTrial


def causes_of(
    solved: SolvedTrial, finding: Finding, house: bool, run: Callable[[SolvedTrial], Finding]
) -> tuple[str, ...]:
    """A cause may fit a few elements by chance. Then the case fails without the values that it harms."""
    certain = tuple(dict.fromkeys([*_in_inputs(solved, finding, house), *finding.causes]))
    suspected = certain or _in_some_elements(solved, finding)
    safe = with_safe_values(solved.case, suspected) if suspected else solved.case
    if safe.id == solved.case.id or not survives_edit(safe, solved.call):
        return certain
    control = run(SolvedTrial(Trial("agreement", safe)))
    if certain:
        return () if control.verdict == "failed" and not control.causes else certain
    return suspected if control.verdict in ("passed", "disputed") and control.graded else ()


def _in_inputs(solved: SolvedTrial, finding: Finding, house: bool) -> tuple[str, ...]:
    """A cause by which the wrong outputs are the right ones for what was left of the inputs."""
    got = [one.got for one in finding.evidence if one.got is not None]
    for name, case in with_narrowed_inputs(solved.case) if len(got) == len(solved.call.outputs) else ():
        if survives_edit(case, solved.call):
            with contextlib.suppress(Undefined):
                narrowed = SolvedTrial(Trial("agreement", case))
                # An unsigned input that is read as signed makes the output so too.
                signed = [cast(one, spec.dtype) for one, spec in zip(got, narrowed.call.outputs, strict=True)]
                other = compare(narrowed, signed, house, house)
                # Wrapping makes a negative number huge, and any small output then looks cut short.
                is_circular = name == "32-bit integers" and name in other.causes
                is_progress = other.verdict != "failed" or (
                    other.causes and not finding.causes and not is_circular
                )
                if is_progress and other.graded >= finding.graded:
                    return (name, *other.causes)
    return ()


def _in_some_elements(solved: SolvedTrial, finding: Finding) -> tuple[str, ...]:
    """The others may be wrong only by our reading of a ruling."""
    for one in finding.evidence:
        if one.expected is not None and one.got is not None and one.wrong is not None and one.wrong.any():
            return causes_in(solved.case, one.expected, one.got, one.wrong, partly=True)
    return ()
