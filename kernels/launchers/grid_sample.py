"""GridSample's rules. `grid_sample_launch.py` maps a valid call onto the kernels."""

from onnx import TensorProto

from kernelproof.devices.plan import KernelLaunch

from ..schema import InputSpecs, Node, dtype_name
from . import grid_sample_launch, grid_sample_variants, pad_launch
from .base import Launcher, Shape, ValidCall, Values, describe_shape, known, may_equal, shape_of
from .grid_sample_shapes import PADDINGS, Sampling

_TAPS = {"nearest": 1, "linear": 2, "cubic": 4}
_NOT_NUMBERS = (TensorProto.BOOL, TensorProto.COMPLEX64, TensorProto.COMPLEX128)


class GridSample(Launcher):
    versions = (16, 20, 22)
    programs = (*grid_sample_variants.PROGRAMS, *pad_launch.PROGRAM_OF.values())
    representative_entries = grid_sample_variants.REPRESENTATIVE_ENTRIES
    data_inputs = strided_inputs = (0, 1)

    def __init__(self, node: Node) -> None:
        super().__init__(node)
        modes = ("bilinear", "nearest", "bicubic") if node.version == 16 else ("linear", "nearest", "cubic")
        self._taps = _TAPS[node.choice("mode", modes).removeprefix("bi")]
        self._padding = node.choice("padding_mode", PADDINGS)
        self._align_corners = node.flag("align_corners")

    def check(self, operands: InputSpecs) -> None:
        image, grid = map(shape_of, operands)
        for name, shape in (("X", image), ("grid", grid)):
            if shape is not None and (len(shape) != 4 if self.node.version == 16 else len(shape) < 3):
                expected = "4 at this opset" if self.node.version == 16 else "3 or more"
                raise self.node.invalid(f"{name} must have rank {expected}, not {len(shape)}")
        if image is not None and 0 in image[2:]:
            raise self.node.invalid(f"X must have no empty spatial axis, not shape {describe_shape(image)}")
        if grid is not None:
            spatial = len(image or grid) - 2
            pattern = (image[0] if image else None, *[None] * spatial, spatial)
            if not may_equal(grid, pattern):
                expected, got = describe_shape(pattern), describe_shape(grid)
                raise self.node.invalid(f"grid must have shape {expected} to match X, not {got}")

    def unsupported(self, operands: InputSpecs) -> str | None:
        image = operands[0]
        if image and image.dtype in _NOT_NUMBERS:
            return f"X must be of a real number type, not {dtype_name(image.dtype)}"
        spatial = len(shape_of(image) or shape_of(operands[1]) or ()) - 2
        return f"X may have 3 spatial axes at most, not {spatial}" if spatial > 3 else None

    def output(self, operands: InputSpecs, values: Values) -> tuple[Shape, int]:
        (image, dtype), (grid, _) = map(known, operands)
        return (*image[:2], *grid[1:-1]), dtype

    def launches(self, call: ValidCall) -> list[KernelLaunch]:
        (image, dtype), (_, grid_dtype) = map(known, call.operands)
        layouts = (image, call.strides_of(0), call.strides_of(1), call.shape, call.channels_last)
        sampling = Sampling(*layouts, dtype, grid_dtype, self._taps, self._padding, self._align_corners)
        return grid_sample_launch.plan(sampling, call)
