"""ScatterND with atomics: kernelproof check --target cuda:examples/scatter_nd"""

import math

import numpy as np

from kernelproof.rules import ANY_DTYPE, Decline, Source, blocks, copy, ctype, rule, struct, upload

REDUCTIONS = ["add", "mul", "max", "min"]
REDUCIBLE = ["float16", "bfloat16", "float32", "float64"]
REDUCIBLE += [f"{sign}int{bits}" for sign in ("", "u") for bits in (16, 32, 64)]
BITS = {1: "unsigned char", 2: "unsigned short", 4: "unsigned int", 8: "unsigned long long", 16: "ulonglong2"}
SOURCE = Source(
    "scatter_nd.cu",
    [f"scatter_assign<{bits}>" for bits in BITS.values()]
    + [f"scatter_reduce<{ctype(dtype)}>" for dtype in REDUCIBLE],
)


@rule("ScatterND", SOURCE, dtypes={"data": ANY_DTYPE, "indices": "int64"})
def scatter_nd(call):
    (data, indices, updates), (output,) = call.inputs, call.outputs
    depth, reduction = indices.shape[-1], call.attributes.get("reduction", "none")
    addressing = struct(
        indices=indices,
        lengths=upload(data.shape, "int64"),
        depth=np.int32(depth),
        slice=np.int64(math.prod(data.shape[depth:])),
    )
    arguments = [output, updates, addressing, updates.size]
    if reduction == "none":
        entry = f"scatter_assign<{BITS[data.dtype.itemsize]}>"
    elif reduction not in REDUCTIONS:
        raise Decline(f"the reduction {reduction} is not implemented")
    elif data.dtype.name not in REDUCIBLE:
        raise Decline("a reduction needs real elements of 2, 4 or 8 bytes")
    else:
        entry = f"scatter_reduce<{data.ctype}>"
        arguments.append(REDUCTIONS.index(reduction))
    return [copy(output, data), SOURCE.launch(entry, blocks(updates.size, 256), 256, *arguments)]
