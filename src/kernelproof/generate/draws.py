"""Runs a recipe under Hypothesis: to generate without judging, and later to shrink one failure."""

import contextlib
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache
from random import Random
from typing import Any
from unittest import mock

import hypothesis
from hypothesis import HealthCheck, Phase
from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.internal.cache import LRUCache
from hypothesis.internal.conjecture import engine, providers
from hypothesis.internal.conjecture.data import ConjectureData
from hypothesis.internal.constants_ast import Constants
from hypothesis.internal.escalation import InterestingOrigin

from ..core.errors import OperatorError
from ..core.trial import Trial
from ..devices.cache import cache_dir
from ..operators.blame import line_of, mistake
from ..operators.choices import Choices
from ..operators.registry import OPERATORS
from .layouts import arranged, arranged_like
from .placements import in_session
from .plan import Draws
from .sweeps import Sweep, planned_trials

_OWN_CONSTANTS: LRUCache[Any, Any] = LRUCache(1024)
"""Hypothesis's own may hold what a user's tests in this process have put there."""
_FAILURE = InterestingOrigin.from_exception(AssertionError())
_PERCENT_LAID_OUT = {"agreement": 40, "capture": 60}
"""Capture has fewer cases. A cell has only its one, which stays row-major."""


@contextlib.contextmanager
def _by_seed_alone() -> Iterator[None]:
    """Hypothesis mixes in constants from whatever local modules are imported, a launcher's among them."""
    set_hypothesis_home_dir(cache_dir() / "hypothesis")
    with mock.patch.multiple(providers, _get_local_constants=Constants, CONSTANTS_CACHE=_OWN_CONSTANTS):
        yield


def _explore(draws: Draws, fails: Callable[[Trial], object]) -> None:
    """Drives the engine itself, as `@given` takes a third longer. A trial that fails is shrunk."""
    recipe = draws.recipe
    assert not isinstance(recipe, Sweep)

    def run(data: ConjectureData) -> None:
        trial = recipe(Choices(lambda count: data.draw_integer(0, count - 1), plain=draws.cell is not None))
        if trial is None:
            data.mark_invalid()
        if trial.check == "agreement":
            trial = replace(trial, case=in_session(trial.case, draws.turn))
        if fails(trial):
            data.mark_interesting(_FAILURE)

    with _by_seed_alone():
        engine.ConjectureRunner(run, settings=_settings(draws.count), random=Random(draws.seed)).run()


@cache
def _settings(count: int) -> hypothesis.settings:
    return hypothesis.settings(
        hypothesis.settings.get_profile("default"),
        max_examples=count + 1,
        phases=[Phase.generate, Phase.shrink],
        database=None,
        deadline=None,
        derandomize=False,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )


def _for_target(draws: Draws, trial: Trial, like: Trial | None = None) -> Trial:
    """A rejection stays row-major: the check lays out its own tensors."""
    if not draws.claims or trial.check == "rejection":
        return trial
    keeps_data = bool(draws.nodes)  # A model fixes lengths and constants.
    if like:
        return replace(trial, case=arranged_like(trial.case, like.case, draws.claims, keeps_data))
    case = arranged(trial.case, draws.claims, 0 if draws.cell else _PERCENT_LAID_OUT[trial.check], keeps_data)
    return replace(trial, case=case, drawn_id=trial.id)


def generate(draws: Draws) -> Iterable[Trial]:
    if isinstance(draws.recipe, Sweep):
        return (trial for _, trial in planned_trials(draws.op, draws.recipe, draws.seed, draws.claims))
    trials: list[Trial] = []
    try:
        _explore(draws, lambda trial: trials.append(_for_target(draws, trial)))
    except hypothesis.errors.Flaky:
        raise _not_repeatable(draws) from None
    # Hypothesis starts from the same minimal case whatever the seed.
    return trials if draws.with_minimal or len(trials) <= draws.count else trials[1:]


def shrink(draws: Draws, trial_id: str, fails: Callable[[Trial], bool]) -> Trial:
    """Draw again up to the failing trial, which only then fails, so that Hypothesis shrinks that one."""
    if isinstance(draws.recipe, Sweep):
        return redraw(draws, trial_id)  # All that a sweep draws is large, so only trimming helps.
    found: list[Trial] = []
    """The latest failure, as the target got it and as it was drawn."""

    def visit(drawn: Trial) -> bool:
        if found and drawn.id == found[1].id:
            return True
        trial = _for_target(draws, drawn, *found[:1])
        if is_failure := fails(trial) if found else trial.id == trial_id:
            found[:] = [trial, drawn]
        return is_failure

    with (
        mock.patch.object(engine, "MAX_SHRINKING_SECONDS", math.inf),  # The caller counts attempts.
        contextlib.suppress(hypothesis.errors.Flaky),
    ):
        _explore(draws, visit)
    if not found:
        raise _not_repeatable(draws)
    return found[0]


def redraw(draws: Draws, trial_id: str) -> Trial:
    for trial in generate(draws):
        if trial.id == trial_id:
            return trial
    raise _not_repeatable(draws)


def _not_repeatable(draws: Draws) -> OperatorError:
    operator = OPERATORS[draws.op]
    what = "its strategy gave other cases for the same seed: draw everything through `choices`"
    return mistake(operator, what, place=line_of(operator.valid))
