"""Runs a recipe under Hypothesis: to generate without judging, and later to shrink one failure."""

import contextlib
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any
from unittest import mock

import hypothesis
from hypothesis import HealthCheck, Phase, strategies
from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.internal.cache import LRUCache
from hypothesis.internal.conjecture import engine, providers
from hypothesis.internal.constants_ast import Constants

from ..core.errors import OperatorError
from ..core.trial import Trial
from ..devices.cache import cache_dir
from ..operators.blame import line_of, mistake
from ..operators.choices import Choices
from ..operators.registry import OPERATORS
from .placements import in_session
from .plan import Draws
from .sweeps import Sweep, sweep_cases

_OWN_CONSTANTS: LRUCache[Any, Any] = LRUCache(1024)
"""Hypothesis's own may hold what a user's tests in this process have put there."""


class _StillFailsError(Exception):
    pass


@contextlib.contextmanager
def _by_seed_alone() -> Iterator[None]:
    """Hypothesis mixes in constants from whatever local modules are imported, a launcher's among them."""
    set_hypothesis_home_dir(cache_dir() / "hypothesis")
    with mock.patch.multiple(providers, _get_local_constants=Constants, CONSTANTS_CACHE=_OWN_CONSTANTS):
        yield


@strategies.composite
def _trials(draw: strategies.DrawFn, draws: Draws) -> Trial:
    assert not isinstance(draws.recipe, Sweep)
    # Straight from the engine: a strategy for each number would take a third longer.
    integer = draw(strategies.data()).conjecture_data.draw_integer
    trial = draws.recipe(Choices(lambda count: integer(0, count - 1), plain=draws.cell is not None))
    if trial is None:
        hypothesis.reject()
    return replace(trial, case=in_session(trial.case, draws.turn)) if trial.check == "agreement" else trial


def _explore(draws: Draws, visit: Callable[[Trial], None]) -> None:
    @hypothesis.seed(draws.seed)
    @hypothesis.settings(
        hypothesis.settings.get_profile("default"),
        max_examples=draws.count + 1,
        phases=[Phase.generate, Phase.shrink],
        database=None,
        deadline=None,
        derandomize=False,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
    @hypothesis.given(_trials(draws))
    def run(trial: Trial) -> None:
        visit(trial)

    # Without a key, Hypothesis makes one by parsing the source of `run`, each time.
    vars(run)["_hypothesis_internal_database_key"] = None
    with _by_seed_alone(), contextlib.suppress(hypothesis.errors.Unsatisfiable):
        run()


def generate(draws: Draws) -> Iterable[Trial]:
    if isinstance(draws.recipe, Sweep):
        return (Trial("agreement", case) for _, case in sweep_cases(draws.op, draws.recipe, draws.seed))
    trials: list[Trial] = []
    try:
        _explore(draws, trials.append)
    except hypothesis.errors.Flaky:
        raise _not_repeatable(draws) from None
    # Hypothesis starts from the same minimal case whatever the seed.
    return trials if draws.with_minimal or len(trials) <= draws.count else trials[1:]


def shrink(draws: Draws, trial_id: str, fails: Callable[[Trial], bool]) -> Trial:
    """Draw again up to the failing trial, which only then fails, so that Hypothesis shrinks that one."""
    if isinstance(draws.recipe, Sweep):
        return redraw(draws, trial_id)  # All that a sweep draws is large, so only trimming helps.
    found: list[Trial] = []

    def visit(trial: Trial) -> None:
        if (trial.id == found[-1].id or fails(trial)) if found else trial.id == trial_id:
            found[:] = [trial]
            raise _StillFailsError

    with (
        mock.patch.object(engine, "MAX_SHRINKING_SECONDS", math.inf),  # The caller counts attempts.
        contextlib.suppress(_StillFailsError, hypothesis.errors.Flaky),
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
