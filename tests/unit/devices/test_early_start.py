"""On a GPU, a kernel that may start early and does not wait reads what the one before it has yet to write."""

import numpy as np
import pytest
from host_launching import program_of

from kernelproof.devices.host import HostDevice, KernelFault
from kernelproof.devices.plan import OUTPUT, BoundPlan, KernelLaunch, LaunchPlan, TensorSpec

PROGRAM = program_of("""
extern "C" __global__ void count(int* out, int waiting_block) {
  if (blockIdx.x == waiting_block) cudaGridDependencySynchronize();
  cudaTriggerProgrammaticLaunchCompletion();
  atomicAdd(out, 1);
}
""")
NO_BLOCK = -1


def run(device, *launches):
    out = device.upload(np.zeros(1, np.int32))
    steps = [
        KernelLaunch(PROGRAM, "count", (3, 1, 1), (1, 1, 1), (OUTPUT, block), waits_itself=early)
        for block, early in launches
    ]
    BoundPlan(LaunchPlan([TensorSpec(out.shape, out.dtype)], steps), device, 0).run([out.pointer])
    return out


@pytest.mark.parametrize("launches", [[(0, True)], [(2, True)], [(0, True), (NO_BLOCK, False)]])
def test_one_block_that_waits_is_enough_and_an_ordinary_launch_needs_none(launches):
    device = HostDevice()
    assert device.download(run(device, *launches)) == 3 * len(launches)


@pytest.mark.parametrize("earlier", [[], [(0, True)]])
def test_an_early_launch_that_never_waits_is_a_fault(earlier):
    with pytest.raises(KernelFault, match="no thread waits") as fault:
        run(HostDevice(), *earlier, (NO_BLOCK, True))
    assert fault.value.symptom == "missing wait"
