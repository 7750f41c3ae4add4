"""What the proofs of the elementwise families share."""

import numpy as np

from proofs import Kernel, in_float32


def kernel(op, name, formula, kinds="fV"):
    """`formula` takes the loaded inputs and the attributes. It declines other `kinds` of the first input."""

    def compute(node):
        if node.array(0).dtype.kind not in kinds:
            return None
        inputs = [None if one is None else in_float32(node.array(n)) for n, one in enumerate(node.inputs)]
        attributes = {name: node.attribute(name) for name in node.signature.attribute_types}
        return np.asarray(formula(*inputs, **attributes)).astype(node.output_dtype())

    return Kernel(op, name, compute)
