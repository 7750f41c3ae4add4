"""What a script has to run for a symptom, and what it may take for an answer."""

import re
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Literal

import numpy as np

from ...core.case import Call, Case
from ...core.harm import harm_of
from ...core.results import Fault
from ...core.trial import Trial
from ...generate.draws import generate
from ...generate.plan import endless
from ...judge.caller import with_constants
from ...judge.finding import OF_PARENT
from ...judge.more_calls import capture_script, later_cases
from ...judge.solved import SolvedTrial
from ...operators.solving import any_call, call_of, objection_to
from ...references import Invalid
from ...targets.prepared import for_graph
from ..settings import Settings

_FATAL = ("crash", "hang", "exhausted memory", "device fault", "broken after a refusal", "not run")
_MOST_CANARIES = 3


@dataclass(frozen=True)
class ScriptPlan:
    flow: Literal["valid", "invalid", "later", "broken", "sequence"]
    """Names the template that runs it."""
    call: Call
    """As the target got it."""
    is_watched: bool
    """Whether it runs in a child process."""
    others: tuple[Call, ...] = ()
    """By flow: the invalid call that goes first, those that show the target whole, or those that follow."""
    judged: tuple[SolvedTrial, ...] = ()
    """The cases whose outputs are compared."""
    must_answer: bool = False
    must_refuse: bool = False
    takes_other_readings: bool = False
    """Whether an answer that only disputes a house ruling is right."""
    captured_on: Case | None = None
    """If given, the outputs are those of a graph that was captured on these inputs."""


def plan_for(fault: Fault, settings: Settings) -> ScriptPlan:
    trial, symptom = fault.witness, fault.symptom
    assert trial is not None
    is_fatal = symptom.startswith(_FATAL)
    call = _as_given(any_call(trial), settings)
    if trial.then:
        calls = {
            case.id: call if case.id == trial.case.id else _as_given(_call_of_any(case), settings)
            for case in {case.id: case for case in trial.then}.values()
        }
        return ScriptPlan("sequence", call, True, tuple(calls[case.id] for case in trial.then))
    if symptom.startswith("broken after a refusal") and not symptom.endswith(OF_PARENT):
        return ScriptPlan("broken", replace(call, later=()), True, _canaries(trial, fault.op, settings))
    if trial.check == "rejection":
        return _rejection_plan(fault, trial, replace(call, later=()), settings)
    solved = SolvedTrial(trial)
    if trial.check == "capture" and not (fault.is_echo or solved.objection):
        script = for_graph(capture_script(trial.case))
        return replace(_valid_plan(fault, solved, script.final, settings), captured_on=script.earlier.case)
    if symptom.endswith(" on a later run") and call.later:
        # Only the run that went wrong is known to be right in a fresh model.
        named = re.match(r"run (\d+) of one prepared model", fault.message)
        later = call.later[: int(named[1]) - 1] if named else call.later
        judged = tuple(SolvedTrial(Trial("agreement", case)) for case in (later[-1:] if named else later))
        return ScriptPlan("later", replace(call, later=later), is_fatal, judged=judged, must_answer=True)
    # A crash does not say in which run it came.
    is_damage = harm_of(symptom) in ("memory fault", "crash")
    if not (is_fatal or is_damage or "of one prepared model" in fault.message):
        call = replace(call, later=())
    return _valid_plan(fault, solved, call, settings)


def _rejection_plan(fault: Fault, trial: Trial, call: Call, settings: Settings) -> ScriptPlan:
    symptom = fault.symptom
    comes_after = " after a refusal (" in symptom
    if trial.parent is not None and (comes_after or symptom.endswith(OF_PARENT) or symptom == "not run"):
        parent = SolvedTrial(Trial("agreement", trial.parent))
        plan = _valid_plan(fault, parent, replace(_as_given(parent.call, settings), later=()), settings)
        return replace(plan, others=(call,) * comes_after)
    objection = objection_to(trial.case)
    # Where only a house ruling forbids the input, a crash that has become an answer is mended.
    may_answer = isinstance(objection, Invalid) and objection.house and not settings.strict
    must_refuse = (
        not may_answer or symptom.startswith("accepted") or symptom in (trial.defect, "invalid input")
    )
    return ScriptPlan("invalid", call, symptom.startswith(_FATAL), must_refuse=must_refuse)


def _valid_plan(fault: Fault, solved: SolvedTrial, call: Call, settings: Settings) -> ScriptPlan:
    symptom = fault.symptom
    if symptom.startswith("broken after a refusal"):
        return ScriptPlan("broken", call, True, _canaries(solved.trial, fault.op, settings))
    rulings = [] if solved.objection else solved.rulings()
    # The gate also counts a pass that has become a dispute, or a refusal.
    is_dispute = any(ruling.name in symptom.split(", ") for ruling in rulings)
    is_binding = settings.strict or is_dispute or symptom.startswith("against the ruling")
    return ScriptPlan(
        "valid",
        call,
        symptom.startswith(_FATAL),
        judged=() if solved.objection else (solved,),
        must_answer=symptom in ("declined", "not run")
        or (is_binding and any(ruling.refusable for ruling in rulings)),
        takes_other_readings=not is_binding,
    )


def _as_given(call: Call, settings: Settings) -> Call:
    """In the form in which the judge puts a call to this kind of target."""
    case, prepares = call.case, settings.target.prepares_models
    placement = case.placement
    if settings.target.kind != "python":
        case = case.with_placement(layouts=())
    if not prepares:
        case = case.with_placement(constant_inputs=(), symbolic=False)
    if settings.constants or placement.constants:
        case = with_constants(case)
    runs_again = prepares and placement.run_again and not (placement.tiles or placement.sampled)
    return replace(call, case=case, later=later_cases(case) if runs_again and not objection_to(case) else ())


def _call_of_any(case: Case) -> Call:
    return any_call(Trial("agreement", case))


def _canaries(trial: Trial, op: str, settings: Settings) -> tuple[Call, ...]:
    """Small cases, of which the target is likely to answer one. The run keeps no note of its own."""
    drawn = chain.from_iterable(map(generate, islice(endless(op, 0), 3)))
    calls = [call_of(one.case) for one in drawn if not objection_to(one.case)]
    calls.sort(key=lambda call: (call.tensors[0].dtype != np.float32, call.elements))
    if trial.parent is not None:
        calls.insert(1, call_of(trial.parent))
    by_form: dict[object, Call] = {}
    for call in calls:
        if call.case.id != trial.case.id and all(0 not in spec.shape for spec in call.outputs):
            by_form.setdefault((call.case.opset, *(tensor.dtype for tensor in call.tensors)), call)
    chosen = islice(by_form.values(), _MOST_CANARIES)
    return tuple(replace(_as_given(call, settings), later=()) for call in chosen)
