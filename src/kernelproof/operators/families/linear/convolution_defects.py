"""Ways to spoil a convolution."""

from dataclasses import replace

from ....core.case import Case
from ...attributes import attribute_of
from ...choices import Choices
from ...defects import mixed_dtypes, with_attribute
from ...record import Defect
from ...sliding import WINDOW_DEFECTS, axes_of
from ...tensors import counting


def _with_longer(position: int, axis: int) -> Defect:
    def spoiled(_: Choices, case: Case) -> Case | None:
        if (array := case.input(position)) is None or not array.ndim:
            return None
        shape = tuple(n + (place == axis) for place, n in enumerate(array.shape))
        return case.with_input(position, counting(array.dtype, shape))

    return spoiled


def _other_kernel_shape(_: Choices, case: Case) -> Case:
    return case.with_attributes(kernel_shape=[length + 1 for length in case.given(1).shape[2:]])


def _too_long_kernel(_: Choices, case: Case) -> Case:
    x, w = case.given(0), case.given(1)
    case = replace(case, attributes={"group": attribute_of(case, "group")})
    return case.with_input(0, counting(x.dtype, (1, x.shape[1], *[1] * (x.ndim - 2)))).with_input(
        1, counting(w.dtype, (*w.shape[:-1], 4))
    )


def _too_much_output_padding(_: Choices, case: Case) -> Case:
    axes = axes_of(case.attributes, case.given(1).shape[2:])
    return case.with_attributes(output_padding=[max(axis.stride, axis.dilation) for axis in axes])


_DEFECTS: dict[str, Defect] = WINDOW_DEFECTS | {
    "channels that do not fit the weights": _with_longer(0, 1),
    "group below 1": with_attribute("group", 0, -1),
    "kernel_shape unlike the weights": _other_kernel_shape,
}
CONV_INTEGER_DEFECTS = _DEFECTS | {"kernel longer than the image": _too_long_kernel}
_WITH_BIAS: dict[str, Defect] = {"bias of the wrong length": _with_longer(2, 0), "mixed dtypes": mixed_dtypes}
CONV_DEFECTS = CONV_INTEGER_DEFECTS | _WITH_BIAS
CONV_TRANSPOSE_DEFECTS = (
    _DEFECTS | _WITH_BIAS | {"output_padding of a whole stride": _too_much_output_padding}
)
