"""Finds the earlier case that did the damage, when a process died on a case that a fresh one survives."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle, islice

from ...core.case import Case
from ...core.trial import Trial
from ...judge.finding import LATER
from ..examiner import Examiner
from ..record import Record

_CALLS = 60
"""A damaged heap ends a process only by chance, so a short sequence is repeated up to this length."""
_MOST_TRIED_ALONE = 6


def culprit(examiner: Examiner, history: list[Trial]) -> Record | None:
    """`history` ends with the case that the process died on. The record's origin is a trial with `then`."""

    def kills(first: Trial, then: list[Case]) -> Record | None:
        trial = replace(first, then=tuple(islice(cycle(then), max(_CALLS, len(then)))))
        record = examiner.record(trial, trial)
        return record if record.finding.symptom == LATER else None

    def kills_from(start: int) -> Record | None:
        first, *others = history[start:]
        return kills(first, [*(case for trial in others for case in _calls(trial)), first.case])

    # The shortest end of the history that is enough starts with a case that is needed.
    start, spared, found = len(history) - 1, len(history), None
    while not (found := kills_from(start)):
        if not start:
            return None
        start, spared = max(0, 4 * start - 3 * len(history)), start
    while spared - start > 1:
        if shorter := kills_from(middle := (start + spared) // 2):
            start, found = middle, shorter
        else:
            spared = middle
    # That case may only shape the heap for another, which then kills without help.
    simpler = (kills(first, then) for first, then in _simple_sequences(history[start:]))
    return next(filter(None, simpler), found)


def _calls(trial: Trial) -> list[Case]:
    return [trial.case, *filter(None, [trial.parent])]


def _simple_sequences(needed: list[Trial]) -> Iterator[tuple[Trial, list[Case]]]:
    first, *others = needed
    if others:
        yield first, [first.case]
    if len(others) > 1:
        yield first, [*_calls(others[-1]), first.case]
    for trial in others[:_MOST_TRIED_ALONE]:
        yield trial, [trial.case]
