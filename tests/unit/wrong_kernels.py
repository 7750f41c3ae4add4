"""Small deliberately wrong kernels, behind the interface of a kernels package."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
from host_launching import program_of

from kernelproof import kernels
from kernelproof.core.case import Call, Case, OutputSpec, Placement
from kernelproof.targets.guarded import PackageTarget
from kernelproof.targets.kernel_set import KernelSet

COPY = program_of((Path(__file__).parent / "guarded" / "copy.cu").read_text(), "copy.cu")
FAULTS = COPY.text.partition("enum Fault {")[2].partition("}")[0].replace(",", " ").split()


def target_with(device_name, execute=None, **replaced):
    """Our kernels, with `execute(kernel, inputs, out)` round each call and other names replaced."""

    def create(node, opset, **options):
        kernel = kernels.create(node, opset, **options)
        if execute is None:
            return kernel
        wrapper = SimpleNamespace(capture_support=kernel.capture_support)
        wrapper.execute = lambda inputs, out=None: execute(kernel, inputs, out)
        return wrapper

    package = SimpleNamespace(**{**vars(kernels), "create": create, **replaced})
    return PackageTarget(KernelSet(package, device_name))


def copy(device, source, out, fault="none", count=None):
    count = out.size if count is None else count
    args = (np.uint64(out.pointer), np.uint64(source.pointer), np.int32(count), np.int32(FAULTS.index(fault)))
    device.launch(device.function(COPY, "copy"), (2, 1, 1), (64, 1, 1), args)
    return out


def copying(device_name, fault):
    return target_with(device_name, lambda kernel, inputs, out: copy(kernel.device, inputs[0], out, fault))


def identity_call(size=10, first=1, dtype=np.float32, **placement):
    """A Pad that adds nothing, which a copy implements."""
    data = np.arange(first, first + size).astype(dtype)
    case = Case("Pad", 25, {}, (data, np.zeros(2, np.int64)), Placement(**placement))
    return Call(case, (OutputSpec(data.shape, data.dtype),))
