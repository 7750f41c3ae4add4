"""OpenVINO's CPU plugin, computing in float32, as a `python:` target.

pip install openvino
kernelproof check --target python:examples.openvino_cpu:run
"""

import os

os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"  # The import reports itself otherwise.

import numpy as np
import openvino
from onnx import ModelProto, helper

CORE = openvino.Core()
CONFIG = {"INFERENCE_PRECISION_HINT": "f32"}


def run(model: ModelProto, inputs: dict[str, np.ndarray]) -> list[np.ndarray]:
    graph = model.graph
    dtypes = [
        helper.tensor_dtype_to_np_dtype(v.type.tensor_type.elem_type) for v in (*graph.input, *graph.output)
    ]
    if not all(dtype.kind in "biuf" and dtype.isbuiltin == 1 for dtype in dtypes):
        raise NotImplementedError("this adapter passes only NumPy's own real types")
    try:
        compiled = CORE.compile_model(CORE.read_model(model.SerializeToString()), "CPU", CONFIG)
        # OpenVINO drops the inputs that it does not use.
        outputs = compiled({port: inputs[port.any_name] for port in compiled.inputs}, share_inputs=False)
    except RuntimeError as error:
        # This is how OpenVINO says no. Any other exception stays a failure.
        raise ValueError(str(error)) from error
    return list(outputs.values())
