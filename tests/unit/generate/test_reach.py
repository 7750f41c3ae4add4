"""Small cases reach the code that large inputs run."""

import re
from collections import defaultdict
from dataclasses import replace

import pytest
from generated import trials

from kernelproof import backend, kernels
from kernelproof.devices.host import HostDevice
from kernelproof.generate.layouts import arranged
from kernelproof.judge.solved import SolvedTrial
from kernelproof.run.settings import BUILTIN
from kernelproof.run.used_files import usage_of

# Operators that share their programs reach them together.
SHARING = defaultdict(list)
for name in backend.OPERATORS:
    SHARING[tuple(kernels.programs(name))].append(name)


def arguments(entries):
    """Each template with each value of each of its parameters, the index type among them."""
    split = [re.split(r"[<>, ]+", entry) for entry in entries]
    return {(name, place, value) for name, *values in split for place, value in enumerate(values)}


class Recorder(HostDevice):
    """Notes what would be launched."""

    def launch(self, function, grid, block, args, shared_bytes=0):
        self.entries.add(function.entry)


@pytest.mark.parametrize("family", SHARING.values(), ids=lambda family: family[0])
def test_ci_launches_every_template_with_every_argument(family):
    device = Recorder()
    device.entries = set()
    claims = {op: usage.claims for op, usage in usage_of(BUILTIN, family).items()}
    for trial in (trial for op in family for trial in trials(op)):
        if not SolvedTrial(trial).beyond_our_kernels:
            case = arranged(trial.case, claims[trial.case.op], percent=40)
            placement = case.placement
            tuning = kernels.Tuning(placement.max_blocks, placement.wide_indices, placement.path)
            inputs = [None if array is None else device.upload(array) for array in case.inputs]
            for position, strides in case.strides.items():
                inputs[position] = replace(inputs[position], strides=strides)
            kernels.create(case.node(), case.opset, device=device, tuning=tuning).execute(inputs)
    # An operator may also launch another's kernels, which that one's cases reach.
    programs = kernels.programs(family[0])
    own = {entry for program in programs if program.label == programs[0].label for entry in program.entries}
    assert arguments(device.entries & own) == arguments(own)
