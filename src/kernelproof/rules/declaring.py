"""The `rule` decorator, and what a rule is given."""

import inspect
import traceback
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from numpy.typing import DTypeLike

from ..core.dtypes import DType
from ..core.signature import MAIN_ROLE
from .launches import Answer, Source
from .tensors import DeviceTensor, as_dtype

DTypes = DTypeLike | Iterable[DTypeLike]


@dataclass(frozen=True)
class RuleCall:
    op: str
    version: int
    """The operator's version that is in force at `opset`."""
    opset: int
    attributes: dict[str, Any]
    """With the schema's defaults. Strings are `str`, and tensors are arrays."""
    inputs: Sequence[DeviceTensor | Any]
    outputs: Sequence[DeviceTensor | Any]
    """One for each that the operator can have. None stands for an optional one that is left out."""


@dataclass(frozen=True)
class DeclaredRule:
    op: str
    plan: Callable[[RuleCall], Answer]
    sources: tuple[Source, ...]
    dtypes: dict[str, frozenset[DType]]
    versions: Collection[int] | None
    alignment: int
    repeats: bool
    place: str
    """The `file:line` that declares it."""
    strided: bool | str | Collection[str] = False
    channels_last_out: bool = False


_Function = TypeVar("_Function", bound=Callable[[RuleCall], Answer])
_collections: list[list[DeclaredRule]] = []


def rule(
    op: str | Iterable[str],
    *sources: Source,
    dtypes: DTypes | Mapping[str, DTypes],
    versions: int | Collection[int] | None = None,
    alignment: int = 1,
    repeats: bool = True,
    strided: bool | str | Collection[str] = False,
    channels_last_out: bool = False,
) -> Callable[[_Function], _Function]:
    """Declare a function as the launch rule of an operator, or of several.

    `dtypes` are those of the operator's data, or a mapping from the names of inputs and outputs to theirs.
    The kernels may assume that each pointer is a multiple of `alignment` bytes. Without `repeats`, they may
    give other bits on each run, as atomic sums do. `strided` names the inputs that may have any strides, or
    is True for all. With `channels_last_out`, an output may have axis 1 innermost.
    """
    if not sources or not all(isinstance(source, Source) for source in sources):
        raise TypeError('after the operator, a rule names its files: Source("kernel.cu", entries), ...')
    if alignment not in [1 << power for power in range(9)]:
        raise ValueError(f"alignment should be a power of two from 1 to 256, not {alignment!r}")
    if not isinstance(channels_last_out, bool):
        raise TypeError(f"channels_last_out should be True or False, not {channels_last_out!r}")
    by_name = dtypes if isinstance(dtypes, Mapping) else {MAIN_ROLE: dtypes}
    taken = {name: frozenset(map(as_dtype, _several(given))) for name, given in by_name.items()}
    listed = (versions,) if isinstance(versions, int) else versions
    # The line of the module, and not that of a helper which declares many rules.
    frames = traceback.walk_stack(inspect.currentframe())
    place = next((f"{f.f_code.co_filename}:{n}" for f, n in frames if f.f_code.co_name == "<module>"), "")

    def declare(plan: _Function) -> _Function:
        for found in _collections[-1:]:
            found += [
                DeclaredRule(
                    name, plan, sources, taken, listed, alignment, repeats, place, strided, channels_last_out
                )
                for name in _several(op)
            ]
        return plan

    return declare


@contextmanager
def collecting() -> Iterator[list[DeclaredRule]]:
    """The rules that are declared inside the block."""
    _collections.append([])
    try:
        yield _collections[-1]
    finally:
        _collections.pop()


def _several(given: Any) -> list[Any]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
