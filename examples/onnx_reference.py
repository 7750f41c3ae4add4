"""ONNX's own evaluator as a `python:` target.

kernelproof check --target python:examples.onnx_reference:run
"""

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto
from onnx.reference import ReferenceEvaluator


def run(model: ModelProto, inputs: dict[str, NDArray[np.generic]]) -> list[NDArray[np.generic]]:
    try:
        outputs = ReferenceEvaluator(model).run(None, inputs)
    except (RuntimeError, TypeError) as error:
        # These are how the evaluator says no. Any other exception stays a failure.
        raise ValueError(str(error)) from error
    return [np.asarray(output) for output in outputs]
