"""Softmax with warp shuffles: kernelproof check --target cuda:examples/softmax"""

import math

from kernelproof.rules import Source, blocks, ctype, rule

DTYPES = ["float16", "bfloat16", "float32", "float64"]
SOURCE = Source("softmax.cu", [f"example::softmax<{ctype(dtype)}>" for dtype in DTYPES], include="include")
WARPS = 4


@rule("Softmax", SOURCE, dtypes=DTYPES)
def softmax(call):
    (x,), (y,) = call.inputs, call.outputs
    length, *after = x.shape[call.attributes["axis"] :]
    inner = math.prod(after)
    if call.version < 13:  # A row then holds all axes from `axis` on.
        length, inner = length * inner, 1
    rows = x.size // length
    entry = f"example::softmax<{x.ctype}>"
    return SOURCE.launch(entry, blocks(rows, WARPS), (32, WARPS), x, y, rows, length, inner)
