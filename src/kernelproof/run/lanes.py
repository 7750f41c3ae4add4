"""Takes a run through its steps.

A few operators go one by one, each spread over all jobs. Many would leave jobs waiting at the end of every
step and while a failure shrinks, so then each job takes whole operators.
"""

from collections import deque
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

from ..core.results import Section
from ..operators.registry import OPERATORS
from .progress import FEW_OPERATORS
from .runner import Runner

_OPERATORS_FOR_EACH_JOB = 8
"""With fewer, one slow operator would decide the time."""


def run_steps(runner: Runner, sections: list[Section]) -> None:
    """Adds each section as it is done. After an interruption, also what was found in the unfinished ones."""
    # The light ones come last, so that the jobs end together.
    order = sorted(runner.scope.ops, key=lambda op: -OPERATORS[op].effort)
    lanes = runner.lanes(order) if _suits_lanes(runner) else [runner]
    try:
        if len(lanes) > 1:
            _side_by_side(runner, lanes, sections)
        else:
            sections.extend(runner.section(*step) for step in runner.scope.steps)
    finally:
        sections += [lane.unfinished for lane in lanes if lane.unfinished]


def _suits_lanes(runner: Runner) -> bool:
    """The largest cases must come one at a time, and so must the entries of a known-faults file."""
    is_many = len(runner.scope.ops) > max(FEW_OPERATORS, _OPERATORS_FOR_EACH_JOB * len(runner.pool))
    return is_many and not runner.profile.deep and runner.settings.write_known is None


def _side_by_side(runner: Runner, lanes: list[Runner], sections: list[Section]) -> None:
    steps, waiting = runner.scope.steps, deque(lanes[0].order)

    def work(lane: Runner) -> None:
        while op := _next(waiting):
            sections.extend(lane.section(*step) for step in steps if step[0] == op)

    with ThreadPoolExecutor(len(lanes)) as threads:
        try:
            for done in wait([threads.submit(work, lane) for lane in lanes], None, FIRST_EXCEPTION).done:
                done.result()
        except BaseException:
            waiting.clear()
            runner.pool.kill()
            raise


def _next(waiting: deque[str]) -> str:
    try:
        return waiting.popleft()
    except IndexError:
        return ""
