"""CUDA files, their launches, and what a rule answers with."""

import inspect
import operator
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..core.case import Array
from ..devices.base import Dim3
from ..devices.tensor import to_storage
from .arguments import as_argument
from .tensors import DeviceTensor

_THREADS, _MOST_BLOCKS = 256, 4096
Lengths = int | Sequence[int]


class Source:
    """A CUDA file, and every entry point of it that rules launch, such as `ops::softmax<float>`.

    Paths are relative to the Python file that makes it. `min_architecture=80` is for code that needs sm_80.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        entries: str | Iterable[str],
        *,
        include: str | os.PathLike[str] | Iterable[str | os.PathLike[str]] = (),
        defines: Mapping[str, object] | None = None,
        min_architecture: int = 0,
    ) -> None:
        caller: Any = inspect.currentframe()
        beside = Path(caller.f_back.f_code.co_filename).parent
        folders = [include] if isinstance(include, str | os.PathLike) else include
        self.path = Path(os.path.normpath(beside / path))
        self.include = tuple(Path(os.path.normpath(beside / folder)) for folder in folders)
        self.defines = tuple((name, _defined_as(value)) for name, value in (defines or {}).items())
        self.min_architecture = operator.index(min_architecture)
        listed = [entries] if isinstance(entries, str) else entries
        self._entries = {_without_spaces(entry): entry for entry in listed}
        if not self.path.is_file():
            raise ValueError(f"there is no file {self.path}")
        if missing := [folder for folder in self.include if not folder.is_dir()]:
            raise ValueError(f"there is no folder {missing[0]}")
        if not self._entries:
            raise ValueError(f"list the entry points of {self.path.name} that rules launch")

    @property
    def entries(self) -> tuple[str, ...]:
        return tuple(self._entries.values())

    def launch(
        self, entry: str, grid: Lengths, block: Lengths, *arguments: object, shared_bytes: int = 0
    ) -> "SourceLaunch":
        """`entry<<<grid, block, shared_bytes>>>(arguments...)`. A grid of no blocks launches nothing."""
        listed = self._entries.get(_without_spaces(entry))
        if listed is None:
            raise ValueError(
                f"{entry} is not among the entries of {self.path.name}: {', '.join(self.entries)}"
            )
        converted = tuple(as_argument(given, position) for position, given in enumerate(arguments))
        shape = _dim3("grid", grid), _dim3("block", block)
        return SourceLaunch(self, listed, *shape, converted, operator.index(shared_bytes))


@dataclass(frozen=True)
class SourceLaunch:
    source: Source
    entry: str
    grid: Dim3
    block: Dim3
    arguments: tuple[Any, ...]
    shared_bytes: int


Launches = SourceLaunch | Sequence[SourceLaunch]


@dataclass(frozen=True)
class Plan:
    """Launches, with the shapes that the rule has worked out for the outputs that the node has."""

    launches: Launches
    shapes: Sequence[Sequence[int]]


@dataclass(frozen=True)
class Measurement:
    """Launches that have to run first. `then` is given what they left in `result`, and goes on as a rule."""

    launches: Launches
    result: DeviceTensor
    then: Callable[[Array], "Answer"]


Answer = Launches | Plan | Measurement


def blocks(items: int, per_block: int) -> int:
    """How many blocks cover `items`."""
    return -(-items // per_block)


def fill(tensor: DeviceTensor, value: object = 0) -> SourceLaunch:
    """Set every element, where host code would call `cudaMemsetAsync`."""
    # Eight elements take whole bytes, however narrow each is.
    pattern = to_storage(np.full(8, value, tensor.dtype))
    words = np.resize(pattern, 16).view([("bytes", np.uint8, 16)])
    return MEMORY.launch("kernelproof::fill_bytes", _grid(tensor), _THREADS, tensor, words, tensor.nbytes)


def copy(target: DeviceTensor, source: DeviceTensor) -> SourceLaunch:
    """Copy all bytes, where host code would call `cudaMemcpyAsync` on the device."""
    if not isinstance(source, DeviceTensor):
        raise TypeError(f"copy takes a tensor, such as an input or an upload, not a {type(source).__name__}")
    if not (source.contiguous and target.contiguous):
        raise ValueError(f"copy takes row-major tensors: copy {source.name} to {target.name} with a kernel")
    if target.nbytes != source.nbytes:
        raise ValueError(
            f"cannot copy {source.name} ({source.nbytes:,} bytes) to {target.name} ({target.nbytes:,} bytes)"
        )
    return MEMORY.launch("kernelproof::copy_bytes", _grid(target), _THREADS, target, source, target.nbytes)


def _grid(tensor: DeviceTensor) -> int:
    return min(blocks(tensor.nbytes, 16 * _THREADS), _MOST_BLOCKS)


def _dim3(name: str, given: Any) -> Dim3:
    lengths = list(given) if np.ndim(given) else [given]
    if not (1 <= len(lengths) <= 3 and all(isinstance(length, int | np.integer) for length in lengths)):
        raise TypeError(f"the {name} should be an int, or up to three of them, not {given!r:.80}")
    x, y, z, *_ = *map(int, lengths), 1, 1
    return x, y, z


def _defined_as(value: object) -> str:
    return "1" if value is None else str(int(value) if isinstance(value, bool) else value)


def _without_spaces(entry: str) -> str:
    if not isinstance(entry, str):
        raise TypeError(f"an entry point is named by a string, not by {entry!r:.80}")
    return "".join(entry.split())


MEMORY = Source("memory.cu", ["kernelproof::fill_bytes", "kernelproof::copy_bytes"])
