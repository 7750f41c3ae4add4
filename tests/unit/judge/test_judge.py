from dataclasses import replace

import numpy as np
import pytest

from kernelproof.core.case import Case
from kernelproof.core.outcomes import Misbehaviour, NotRun, Output, Refusal, Rerun
from kernelproof.core.trial import Trial
from kernelproof.judge.judge import Judge
from kernelproof.judge.oracle import Oracle
from kernelproof.judge.solved import SolvedTrial
from kernelproof.operators.registry import OPERATORS
from kernelproof.operators.traits import traits_of
from kernelproof.run.remote import _most_telling
from kernelproof.targets.base import Target, TargetInfo
from kernelproof.targets.ort import OrtTarget

UNSUPPORTED, INVALID = Refusal("unsupported", "no"), Refusal("invalid", "no")


class Scripted(Target):
    """Gives `answer` to the case under test, and `to_parent` to any other."""

    def __init__(self, case, answer, to_parent):
        self.case, self.answer, self.to_parent = case, answer, to_parent

    def info(self):
        return TargetInfo("external")

    def run(self, call):
        return self.answer if call.case.id == self.case.id else self.to_parent


def pad(data, pads, mode="constant", opset=19, dtype=np.float32):
    return Case("Pad", opset, {"mode": mode}, (np.array(data, dtype), np.array(pads)))


def floats(*values):
    return Output((np.float32(values),))


def unchecked(output):
    """As when the first sanitizer has an answer, and the race check cannot follow the launch."""
    return _most_telling(iter([output, NotRun("races were not checked")]))


def judged(trial, answer, ours=False, strict=False, to_parent=None):
    target = Scripted(trial.case, answer, to_parent or floats(0, 1, 2))
    return Judge(target, ours, strict)(SolvedTrial(trial))


PLAIN = Trial("agreement", pad([1, 2], [1, 0]))
WIDE = Trial("agreement", pad([0, 1, 2], [-1, 2], "reflect"))
STRINGS = Trial("agreement", pad(["a"], [0, 0], dtype=object))
NEGATIVE = Trial("rejection", pad([1], [-2, 0]), PLAIN.case, "negative output length")
TOO_EARLY = Trial("rejection", pad([1], [1, 0], "wrap", 18), PLAIN.case, "wrap before opset 19")


@pytest.mark.parametrize(
    ("trial", "answer", "foreign", "strict", "ours"),
    [
        (PLAIN, floats(0, 1, 2), "passed", "passed", "passed"),
        (PLAIN, floats(-0.0, 1, 2), "failed", "failed", "failed"),
        (PLAIN, floats(0, 1), "failed", "failed", "failed"),
        (PLAIN, Output((np.float64([0, 1, 2]),)), "failed", "failed", "failed"),
        (PLAIN, unchecked(floats(0, 1, 2)), "not run", "not run", "not run"),
        (PLAIN, unchecked(floats(0, 1, 3)), "failed", "failed", "failed"),
        (PLAIN, UNSUPPORTED, "declined", "declined", "failed"),
        (PLAIN, Misbehaviour("crash", ""), "failed", "failed", "failed"),
        (STRINGS, UNSUPPORTED, "declined", "declined", "declined"),
        (STRINGS, INVALID, "declined", "declined", "failed"),
        (WIDE, floats(1, 2, 1, 2), "passed", "passed", "passed"),
        (WIDE, floats(1, 2, 1, 0), "disputed", "failed", "failed"),
        (WIDE, floats(1, 2, 2, 2), "failed", "failed", "failed"),
        (WIDE, floats(1, 2, 1), "failed", "failed", "failed"),
        (WIDE, INVALID, "disputed", "failed", "failed"),
        (NEGATIVE, INVALID, "passed", "passed", "passed"),
        (NEGATIVE, UNSUPPORTED, "passed", "passed", "failed"),
        (NEGATIVE, floats(), "failed", "failed", "failed"),
        (NEGATIVE, Misbehaviour("stray IndexError", ""), "failed", "failed", "failed"),
        (TOO_EARLY, floats(1, 1), "disputed", "failed", "failed"),
        (Trial("capture", PLAIN.case), floats(0, 1, 2), "not run", "not run", "not run"),
    ],
)
def test_verdicts(trial, answer, foreign, strict, ours):
    assert judged(trial, answer).verdict == foreign
    assert judged(trial, answer, strict=True).verdict == strict
    assert judged(trial, answer, ours=True).verdict == ours


def test_refusing_everything_earns_no_rejection():
    assert judged(NEGATIVE, INVALID, to_parent=UNSUPPORTED).verdict == "not run"


def test_a_mismatch_says_how_many_where_and_what():
    message = judged(PLAIN, floats(0, 7, 2)).message
    assert message == "1 of 3 elements are wrong\n  at [1]: got 7.0, expected 1.0, allowed only that"
    window = Trial("agreement", Case("HannWindow", 17, {}, (np.array(4),)))
    assert (
        "at [1]: got 0.51, expected 0.5, allowed 0.49999" in judged(window, floats(0, 0.51, 1, 0.5)).message
    )
    payload = Output((np.uint32([0x7FC00001]).view(np.float32),))
    assert (
        "got nan (0x7fc00001), expected nan (0x7fc00000)"
        in judged(Trial("agreement", pad([np.nan], [0, 0])), payload).message
    )


def test_a_version_newer_than_the_references_is_never_judged_by_older_rules(monkeypatch):
    monkeypatch.setitem(vars(OPERATORS["Pad"].reference), "versions", (1, 2, 11, 13, 18))
    trial = Trial("agreement", pad([1, 2], [1, 0]))
    assert judged(trial, floats(0, 1, 2), ours=True).verdict == "not run"
    assert judged(trial, UNSUPPORTED, ours=True).verdict == "declined"


@pytest.mark.parametrize(("second", "verdict"), [((0, 1, 2), "passed"), ((0, 1, 3), "failed")])
def test_every_run_of_a_result_that_need_not_repeat_is_judged(second, verdict):
    rerun = Rerun(PLAIN.case, floats(*second).arrays, "on the second run")
    finding = judged(PLAIN, replace(floats(0, 1, 2), reruns=(rerun,)))
    assert finding.verdict == verdict
    assert finding.message.startswith("on the second run") == (verdict == "failed")


def test_onnxruntime_votes_on_dtypes_that_it_lacks_through_element_numbers():
    trial = Trial("agreement", pad([-7, 300], [1, 1], "reflect", dtype=np.int16))
    assert isinstance(OrtTarget().run(SolvedTrial(trial).call), Refusal)
    assert Oracle(OrtTarget()).vote(SolvedTrial(trial), traits_of(trial))[0] == "agreed"


def test_a_disagreement_outside_the_known_faults_is_reported():
    oracle = Oracle(Scripted(PLAIN.case, floats(9, 9, 9), None))
    assert oracle.vote(SolvedTrial(PLAIN), traits_of(PLAIN))[0] == "disagreed"


def test_a_sum_whose_order_varies_may_need_another_reading_on_a_later_run_only():
    case = Case("ReduceSum", 13, {"keepdims": 0}, (np.ones(3000, np.float16),)).with_placement(run_again=True)

    class Stalling(Scripted):
        prepares_models = True

        def run(self, call):
            exact = [
                Output((np.asarray(one.inputs[0].sum(dtype="f4"), "f2"),)) for one in (call.case, *call.later)
            ]
            last = [Output((np.asarray(self.answer, "f2"),))][: len(call.later)]
            return replace(exact[0], later=(*exact[1:-1], *last))

    verdicts = [
        Judge(Stalling(case, got, None), False)(SolvedTrial(Trial("agreement", case))).verdict
        for got in (2048, np.nan)
    ]
    assert verdicts == ["disputed", "failed"]


def test_a_pass_says_how_much_of_it_shows_little():
    case = Case("TopK", 11, {}, (np.float32([[1, np.nan], [3, 4]]), np.array([1])), outputs=(True, True))
    answer = Output((np.float32([[7], [4]]), np.array([[9], [1]])))
    assert judged(Trial("agreement", case), answer).loose == 0.5
    cancelling = Case("ReduceSum", 13, {}, (np.float32([1e8, 0.5, -1e8]),))
    assert judged(Trial("agreement", cancelling), floats(0)).loose == 1
    assert judged(PLAIN, floats(0, 1, 2)).loose == 0


@pytest.mark.parametrize(
    ("divisor", "symptom", "verdict"),
    [
        (0, "division by zero", "not run"),
        (0, "sanitizer: integer-divide-by-zero", "not run"),
        (0, "memory fault", "failed"),
        (2, "division by zero", "failed"),
    ],
)
def test_a_kernel_may_divide_by_zero_only_where_the_case_does(divisor, symptom, verdict):
    trial = Trial("agreement", Case("Div", 14, {}, (np.int32([6]), np.int32([divisor]))))
    assert judged(trial, Misbehaviour(symptom, "")).verdict == verdict
