"""Puts one trial to the target, to the gate's base and to onnxruntime, each in a process of its own."""

import contextlib
from collections.abc import Collection, Iterator, Mapping, Sequence

from ..core.errors import BuildError, SetupError
from ..core.layout import LayoutClaims
from ..core.predicates import Predicate, matches
from ..core.text import case_text
from ..core.trial import Trial
from ..generate.plan import Draws
from ..judge.evidence import completed
from ..judge.finding import Finding
from ..judge.judge import Judge
from ..judge.oracle import Oracle
from ..judge.solved import SolvedTrial
from ..operators.claimed import layouts_claimed, layouts_in, within
from ..operators.traits import traits_of
from ..targets.spec import TargetSpec
from .record import Record
from .remote import RemoteTarget
from .settings import Settings
from .visibility import as_seen
from .watch import Watch

_ORACLE_SECONDS = 10.0


class Examiner:
    def __init__(
        self,
        settings: Settings,
        device: str,
        has: Sequence[Collection[str] | None],
        on_cuda: Collection[TargetSpec] = (),
        claims: Sequence[Mapping[str, LayoutClaims]] = ({}, {}),
    ) -> None:
        """`has` gives the operators of the target, and then of the base, and `claims` the layouts likewise.

        The backends in `on_cuda` are asked for that device on the host too.
        """
        self._settings, self._claims = settings, claims
        self.second_opinion = RemoteTarget(TargetSpec("ort"), "host", _ORACLE_SECONDS)
        self._oracle = Oracle(self.second_opinion)
        self.targets = [
            RemoteTarget(
                spec,
                settings.device_for(spec, device),
                settings.timeout,
                settings.sanitize,
                asks_for_cuda=spec in on_cuda,
            )
            for spec in filter(None, (settings.target, settings.base))
        ]
        self._judges = [
            Judge(target, target.spec.is_ours, settings.strict, own, settings.constants)
            for target, own in zip(self.targets, has, strict=False)
        ]
        self._watches = list(map(Watch, self.targets, self._judges))
        self._damaging: list[tuple[str, Predicate]] = []

    def build(self, op: str, part: int, parts: int) -> None:
        target, *base = self._judges
        with _building_base(op):
            for other in base:
                if not other.lacks(op):
                    other.target.build(op, part, parts)
        target.target.build(op, part, parts)

    def avoid(self, damaging: list[tuple[str, Predicate]]) -> None:
        """From now on, the process that has run such a case of such an operator runs no other."""
        self._damaging += damaging

    def record(
        self, trial: Trial, origin: Draws | Trial, vote: bool = False, keep_oracle: bool = False
    ) -> Record:
        solved = self._as_taken(SolvedTrial(trial), 0)
        traits, (finding, death) = traits_of(solved.trial), self._watches[0].put(solved)
        record = Record(trial.id, traits, solved.call.elements, finding, origin=origin, death=death)
        record.drawn_id, record.layouts = trial.drawn_id, layouts_in(solved.case)
        if record.verdict not in ("passed", "failed"):
            record.text = case_text(as_seen(trial, self._settings).case)
        if self._settings.base is not None:
            self._add_base(record, solved)
        if any(op == solved.operator.name and matches(where, traits) for op, where in self._damaging):
            self.restart()
        if vote and trial.check == "agreement":
            is_own = self._settings.target.is_the_oracle and not keep_oracle
            record.vote, oracle = self._oracle.vote(solved, traits, finding if is_own else None)
            record.oracle = oracle if keep_oracle or record.vote == "disagreed" else None
        return record

    def _as_taken(self, solved: SolvedTrial, side: int) -> SolvedTrial:
        """A stored case may have layouts that the target does not take, and any case those of another."""
        trial = within(solved.trial, self._claims[side].get(solved.operator.name, ()))
        return solved if trial is solved.trial else SolvedTrial(trial)

    def _add_base(self, record: Record, solved: SolvedTrial) -> None:
        plainer = self._as_taken(solved, 1)
        with _building_base(solved.operator.name):
            record.base, death = self._watches[1].put(plainer)
        record.base_died, record.has_house_bound = death is not None, solved.has_house_bound
        if not (record.finding.is_refusal or record.base.is_refusal):
            ours, theirs = (
                layouts_claimed(solved.case, one.get(solved.operator.name, ())) for one in self._claims
            )
            record.claimed = ours, theirs
        # To decline a layout that the base does not take either loses nothing.
        is_lost = plainer is not solved and record.verdict != "failed" and record.finding.is_refusal
        if is_lost and not self._watches[0].put(plainer)[0].is_refusal:
            record.base = Finding("declined", message="the base does not take such layouts")

    def restart(self) -> None:
        for target in self.targets:
            target.restart()

    def examine(self, trial: Trial, fresh: bool = False) -> Record:
        """Judge one trial, and keep all that a report shows of it."""
        if fresh:
            self.restart()
        with self.persisting():
            record = self.record(trial, trial, vote=True, keep_oracle=True)
        solved, house = SolvedTrial(trial), self._settings.target.is_ours
        for finding in filter(None, (record.finding, record.base)):
            finding.evidence = completed(finding.evidence, solved, house, record.oracle)
        if record.vote != "disagreed":
            record.oracle = None
        return record

    @contextlib.contextmanager
    def persisting(self) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            for target in self.targets:
                stack.enter_context(target.persisting())
            yield


@contextlib.contextmanager
def _building_base(op: str) -> Iterator[None]:
    """A base that fails every case would make every fault of the target an old one."""
    try:
        yield
    except BuildError as error:
        raise SetupError(
            f"the base's {op} does not build, so there is nothing to compare with: name a --base that "
            f"builds, or judge the target alone with 'kernelproof check'\n{error}"
        ) from None
