"""Each mistake about strides fails on each kind of target. `assurance` tries more seeds."""

import sys
from dataclasses import replace
from functools import cache, partial
from itertools import islice, product

import pytest
from stride_mistakes import (
    WRONG,
    Misreading,
    function_with,
    laid_out_trials,
    package_with,
    python_module,
    rules_folder,
)

from kernelproof.judge.judge import Judge
from kernelproof.judge.solved import SolvedTrial
from kernelproof.targets.guarded import open_guarded_target
from kernelproof.targets.python import FunctionTarget
from kernelproof.targets.spec import TargetSpec

each_seed = pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.assurance) for seed in range(1, 21))]
)
each_check = pytest.mark.parametrize("check", ["agreement", "capture"])


def verdicts(judge, trials):
    return (judge(SolvedTrial(trial)).verdict for trial in trials)


@cache
def shared(source, *key):
    """Trials that are drawn once, and only as far as some test reads them."""
    seen, rest = [], laid_out_trials(source, *key)

    def trials():
        yield from seen.copy()
        for trial in rest:
            seen.append(trial)
            yield trial

    return trials


@pytest.fixture(scope="module")
def right_rules(tmp_path_factory):
    return rules_folder(tmp_path_factory.mktemp("rules"))


def judge_of(target, device_name="host"):
    return Judge(open_guarded_target(TargetSpec.parse(target), device_name), ours=False)


@each_check
def test_a_right_rule_passes(right_rules, device, check):
    trials = islice(shared(right_rules, "Sub", check, 0)(), 40)
    assert set(verdicts(judge_of(right_rules, device.name), trials)) == {"passed"}


@each_seed
def test_a_mistaken_rule_fails(right_rules, tmp_path, seed):
    for number, planted in enumerate([*product(WRONG, (0, 1)), ("ignores strides", 2)]):
        judge = judge_of(rules_folder(tmp_path / str(number), *planted))
        assert "failed" in verdicts(judge, shared(right_rules, "Sub", "agreement", seed)()), planted


@pytest.mark.parametrize("position", [0, 1, 2])
def test_a_mistaken_rule_fails_in_capture(right_rules, tmp_path, position):
    judge = judge_of(rules_folder(tmp_path, "ignores strides", position))
    trials = (replace(trial, check="capture") for trial in shared(right_rules, "Sub", "agreement", 0)())
    assert "failed" in verdicts(judge, trials)


@each_seed
def test_a_mistaken_function_fails(tmp_path, monkeypatch, seed):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "viewing", raising=False)
    target = python_module(tmp_path, said="{'Sub': True}")
    trials = shared(target, "Sub", "agreement", seed)
    assert set(verdicts(Judge(FunctionTarget("viewing:run"), False), islice(trials(), 40))) == {"passed"}
    for planted in product(WRONG, (0, 1)):
        monkeypatch.setattr(sys.modules["viewing"], "run", function_with(*planted))
        assert "failed" in verdicts(Judge(FunctionTarget("viewing:run"), False), trials()), planted


@each_seed
@pytest.mark.parametrize(
    ("op", "position"),
    [("Pad", 0), ("OneHot", 0), ("GridSample", 0), ("GridSample", 1), ("Pad", None), ("GridSample", None)],
)
def test_a_mistaken_package_fails(op, position, seed):
    trials = shared("builtin", op, "agreement", seed)
    right = Judge(package_with("host", partial(Misreading, "none", position)), ours=True)
    for mistake in WRONG if position is not None else ["ignores strides"]:
        wrong = Judge(package_with("host", partial(Misreading, mistake, position)), ours=True)
        # Only the cases that the mistake touches, since each other one may need a build.
        touched = (t for t in trials() if position in t.case.strides or position is None)
        failed = next((t for t in touched if wrong(SolvedTrial(t)).verdict == "failed"), None)
        assert failed, mistake
        assert right(SolvedTrial(failed)).verdict == "passed"
