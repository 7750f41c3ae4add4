"""The launcher that a pull request adds to kernels/launchers."""

import numpy as np

from kernelproof.devices.plan import OUTPUT, InputAddress, KernelLaunch
from kernelproof.references import KNOWN_VERSIONS

from ..launch import channels_last_order, program
from ..tensor import BITS, storage_bytes
from . import pad_launch
from .base import Launcher, known
from .pad_axes import PaddedView

_PROGRAM = program("identity.cu", ["copy_bytes"])


class Identity(Launcher):
    versions = KNOWN_VERSIONS["Identity"]
    programs = (_PROGRAM, *pad_launch.PROGRAM_OF.values())
    representative_entries = _PROGRAM.entries
    data_inputs = (0,)

    def check(self, operands):
        """Any shape will do."""

    def output(self, operands, values):
        return known(operands[0])

    def launches(self, call):
        shape, dtype = known(call.operands[0])
        if call.channels_last:
            view = PaddedView.of(
                *map(channels_last_order, (shape, call.strides_of(0))), [(0, 0)] * len(shape), "edge"
            )
            return [pad_launch.plan(view, BITS[dtype], None, call, OUTPUT)]
        arguments = OUTPUT, InputAddress(0), np.int64(storage_bytes(shape, dtype))
        return [KernelLaunch(_PROGRAM, "copy_bytes", (2, 1, 1), (32, 1, 1), arguments)]
