"""Which files take part when a target runs an operator."""

import contextlib
from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path

from ..core.layout import LayoutClaims
from ..devices import Program
from ..devices.source import device_files
from ..generate.kinds import Taken
from ..targets.cuda_files import FileKernels
from ..targets.cuda_files.claims import RuleClaim
from ..targets.git import checked_out
from ..targets.loading import load_kernel_set
from ..targets.python_files import package_files, rules_files_of, watching_files
from ..targets.spec import TargetSpec
from ..targets.upstream.crate import STEMS, kernels_folder, rules_file
from .workers.worker import Worker


@dataclass(frozen=True)
class Assumptions:
    """What a launch rule asks of its callers."""

    alignment: int
    may_vary: bool
    min_architecture: int


@dataclass(frozen=True)
class Usage:
    """Of one operator. Paths are resolved."""

    launching: set[Path]
    """The files that say how its kernels are launched."""
    programs: list[Program] = field(default_factory=list)
    assumptions: dict[tuple[object, ...], Assumptions] = field(default_factory=dict)
    """By version and dtype."""
    taken: Taken = ()
    claims: LayoutClaims = ()

    @property
    def files(self) -> set[Path]:
        return self.launching.union(*(paths_of(program).values() for program in self.programs))


def usage_of(spec: TargetSpec, ops: list[str]) -> dict[str, Usage]:
    """For those of `ops` that the target has."""
    if spec.kind == "upstream":
        folder = kernels_folder(spec.folder)
        named = {op: (folder / f"{STEMS[op]}.rs", rules_file(folder, STEMS[op])) for op in ops if op in STEMS}
        return {op: Usage({path.resolve() for path in paths if path}) for op, paths in named.items()}
    # The folder is users' code, which may crash or start CUDA.
    with contextlib.closing(Worker(_Loaded, spec)) as worker:
        usage: dict[str, Usage] = worker.call("usage", ops)
    return usage


def paths_of(program: Program) -> dict[str, Path]:
    """Where each of its `device_files` lies."""
    root = program.include_dir
    return {name: (root / name).resolve() for name in device_files(program)} if root else {}


def as_of_commit(ref: str, like: TargetSpec) -> AbstractContextManager[TargetSpec]:
    """`git:REF`. Only launch rules can name files outside their folder."""
    return checked_out(ref, like, _files_read if like.kind == "cuda" else lambda _: ())


def _files_read(spec: TargetSpec) -> Iterable[Path]:
    with contextlib.closing(Worker(_Loaded, spec)) as worker:
        return {path for usage in worker.call("usage", None).values() for path in usage.files}


class _Loaded:
    def __init__(self, spec: TargetSpec) -> None:
        with watching_files() as self._read:
            self._kernels = load_kernel_set(spec, "host")

    def usage(self, ops: list[str] | None) -> dict[str, Usage]:
        kernels = self._kernels
        if not isinstance(kernels, FileKernels):
            files = package_files(kernels.package, list(filter(kernels.has, ops or ())))
            return {
                op: Usage(own, kernels.programs(op), claims=kernels.layout_claims(op))
                for op, own in files.items()
            }
        return {
            op: Usage(
                own,
                kernels.programs(op),
                _assumptions(kernels.claims[op]),
                _taken(kernels.claims[op]),
                kernels.layout_claims(op),
            )
            for op, own in rules_files_of(kernels, self._read).items()
            if ops is None or op in ops
        }


def _taken(claims: list[RuleClaim]) -> Taken:
    found = [pair for claim in claims for pair in claim.dtypes.items() if all(pair[1].values())]
    return sorted(found, key=lambda pair: pair[0])


def _assumptions(claims: list[RuleClaim]) -> dict[tuple[object, ...], Assumptions]:
    return {
        (version, variable, dtype): Assumptions(
            claim.rule.alignment,
            claim.operator.repeats and not claim.rule.repeats,
            max(source.min_architecture for source in claim.rule.sources),
        )
        # Where several rules share a dtype of one port, the one that asks least comes last.
        for claim in sorted(claims, key=lambda claim: (-claim.rule.alignment, claim.rule.repeats))
        for version, by_variable in claim.dtypes.items()
        for variable, dtypes in by_variable.items()
        for dtype in dtypes
    }
