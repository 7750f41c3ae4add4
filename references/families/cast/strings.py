"""Numbers as text."""

from __future__ import annotations

import re
from decimal import Decimal

import numpy as np

from kernelproof.core.dtypes import STRING, is_integer

from ...arrays import Array, DType
from ...errors import Undefined
from ...expectation import Expectation
from ...precision import FLOAT64
from .formats import E8M0, integer_range, real_values, rounded

_INTEGER = re.compile(r"[+-]?[0-9]{1,30}")
_PLAIN = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)|[+-]?inf|nan", re.IGNORECASE)
_SCIENTIFIC = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)e[+-]?[0-9]{1,4}", re.IGNORECASE)
_SIX_DIGITS = 5e-6


def check_literals(texts: Array, target: DType) -> None:
    """A target may do anything with other text, even stop."""
    for text in set(texts.flat):
        if is_integer(target):
            least, most = integer_range(target)
            is_defined = bool(_INTEGER.fullmatch(text)) and least <= int(text) <= most
        else:
            is_defined = _is_number(text, exponents=True)
        if not is_defined:
            raise Undefined(f"ONNX does not define the cast of {text!r:.40} to {target}")


def parsed(texts: Array) -> Array:
    """Close enough to round as the decimals themselves do."""
    return np.array(list(map(_parsed, texts.flat)), FLOAT64.wide).reshape(texts.shape)


def _parsed(text: str) -> Array:
    wide, nearest = FLOAT64.wide.type, float(text)
    if _INTEGER.fullmatch(text) or not np.isfinite(nearest) or Decimal(text) == Decimal(nearest):
        return np.asarray(wide(text if np.isfinite(nearest) else nearest))
    # The nearest float64 may be a tie of a narrower type, so leave it toward the decimal.
    return np.asarray(np.nextafter(wide(nearest), np.inf if Decimal(text) > Decimal(nearest) else -np.inf))


def _is_number(text: object, exponents: bool) -> bool:
    return isinstance(text, str) and bool(
        _PLAIN.fullmatch(text) or (exponents and _SCIENTIFIC.fullmatch(text))
    )


class Spelled(Expectation):
    """Any plain decimal that reads back as the number. `roughly` allows exponents, and six digits."""

    def __init__(self, numbers: Array, roughly: bool) -> None:
        self._source, self._numbers, self._roughly = numbers.dtype, real_values(numbers), roughly
        texts = [_spelled(number) for number in self._numbers.flat]
        super().__init__(np.array(texts, STRING).reshape(numbers.shape))

    def _misses(self, got: Array) -> Array:
        is_number = np.array([_is_number(text, self._roughly) for text in got.flat], bool).reshape(got.shape)
        values, due = parsed(np.where(is_number, got, "0")), self._numbers
        if is_integer(self._source):
            return np.asarray(~is_number | (values != due))
        read_back = rounded(values, np.dtype(np.float32) if self._source == E8M0 else self._source)
        allowed = (read_back == due) | (np.isnan(values) & np.isnan(due))
        if self._roughly:
            allowed |= np.isfinite(due) & (np.abs(values - due) <= _SIX_DIGITS * np.abs(due))
        return np.asarray(~(is_number & allowed))


def _spelled(number: np.floating) -> str:
    special = {"nan": "NaN", "inf": "INF", "-inf": "-INF"}
    text = np.format_float_positional(number, trim="-")
    return special.get(text, text)
