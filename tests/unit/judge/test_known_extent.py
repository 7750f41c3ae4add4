"""An old fault excuses only itself. The targets here are rules over made-up cases, so nothing is run."""

from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

from kernelproof.core.case import Case
from kernelproof.core.trial import Trial
from kernelproof.generate import recipes
from kernelproof.generate.plan import Draws
from kernelproof.judge.finding import Finding
from kernelproof.judge.known import Known, KnownFault
from kernelproof.judge.known_extent import is_higher
from kernelproof.run.known.excusing import excuse
from kernelproof.run.known.sampling import sample_of
from kernelproof.run.record import Record
from kernelproof.run.settings import Settings

WITNESS = Trial("agreement", Case("HannWindow", 17, {}, (np.array(4),)))
ANY_CASE = KnownFault("the entry", "HannWindow", "wrong values", "Old.", {"version": [17]}, WITNESS)


def records(fails, seed=0, batches=40, recipe=recipes.valid):
    """`fails` is given a case's number. Batches have 8 cases, and every tenth case is `large`."""
    return [
        Record(
            f"{seed} {recipe.__name__} {n}",
            {"version": 17, "dtype": "float32", "large": n % 10 == 0},
            1,
            Finding("failed", "wrong values") if fails(n) else Finding("passed", graded=1),
            origin=Draws("HannWindow", partial(recipe), seed * 10_000 + n // 8, 8),
        )
        for n in range(8 * batches)
    ]


def recorded(entry, found):
    inside = [r for r in found if all(r.traits[name] in values for name, values in entry.where.items())]
    failed = {record.id for record in inside if record.verdict == "failed"}
    extent = sample_of(found, Settings(), "host").extent(failed, {record.id for record in inside})
    return replace(entry, extents=(extent,))


def excused(entries, found, **settings):
    """What the entries say, and the numbers of the cases that still fail. Stored cases all fail."""
    triage = SimpleNamespace(
        settings=Settings(**settings),
        known=Known(entries),
        target_device="host",
        take_deaths=list,
        examine=lambda trials: [
            Record(t.id, {"version": 17}, 1, Finding("failed", "wrong values")) for t in trials
        ],
    )
    said = excuse(triage, "HannWindow", "agreement", found)
    return said, [n for n, record in enumerate(found) if record.verdict == "failed"]


def scattered(n):
    return n % 7 == 3


SCATTERED = recorded(ANY_CASE, records(scattered))


def test_on_the_same_cases_one_that_passed_is_not_excused_though_the_count_is_equal():
    said, failing = excused([SCATTERED], records(lambda n: n == 4 or (scattered(n) and n != 3)))
    assert failing == [4]
    assert "the entry has grown" in said.growths[0]


@pytest.mark.parametrize(("seed", "batches"), [(0, 40), (1, 40), (0, 6), (2, 1000)])
def test_the_same_fault_is_excused_on_any_seed_and_profile(seed, batches):
    said, failing = excused([SCATTERED], records(scattered, seed, batches))
    assert (failing, said.growths, said.warnings) == ([], [], [])


@pytest.mark.parametrize(
    "other", [{"seed": 1}, {"batches": 6}, {"batches": 1000}, {"recipe": recipes.defective}]
)
def test_a_wider_fault_is_not_excused_on_other_cases(other):
    found = records(lambda n: n % 4, **other)
    said, failing = excused([SCATTERED], found)
    assert (len(failing), said.faults) == (len(found) * 3 // 4, [])
    assert "46 of 320 did when it was recorded" in said.growths[0]


def test_under_a_sanitizer_the_same_cases_may_fail_otherwise():
    assert excused([SCATTERED], records(lambda n: n % 7 == 4), sanitize=True)[1] == []


def test_a_spared_case_that_fails_shows_growth_among_few_cases():
    said, failing = excused([replace(SCATTERED, spared=(WITNESS,))], records(scattered, 1, batches=1))
    assert failing == [3]
    assert "1 of its 1 'spared' cases" in said.growths[0]


def test_saved_cases_are_excused_with_a_warning_unless_a_spared_case_fails():
    def saved():
        return [replace(record, origin=WITNESS) for record in records(scattered, batches=1)]

    said, failing = excused([SCATTERED], saved())
    assert failing == []
    assert "saved cases cannot show" in said.warnings[0]
    assert excused([replace(SCATTERED, spared=(WITNESS,))], saved())[1] == [3]


def test_false_alarms_stay_at_their_rate_when_whole_batches_fail_together():
    generator, alarms = np.random.default_rng(0), 0
    for _ in range(40):
        before, now = (np.bincount(8 * (generator.random(40) < 0.3)).tolist() for _ in range(2))
        alarms += is_higher(before, now, 1e-3)
    assert alarms == 0
    assert is_higher([36, *[0] * 7, 4], [12, *[0] * 7, 28], 1e-4)


@pytest.mark.parametrize("seed", [0, 1])
def test_overlapping_entries_hold_in_either_order_and_when_one_fault_is_mended(seed):
    def both(n):
        return scattered(n) or n % 10 == 0

    entries = [recorded(e, records(both)) for e in (ANY_CASE, replace(ANY_CASE, where={"large": [True]}))]
    for known, fails in ((entries, both), (entries[::-1], both), (entries[:1], scattered)):
        said, failing = excused(known, records(fails, seed))
        assert (failing, said.growths) == ([], [])


def test_an_entry_without_an_extent_still_excuses_and_is_called_loose():
    said, failing = excused([ANY_CASE], records(scattered))
    assert failing == []
    assert "the entry is loose" in said.warnings[0]
    assert "--write-known" in said.warnings[0]
    tight = replace(ANY_CASE, where={"large": [True]})
    said, failing = excused([tight], records(lambda n: n % 10 == 0))
    assert (failing, said.warnings) == ([], [])


def test_an_entry_that_says_nothing_does_not_excuse_every_output():
    said, failing = excused([ANY_CASE], records(lambda n: True))
    assert len(failing) == 320
    assert "fits nearly any case" in said.warnings[0]
