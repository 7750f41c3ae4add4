"""What the normalizations with an epsilon share."""

import numpy as np
from onnx import TensorProto

from ....core.case import Array, Case
from ....core.dtypes import DType
from ....core.predicates import Traits
from ....references.families.reduce.axes import Rows
from ...attributes import with_some
from ...choices import Choices
from ...defects import signature_of
from ...tensors import Shape, cast, require_room
from ..reduce.along_axes import row_traits

_FAR = 8
"""So many standard deviations from 0, a mean costs E[x²] - E[x]² six bits."""


def with_settings(choices: Choices, case: Case, *stash_types: int) -> Case:
    """`stash_types` are those besides the default."""
    case = with_some(choices, case, epsilon=[1e-12, 1e-3, 0.5])
    if "stash_type" in signature_of(case).attribute_types and choices.rarely(6):
        return case.with_attributes(stash_type=choices.pick([TensorProto.FLOAT, *stash_types]))
    return case


def parameters(choices: Choices, dtype: DType, shape: Shape) -> Array:
    """A scale, a bias or a mean. The elements differ, so that taking another's shows."""
    require_room(shape)
    rng = choices.rng()
    values = rng.uniform(0.25, 2, shape) * rng.choice([1, 1, -1], shape)
    return cast(np.where(rng.random(shape) < 0.3, 0, values) if choices.rarely(15) else values, dtype)


def moment_traits(x: Array, rows: Rows) -> Traits:
    matrix, far = rows.matrix(cast(x, np.dtype(np.float64))), False
    if matrix.size:
        with np.errstate(all="ignore"):
            far = bool((np.abs(matrix.mean(1)) > _FAR * matrix.std(1)).any())
    return {"far_from_zero": far, "empty_rows": not rows.length, **row_traits(x, rows)}


def longer_scale(choices: Choices, case: Case) -> Case:
    """Or the bias, or another parameter."""
    position = choices.pick([n for n, array in enumerate(case.inputs) if n and array is not None])
    array = case.given(position)
    return case.with_input(position, np.ones(max(array.size, *case.given(0).shape, 1) + 1, array.dtype))


def shorter_scale(choices: Choices, case: Case) -> Case | None:
    """A kernel that does not check reads past its end."""
    scale = case.given(1)
    return case.with_input(1, scale[..., :-1].copy()) if scale.ndim and scale.shape[-1] > 2 else None


PARAMETER_DEFECTS = {"parameter too long": longer_scale, "scale too short": shorter_scale}
