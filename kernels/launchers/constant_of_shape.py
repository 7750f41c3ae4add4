"""ConstantOfShape. The kernel is in `cuda/constant_of_shape.cu`."""

import math

import numpy as np
from onnx import TensorProto, numpy_helper

from kernelproof.devices.plan import OUTPUT, KernelLaunch
from kernelproof.devices.tensor import BITS, to_storage

from ..launch import block_threads, count_tiles, launch_over, program
from ..schema import InputSpecs, Node
from .base import Launcher, Shape, ValidCall, Values, contents

_VECTORS = 2
_ENTRY = f"fill<{_VECTORS}>"
_PROGRAM = program("constant_of_shape.cu", [_ENTRY])


class ConstantOfShape(Launcher):
    versions = (9, 20, 21, 23, 24, 25)
    programs = (_PROGRAM,)
    representative_entries = (_ENTRY,)
    shape_inputs = (0,)
    captures_when_warm = True

    def __init__(self, node: Node) -> None:
        super().__init__(node)
        value = node.attributes.get("value")
        self._dtype: int = TensorProto.FLOAT if value is None else value.data_type
        self._pattern = 0 if value is None else self._repeated(value)

    def _repeated(self, value: TensorProto) -> int:
        """The value's bits, repeated to fill 64."""
        self.node.check_output_dtype("value", value.data_type)
        if any(length != 1 for length in value.dims):
            raise self.node.invalid(f"value must have one element, not shape {list(value.dims)}")
        if value.data_location == TensorProto.EXTERNAL:
            raise self.node.invalid("value must hold its data: load the model's external data first")
        try:
            element = numpy_helper.to_array(value).reshape(1)
        except (ValueError, TypeError, IndexError) as error:
            raise self.node.invalid(f"value must hold the data of one element ({error})") from error
        return int.from_bytes(to_storage(element.repeat(64 // BITS[self._dtype])).tobytes(), "little")

    def check(self, operands: InputSpecs) -> None:
        self.expect_shape(operands, 0, (None,))

    def output(self, operands: InputSpecs, values: Values) -> tuple[Shape, int]:
        shape = contents(values, 0)
        if any(length < 0 for length in shape):
            raise self.node.invalid(f"input must be a shape with no negative length, not {shape}")
        return tuple(shape), self._dtype

    def launches(self, call: ValidCall) -> list[KernelLaunch]:
        shape, tuning = call.shape, call.tuning
        whole_bytes, last_bits = divmod(math.prod(shape) * BITS[self._dtype], 8)
        last_byte = self._pattern % (1 << last_bits) if last_bits else -1
        threads = block_threads(tuning)
        tiles = count_tiles(whole_bytes, 1, threads * _VECTORS)
        parameters = (np.int64(tiles), np.int64(whole_bytes), np.uint64(self._pattern), np.int32(last_byte))
        return [launch_over(tiles, tuning, _PROGRAM, _ENTRY, (threads, 1, 1), (OUTPUT, *parameters))]
