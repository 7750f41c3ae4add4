"""ReduceSum in two passes: kernelproof check --target cuda:examples/reduce_sum"""

import math

import numpy as np

from kernelproof.rules import Decline, Source, blocks, ctype, rule, scratch, struct

MAX_AXES, THREADS, TERMS_PER_THREAD = 8, 256, 16
# What each dtype is added up in. Unsigned sums wrap, where signed ones would be undefined.
SUMS = {
    "float16": "float32",
    "bfloat16": "float32",
    "float32": "float32",
    "float64": "float64",
    "int32": "uint32",
    "uint32": "uint32",
    "int64": "uint64",
    "uint64": "uint64",
}


def entry(name, dtype):
    return f"{name}<{ctype(dtype)}, {ctype(SUMS[dtype])}>"


SOURCE = Source(
    "reduce_sum.cu",
    [entry(name, dtype) for name in ("partial_sums", "final_sums") for dtype in SUMS],
    defines={"MAX_AXES": MAX_AXES, "THREADS": THREADS},
)


def axes_struct(data, axes):
    if len(axes) > MAX_AXES:
        raise Decline(f"more than {MAX_AXES} axes are kept, or reduced")
    lengths, strides = np.zeros((2, MAX_AXES), np.int64)
    for index, axis in enumerate(sorted(axes, reverse=True)):
        lengths[index], strides[index] = data.shape[axis], data.strides[axis]
    return struct(count=np.int32(len(axes)), lengths=lengths, strides=strides)


@rule("ReduceSum", SOURCE, dtypes=list(SUMS))
def reduce_sum(call):
    (data, axes), (result,) = call.inputs, call.outputs
    every = set(range(data.ndim))
    listed = axes.read().tolist() if axes else call.attributes.get("axes", [])
    reduced = {axis % data.ndim for axis in listed}
    if not listed and not call.attributes.get("noop_with_empty_axes"):
        reduced = every
    terms, dtype = math.prod(data.shape[axis] for axis in reduced), data.dtype.name

    parts = min(THREADS, 1 << (terms // TERMS_PER_THREAD).bit_length())
    grid, block = blocks(result.size, THREADS // parts), (parts, THREADS // parts)
    partials = scratch((result.size, parts), SUMS[dtype])
    layout = axes_struct(data, every - reduced), axes_struct(data, reduced)
    return [
        SOURCE.launch(entry("partial_sums", dtype), grid, block, data, partials, *layout, result.size, terms),
        SOURCE.launch(entry("final_sums", dtype), grid, block, partials, result, result.size),
    ]
