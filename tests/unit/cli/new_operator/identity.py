"""The launcher that a pull request adds to kernels/launchers."""

import numpy as np

from kernelproof.devices.plan import OUTPUT, InputAddress, KernelLaunch
from kernelproof.references import KNOWN_VERSIONS

from ..launch import program
from ..tensor import storage_bytes
from .base import Launcher, known

_PROGRAM = program("identity.cu", ["copy_bytes"])


class Identity(Launcher):
    versions = KNOWN_VERSIONS["Identity"]
    programs = (_PROGRAM,)
    representative_entries = _PROGRAM.entries
    data_inputs = (0,)

    def check(self, operands):
        """Any shape will do."""

    def output(self, operands, values):
        return known(operands[0])

    def launches(self, call):
        arguments = OUTPUT, InputAddress(0), np.int64(storage_bytes(*known(call.operands[0])))
        return [KernelLaunch(_PROGRAM, "copy_bytes", (2, 1, 1), (32, 1, 1), arguments)]
