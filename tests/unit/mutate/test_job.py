"""Each fate, from edits whose fate is plain."""

import contextlib
import math
import re
from unittest.mock import Mock

import pytest

from kernelproof.devices import open_device
from kernelproof.generate.plan import PROFILES, plan
from kernelproof.mutate.job import Fate, MutantJob
from kernelproof.mutate.mutants import Mutant, mutants_of
from kernelproof.mutate.official import official_tests
from kernelproof.mutate.reasons import KINDS, SurvivorReason, recorded_reasons
from kernelproof.mutate.score import Score
from kernelproof.mutate.service import MutantService
from kernelproof.mutate.snapshot import Snapshot
from kernelproof.operators.families import FIRST_SEVEN
from kernelproof.operators.registry import OPERATORS
from kernelproof.run.pool import Pool
from kernelproof.run.settings import BUILTIN, Settings

OP, FILE = "ConstantOfShape", "constant_of_shape.cu"
SOURCES = {path.name: path.read_text() for path in sorted((BUILTIN.folder / "cuda").glob("*.cu*"))}


def starting_with(statement):
    """The kernel, with `statement` put first in its body."""
    source = SOURCES[FILE]
    brace = re.search(r"__global__[^{]*\{", source).end()
    edited = "#include <time.h>\n" + source[:brace] + statement + source[brace:]
    return Mutant("id", FILE, "", 1, "rule", source, edited)


@pytest.fixture(scope="module")
def attempt(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("job")
    snapshot = Snapshot(BUILTIN, [OP])
    with contextlib.closing(Pool(1, MutantJob, snapshot, scratch / "cache", Settings(), [])) as pool:
        launched = pool.call("control", plan(OP, "agreement", PROFILES["quick"], 0))
        pool.call("prepare", launched, {FILE}, official_tests([OP]))
        yield lambda statement: pool.call("attempt", starting_with(statement))


@pytest.mark.parametrize(
    ("statement", "verdict", "symptom", "by_official"),
    [
        ("wait_for_earlier_kernels(); return;", "killed", "unwritten", True),
        ("return;", "killed", "missing wait", True),
        ("*reinterpret_cast<volatile int*>(8) = 0;", "killed", "memory fault", True),
        ("for (volatile int spin = 1; spin;) {}", "killed", "hang", True),
        ("if (blockIdx.x > 0) return;", "killed", "unwritten", False),
        ("(void)static_cast<volatile u8*>(out)[-1];", "killed", "memory fault", False),
        ("undeclared();", "uncompiled", "undeclared", False),
        ("static_assert(sizeof(*out) == 99 + kVectors);", "uncompiled", "static", False),
        (";", "survived", "", False),
    ],
)
def test_fates(attempt, statement, verdict, symptom, by_official):
    fate = attempt(statement)
    assert (fate.verdict, bool(fate.official)) == (verdict, by_official)
    assert symptom in fate.symptom


def test_a_right_mutant_that_is_slow_but_inside_the_limit_of_check_survives(attempt):
    # It spins on the clock that the limit reads, so the machine's speed plays no part.
    seconds = Settings.timeout / 4
    fate = attempt(
        f"static const clock_t end = clock() + {seconds} * CLOCKS_PER_SEC; while (clock() < end) {{}}"
    )
    assert (fate.verdict, fate.official) == ("survived", "")


@pytest.fixture
def service(monkeypatch):
    """It is meant for a process of its own, whose device it takes over."""
    device = open_device("host")
    monkeypatch.setattr(device, "function", device.function)
    return MutantService(BUILTIN, SOURCES)


def test_a_process_that_a_mutant_has_wrecked_fails_the_official_case(service, monkeypatch):
    test = official_tests([OP])[0]
    assert test.accepts(service.run_plainly(test))
    monkeypatch.setattr(service._plain_device, "function", Mock(side_effect=OSError("the loader's heap")))
    assert service.run_plainly(test).symptom == "crash"


def test_an_infinite_timeout_is_no_limit(service):
    test = official_tests([OP])[0]
    outcome, _ = service.timed("run_plainly", test, math.inf)
    assert test.accepts(outcome)


def test_onnx_has_cases_for_every_operator():
    assert {test.case.op for test in official_tests(OPERATORS)} == set(OPERATORS)


def test_a_header_belongs_to_all_that_include_it():
    snapshot = Snapshot(BUILTIN, FIRST_SEVEN)
    assert {unit.file for unit in snapshot.units_with("common.cuh")} == {
        n for n in SOURCES if n.endswith(".cu")
    }
    assert snapshot.files_private_to({"grid_sample.cu"}) == [
        name for name in SOURCES if name.startswith(("grid_", "staging"))
    ]
    assert (snapshot.sources, snapshot.mutants()) == (SOURCES, mutants_of(SOURCES))


@pytest.mark.parametrize(("killed", "passed"), [(17, True), (16, False), (0, False)])
def test_a_reason_does_not_raise_the_score(killed, passed):
    mutant = Mutant("id", FILE, "", 1, "rule", "a < b // ```", "a <= b // ```")
    fates = [Fate("killed")] * killed + [Fate("survived")] * 3 * bool(killed) + [Fate("uncompiled")] * 9
    run = {"seed": 0, "mutants": 99, "profile": "ci", "official_cases": 3}
    score = Score(
        run, [(mutant, fate) for fate in fates], {"id": SurvivorReason("equivalent", "Never equal.")}
    )
    assert score.passed == passed
    assert (f"Equivalent: Never equal.\n````diff\n{mutant.diff}\n````" in score.markdown()) == bool(killed)


def test_every_recorded_reason_is_of_a_current_mutant():
    reasons = recorded_reasons()
    assert set(reasons) - {mutant.id for mutant in mutants_of(SOURCES)} == set()
    assert all(reason.kind in KINDS and reason.text for reason in reasons.values())
