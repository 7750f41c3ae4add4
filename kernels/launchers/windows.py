"""HannWindow, HammingWindow and BlackmanWindow. The kernel is in `cuda/window.cu`."""

import math
from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np
from onnx import TensorProto

from kernelproof.devices.plan import OUTPUT, KernelLaunch
from kernelproof.devices.tensor import BITS

from ..launch import (
    I32,
    I64,
    IndexType,
    block_threads,
    count_tiles,
    index_type,
    launch_over,
    program,
    struct,
)
from ..schema import InputSpecs, Node
from .base import Launcher, Shape, ValidCall, Values, contents

_VECTORS = 4
_SINGLE = {TensorProto.FLOAT: "f32", TensorProto.FLOAT16: "f16", TensorProto.BFLOAT16: "bf16"}
_FLOATS = _SINGLE | {TensorProto.DOUBLE: "f64"}
_INTEGERS = {
    TensorProto.DataType.Value(f"{name}{bits}"): f"{letter}{bits}"
    for name, letter in (("INT", "i"), ("UINT", "u"))
    for bits in (8, 16, 32, 64)
}
_TYPE_NAMES: dict[Any, str] = {**_FLOATS, **_INTEGERS}


def _entry(dtype: int, index: IndexType) -> str:
    return f"window<{_TYPE_NAMES[dtype]}, {'f32' if dtype in _SINGLE else 'f64'}, {index.name}, {_VECTORS}>"


_FLOAT_PROGRAM = program("window.cu", [_entry(dtype, index) for dtype in _FLOATS for index in (I32, I64)])
_INTEGER_PROGRAM = program("window.cu", [_entry(dtype, I64) for dtype in _INTEGERS])


class _Window(Launcher):
    versions: ClassVar[tuple[int, ...]] = (17,)
    programs = (_FLOAT_PROGRAM, _INTEGER_PROGRAM)
    representative_entries = (
        _entry(TensorProto.FLOAT, I32),
        _entry(TensorProto.FLOAT16, I32),
        _entry(TensorProto.BFLOAT16, I64),
        _entry(TensorProto.DOUBLE, I32),
        _entry(TensorProto.INT16, I64),
    )
    shape_inputs = (0,)

    def __init__(self, node: Node) -> None:
        super().__init__(node)
        self._periodic = node.flag("periodic")
        self._dtype: int = node.attributes["output_datatype"]
        node.check_output_dtype("output_datatype", self._dtype)

    @abstractmethod
    def polynomial(self) -> tuple[float, float, float]:
        """The window as a polynomial in the Hann window h = (1 - cos t) / 2, constant term first."""

    def check(self, operands: InputSpecs) -> None:
        self.expect_shape(operands, 0, ())

    def output(self, operands: InputSpecs, values: Values) -> tuple[Shape, int]:
        size = contents(values, 0)
        if size < 0:
            raise self.node.invalid(f"size must be 0 or more, not {size}")
        return (size,), self._dtype

    def launches(self, call: ValidCall) -> list[KernelLaunch]:
        shape, tuning = call.shape, call.tuning
        (size,) = shape
        period = size if self._periodic else size - 1
        real = np.float32 if self._dtype in _SINGLE else np.float64
        # A symmetric window of one point has the angle 0 / 0.
        terms = [_reciprocal(period, real), *self.polynomial()] if period else [math.nan] * 4
        index = index_type(2 * size, tuning) if self._dtype in _FLOATS else I64
        threads = block_threads(tuning)
        tiles = count_tiles(size, BITS[self._dtype] // 8, threads * _VECTORS)
        with np.errstate(over="ignore"):
            parameters: tuple[Any, ...] = (*map(index.scalar, (tiles, size, period)), struct(terms, real))
        source = _FLOAT_PROGRAM if self._dtype in _FLOATS else _INTEGER_PROGRAM
        entry = _entry(self._dtype, index)
        return [launch_over(tiles, tuning, source, entry, (threads, 1, 1), (OUTPUT, *parameters))]


def _reciprocal(period: int, real: type[np.floating[Any]]) -> float:
    """1 / period, raised where it must be for the window's ends to be exact."""
    scale = real(1 / period)
    while scale * real(period) < 1:
        scale = np.nextafter(scale, real(2))
    return float(scale)


class HannWindow(_Window):
    def polynomial(self) -> tuple[float, float, float]:
        return 0, 1, 0


class HammingWindow(_Window):
    versions = (17, 29)

    def polynomial(self) -> tuple[float, float, float]:
        if self.node.version == 17:
            return 4 / 46, 42 / 46, 0
        # The schema rounds its defaults to float32. As decimals they keep the peak at exactly 1.
        alpha, beta = self.node.given.get("alpha", 0.54), self.node.given.get("beta", 0.46)
        return alpha - beta, 2 * beta, 0


class BlackmanWindow(_Window):
    def polynomial(self) -> tuple[float, float, float]:
        return 0, 0.36, 0.64
