"""Ways in which values get lost, which a wrong output can be recognised by whatever its operator."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

import ml_dtypes
import numpy as np

from ..core.case import Array, Case
from ..core.dtypes import BY_NAME, DType, is_float, is_integer, value_bits
from ..operators.registry import operator_of
from ..operators.tensors import cast
from ..references.expectation import bits_differ

_WIDE = np.dtype(np.float64)
_ROUNDINGS = 16
"""By which a result that was computed in a narrower type may be off."""


@dataclass(frozen=True)
class Cause:
    name: str
    """As results and known-faults files have it."""
    sentence: str
    outcomes: Callable[[Array], list[Array]]
    """What may become of an array. Empty for a dtype that is safe from it."""
    spans_operators: bool = True
    """Whether a runtime does this in one place for all its operators."""
    narrow: DType | None = None
    """The floating-point type that values pass through."""
    resembles: Callable[[Array, Array], Array] | None = None
    """Marks what it could have made of the expected elements, where that is more than `outcomes`."""

    def touches(self, array: Array) -> Array:
        changed = (bits_differ(other, array) for other in self.outcomes(array))
        return np.asarray(np.any([np.zeros(array.shape, bool), *changed], axis=0))

    def explains(self, expected: Array, got: Array, scale: float) -> Array:
        """Marks the elements. `scale` is the size of the terms, where the operator computes."""
        matches = [~bits_differ(other, got) for other in self.outcomes(expected)]
        if matches and self.narrow is not None:
            matches = _as_if_rounded(self.narrow, expected, got, scale, matches)
        elif matches and self.resembles is not None:
            matches = [self.resembles(expected, got)]
        return np.asarray(np.any([np.zeros(got.shape, bool), *matches], axis=0))


def _both_nan(expected: Array, got: Array) -> Array:
    return np.asarray(np.isnan(expected) & np.isnan(got))


def _saturated(array: Array, most: int) -> Array:
    return np.asarray(array.clip(0 if array.dtype.kind == "u" else -(2**31), most))


def _cut_short(expected: Array, got: Array) -> Array:
    """However the high bits were lost: by wrapping, by saturating, or by way of a float."""
    signed = cast(got, BY_NAME["int64"])
    fits = (signed >= -(2**31)) & (signed < (2**31 if got.dtype.itemsize == 4 else 2**32))
    return np.asarray(fits & (expected != _saturated(expected, 2**31 - 1)))


def _as_if_rounded(
    narrow: DType, expected: Array, got: Array, scale: float, equal: list[Array]
) -> list[Array]:
    is_narrow = np.any([other == got for other in _through(narrow, got)], axis=0) | np.isnan(got)
    if is_integer(got.dtype):
        is_narrow |= got == ml_dtypes.iinfo(got.dtype).max
    due, seen = cast(expected, _WIDE), cast(got, _WIDE)
    room = (_ROUNDINGS if scale else 2) * float(ml_dtypes.finfo(narrow).eps) / 2 * np.maximum(abs(due), scale)
    is_close = np.isfinite(due) & (seen != due) & (abs(seen - due) <= room)
    is_close &= is_narrow
    # Any type holds a small whole number, so a wrong one that is near the right one shows nothing.
    is_telling = (seen != np.trunc(seen)) | (abs(seen) > 2 ** (ml_dtypes.finfo(narrow).nmant + 2))
    return [*equal, is_close & (is_close & is_telling).any(), _both_nan(expected, got) & is_narrow.all()]


def _other_zero(array: Array) -> list[Array]:
    return [np.where(array == 0, -array, array)] if is_float(array.dtype) else []


def _other_nan(array: Array) -> list[Array]:
    if not is_float(array.dtype):
        return []
    return [np.where(np.isnan(array), cast(nan, array.dtype), array) for nan in (np.nan, -np.nan)]


def _flushed(array: Array) -> list[Array]:
    if not is_float(array.dtype):
        return []
    wide = cast(array, _WIDE)
    tiny = (wide != 0) & (abs(wide) < float(ml_dtypes.finfo(array.dtype).smallest_normal))
    return [np.where(tiny, cast(zero, array.dtype), array) for zero in (0.0, -0.0)]


def _through(narrow: DType, array: Array) -> list[Array]:
    if is_float(array.dtype):
        loses = array.dtype.itemsize > narrow.itemsize
    else:
        # No runtime takes integers through a 16-bit float.
        loses = is_integer(array.dtype) and 32 <= value_bits(narrow) <= value_bits(array.dtype)
    if not loses:
        return []
    rounded, largest = cast(array, narrow), cast(ml_dtypes.finfo(narrow).max, narrow)
    saturated = np.where(np.isinf(rounded), np.copysign(largest, rounded), rounded)
    only_finite = np.where(np.isinf(array), rounded, saturated)
    ways = [rounded, saturated, only_finite, _flushed(rounded)[0]]
    if array.dtype.kind == "u":
        signed = np.dtype(f"i{array.dtype.itemsize}")
        ways.append(cast(cast(cast(array, signed), narrow), signed))
    return [cast(other, array.dtype) for other in ways]


def _in_32_bits(array: Array) -> list[Array]:
    if array.dtype.name not in ("int64", "uint64", "uint32"):
        return []
    wrapped = (cast(cast(array, BY_NAME[name]), array.dtype) for name in ("int32", "uint32"))
    return [*wrapped, _saturated(array, 2**31 - 1), _saturated(array, 2**32 - 1)]


def _narrowed_to(name: str) -> Cause:
    sentence = f"It is computed in {name}, or its values pass through that type."
    return Cause(name, sentence, partial(_through, BY_NAME[name]), narrow=BY_NAME[name])


_MILDEST_FIRST = (
    Cause("sign of zero", "The sign of zero is lost.", _other_zero, spans_operators=False),
    Cause("NaN payload", "A NaN does not keep its bits.", _other_nan, resembles=_both_nan),
    Cause("subnormals", "Subnormal numbers become zero.", _flushed),
    Cause("32-bit integers", "Integers are cut to 32 bits.", _in_32_bits, resembles=_cut_short),
    *map(_narrowed_to, ("float64", "float32", "float16", "bfloat16")),
)
CAUSES = {cause.name: cause for cause in _MILDEST_FIRST}


@np.errstate(all="ignore")
def causes_in(case: Case, expected: Array, got: Array, wrong: Array, partly: bool = False) -> tuple[str, ...]:
    """Those that account for some wrong elements. Unless `partly`, they have to account for all together."""
    if expected.dtype.kind in "bO":
        return ()
    if expected.dtype.kind == "c":
        expected, got = (np.stack([array.real, array.imag]) for array in (expected, got))
        wrong = wrong & bits_differ(expected, got)
    scale = _scale(case, expected)
    found, left = list[str](), wrong
    for name, cause in CAUSES.items():
        # Tiny and huge values look alike in every narrower type, so the 16-bit ones are the last resort.
        is_last_resort = cause.narrow is not None and cause.narrow.itemsize == 2
        marked = cause.explains(expected, got, scale) & (left if is_last_resort else wrong)
        if marked.any() and not (partly and is_last_resort):
            found, left = [*found, name], left & ~marked
    return () if left.any() and not partly else tuple(found)


def _scale(case: Case, expected: Array) -> float:
    if not operator_of(case).rounds:
        return 0
    data = [array for array in case.inputs[:1] if array is not None and array.dtype == expected.dtype]
    sizes = np.concatenate([abs(cast(array, _WIDE)).ravel() for array in (expected, *data)])
    return float(sizes[np.isfinite(sizes)].max(initial=0))


def _with_data(case: Case, change: Callable[[Array], Array]) -> Case:
    """Changes each real tensor and number of the case that decides no shape."""

    def changed(array: Array) -> Array:
        with np.errstate(all="ignore"):
            return array if array.dtype.kind in "bcO" else np.asarray(change(array))

    fixed = operator_of(case).shape_inputs
    inputs = tuple(a if a is None or index in fixed else changed(a) for index, a in enumerate(case.inputs))
    tensors = {name: changed(v) for name, v in case.attributes.items() if isinstance(v, np.ndarray)}
    numbers = {
        n: float(changed(cast(v, BY_NAME["float32"]))) for n, v in case.attributes.items() if type(v) is float
    }
    return replace(case, inputs=inputs, attributes=case.attributes | tensors | numbers)


def with_narrowed_inputs(case: Case) -> Iterator[tuple[str, Case]]:
    """The cases that a target would really compute if it lost something of its inputs."""

    def outcome(cause: Cause, way: int, array: Array) -> Array:
        lost = [*cause.outcomes(array)[way:], array][0]
        # Nearly any output is allowed for an infinite input, so it would prove nothing.
        return np.where(np.isinf(lost), array, lost)

    for index, array in enumerate(case.inputs):
        if array is not None and array.dtype.name in ("uint32", "uint64") and (array >= 2**31).any():
            yield "32-bit integers", case.with_input(index, cast(array, BY_NAME["int32"]))
    tried = {case.id}
    for name, way in product(("32-bit integers", "float64", "float32"), range(4)):
        if (other := _with_data(case, partial(outcome, CAUSES[name], way))).id not in tried:
            tried.add(other.id)
            yield name, other


def with_safe_values(case: Case, causes: tuple[str, ...]) -> Case:
    """With small whole numbers in place of the values that the causes could change."""

    def safe(array: Array) -> Array:
        touched = np.any([CAUSES[name].touches(array) for name in causes], axis=0)
        wide = cast(array, _WIDE)
        # Wrapping to unsigned changes these too, but a fault is far likelier to need their sign.
        touched &= ~np.isin(wide, np.arange(-128, 0))
        # Equal elements would hide a fault that takes one for the other.
        unused = np.setdiff1d(np.arange(1, 7), wide)
        return np.where(touched, cast(np.resize([*unused, 1, 2][:2], array.shape), array.dtype), array)

    return _with_data(case, safe)
