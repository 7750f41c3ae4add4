"""Our kernels behind host code that is wrong in one way each."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from onnx import TensorProto

from kernelproof import backend, kernels
from kernelproof.core.onnx_form import attribute_value
from kernelproof.references.families.sample.grid_sample import pixel_coordinates


class Wrapper:
    def __init__(self, node, opset, **options):
        self.inner = kernels.create(node, opset, **options)
        self.device = self.inner.device
        self.attributes = {attribute.name: attribute_value(attribute) for attribute in node.attribute}
        self.capture_support = self.inner.capture_support
        self.kept = None

    def execute(self, inputs, out=None):
        if self.device.is_capturing():
            return self.inner.execute(self.captured(list(inputs), out), out)
        result = self.inner.execute(inputs, out)  # Refusals stay as they should be.
        changed = self.eager(list(inputs))
        return result if changed is None else self.inner.execute(changed, result)

    def eager(self, inputs):
        """Other inputs to run with, or None."""

    def captured(self, inputs, out):
        return inputs

    def read(self, given):
        return given if isinstance(given, np.ndarray) else self.device.download(given)


class BakedValue(Wrapper):
    def eager(self, inputs):
        self.kept = self.read(inputs[2]) if len(inputs) > 2 and inputs[2] is not None else None

    def captured(self, inputs, out):
        return inputs if self.kept is None else [*inputs[:2], self.kept, *inputs[3:]]


class FreedScratch(Wrapper):
    """Host values go through a buffer that lives only until the next eager call."""

    def eager(self, inputs):
        self.kept = self.device.upload(inputs[2]) if isinstance(inputs[2], np.ndarray) else None

    def captured(self, inputs, out):
        return [*inputs[:2], self.kept] if self.kept and isinstance(inputs[2], np.ndarray) else inputs


class SkippedSignatureCheck(Wrapper):
    def eager(self, inputs):
        self.kept = True

    def captured(self, inputs, out):
        return [np.array(out.shape, np.int64)] if self.kept and out is not None else inputs


class RefusalAfterWrite(Wrapper):
    def execute(self, inputs, out=None):
        try:
            return self.inner.execute(inputs, out)
        except kernels.InvalidInput:
            if out is not None and out.nbytes and not self.device.is_capturing():
                self.device.write(out.pointer, np.zeros(1, np.uint8))
            raise


class AlwaysPeriodic(Wrapper):
    def __init__(self, node, opset, **options):
        node = type(node).FromString(node.SerializeToString())
        for attribute in node.attribute:
            attribute.i = attribute.i or int(attribute.name == "periodic" and attribute.type == attribute.INT)
        super().__init__(node, opset, **options)


class Int64ThroughFloat(Wrapper):
    def eager(self, inputs):
        if len(inputs) < 3 or inputs[2] is None or self.read(inputs[2]).dtype != np.int64:
            return None
        with np.errstate(invalid="ignore"):
            return [*inputs[:2], self.read(inputs[2]).astype(np.float64).astype(np.int64), *inputs[3:]]


class FirstGridForAll(Wrapper):
    def eager(self, inputs):
        grid = self.read(inputs[1])
        self.kept = self.device.upload(np.repeat(grid[:1], len(grid), axis=0))
        return [inputs[0], self.kept]


class TiesAwayFromZero(Wrapper):
    def eager(self, inputs):
        grid = self.read(inputs[1])
        if self.attributes.get("mode") != "nearest" or grid.dtype != np.float32:
            return None
        with np.errstate(invalid="ignore"):
            pixels = pixel_coordinates(self.attributes, inputs[0].shape, grid)
            nudge = np.where(pixels % 1 == 0.5, np.sign(pixels) / 1024, 0)
        self.kept = self.device.upload((grid + nudge).astype(np.float32))
        return [inputs[0], self.kept]


def half_precision_coordinates(model, inputs):
    """A `python:` target, since for our own kernels nothing is ever merely disputed."""
    grid = inputs.get("input_1")
    if grid is not None and grid.dtype == np.float16 == inputs["input_0"].dtype:
        inputs["input_1"] = (grid + np.float16(1)) - np.float16(1)
    return list(backend.run_model(model, inputs))


class WithoutFloat16(Wrapper):
    def execute(self, inputs, out=None):
        if out is not None and out.dtype == TensorProto.FLOAT16:
            raise kernels.Unsupported("ConstantOfShape: float16 is no longer supported")
        return self.inner.execute(inputs, out)


class Slower(Wrapper):
    """ConstantOfShape that fills 15% of a large output a second time."""

    def execute(self, inputs, out=None):
        result = self.inner.execute(inputs, out)
        if result.size > 1 << 24:
            part = replace(result, shape=(result.size * 15 // 100,))
            self.inner.execute([np.array(part.shape)], part)
        return result


def package(folder, wrapper):
    """A `kernels:DIR` target with one of the wrappers above."""
    (folder / "wrong").mkdir()
    lines = [
        f"import sys; sys.path.append({str(Path(__file__).parent)!r})",
        "from kernelproof.kernels import *",
        f"from planted_faults import {wrapper} as create",
    ]
    (folder / "wrong" / "__init__.py").write_text("\n".join(lines))
    return "kernels:wrong"
