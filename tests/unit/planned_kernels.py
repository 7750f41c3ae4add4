"""Launch rules for guarded/planned.cu, on float32. A fault lies in the kernel or in its rule."""

import itertools
import math
from functools import partial
from pathlib import Path

import numpy as np
from host_launching import program_of
from onnx import TensorProto

from kernelproof.devices.plan import OUTPUT, KernelLaunch, LaunchPlan, OutputAddress, Scratch, TensorSpec
from kernelproof.references.arrays import strides
from kernelproof.targets.rules import MeasuredPlan, RuleKernels

PROGRAM = program_of((Path(__file__).parent / "guarded" / "planned.cu").read_text(), "planned.cu")
KERNEL_FAULTS = PROGRAM.text.partition("enum Fault {")[2].partition("}")[0].replace(",", " ").split()
PARTS = 4


def launch(entry, threads, *arguments):
    return KernelLaunch(PROGRAM, entry, (max(1, -(-threads // 64)), 1, 1), (64, 1, 1), arguments)


def code(fault):
    return np.int32(KERNEL_FAULTS.index(fault) if fault in KERNEL_FAULTS else 0)


def table(numbers):
    return np.array([*numbers, 0], np.int64).tobytes()


def floats(shape):
    return TensorSpec(tuple(shape), TensorProto.FLOAT)


def reduce_sum(fault, call):
    data, given = call.required(0), call.optional(1)
    rank, listed = len(data.shape), given.read().tolist() if given else call.attributes.get("axes", [])
    axes = {axis % rank for axis in listed} or set(
        () if call.attributes.get("noop_with_empty_axes") else range(rank)
    )
    keep = call.attributes.get("keepdims", 1) or fault == "always_keeps_axes"
    shape = [1 if axis in axes else n for axis, n in enumerate(data.shape) if keep or axis not in axes]
    steps = list(enumerate(zip(data.shape, strides(data.shape), strict=True)))[::-1]
    kept, reduced = ([step for axis, step in steps if (axis in axes) == side] for side in (False, True))
    outputs, terms = math.prod(shape), math.prod(length for length, _ in reduced)

    partial_sums = Scratch(4 * outputs * PARTS - 4 * (fault == "short_scratch"))
    source = data.read().tobytes() if fault == "data_baked_in" else data
    first = launch(
        "sum_parts",
        outputs * PARTS,
        *(partial_sums, source, table(itertools.chain(*kept)), table(itertools.chain(*reduced))),
        *(np.int32(len(kept)), np.int32(len(reduced)), *map(np.int64, (outputs, terms, PARTS)), code(fault)),
    )
    second = launch("sum_of_parts", outputs, np.int64(outputs), np.int64(PARTS), partial_sums, OUTPUT)
    return LaunchPlan([floats(shape)], [second, first] if fault == "launches_swapped" else [first, second])


def scatter_nd(fault, call):
    data, indices, updates = map(call.required, range(3))
    depth = indices.shape[-1]
    places = indices.read().tobytes() if fault == "indices_baked_in" else indices
    copy = launch("copy_words", data.size, OUTPUT, data, np.int64(data.size))
    add = launch(
        "scatter_add",
        updates.size,
        *(OUTPUT, data, places, updates, table(data.shape), np.int32(depth)),
        *(np.int64(math.prod(data.shape[depth:])), np.int64(updates.size), code(fault)),
    )
    return LaunchPlan([floats(data.shape)], [add] if fault == "no_copy" else [copy, add])


def non_zero(fault, call):
    x = call.required(0)
    listed, rank = Scratch(8 * (x.size + 1)), len(x.shape)

    def then(raw):
        found = int(raw[:8].view(np.int64)[0])
        unravel = launch("unravel", found, OUTPUT, listed, table(x.shape), np.int32(rank))
        return LaunchPlan([TensorSpec((rank, found), TensorProto.INT64)], [unravel])

    arguments = listed, x, np.int64(x.size), code(fault)
    return MeasuredPlan(
        [KernelLaunch(PROGRAM, "list_nonzero", (1, 1, 1), (1, 1, 1), arguments)], listed, then
    )


def split(fault, call):
    whole, given, count = call.required(0), call.optional(1), len(call.outputs)
    axis = call.attributes.get("axis", 0) % len(whole.shape)
    before, (length, *after) = whole.shape[:axis], whole.shape[axis:]
    equal = [-(-length // count)] * (count - 1)
    sizes = given.read().tolist() if given else call.attributes.get("split", [*equal, length - sum(equal)])
    rows, inner, launches = math.prod(before), math.prod(after), []
    for index, (size, start) in enumerate(zip(sizes, np.cumsum([0, *sizes]), strict=False)):
        numbers = map(np.int64, (rows, size * inner, start * inner, length * inner))
        launches.append(
            launch("copy_part", rows * size * inner, OutputAddress(index), whole, *numbers, code(fault))
        )
    return LaunchPlan([floats((*before, size, *after)) for size in sizes], launches)


RULES = {"ReduceSum": reduce_sum, "ScatterND": scatter_nd, "NonZero": non_zero, "Split": split}


def kernels_with(fault, device_name):
    loaders = {op: partial(tuple, (PROGRAM, partial(rule, fault))) for op, rule in RULES.items()}
    return RuleKernels(loaders, device_name)
