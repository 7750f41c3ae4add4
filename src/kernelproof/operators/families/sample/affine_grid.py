"""AffineGrid."""

from ....core.case import Case
from ....core.predicates import Traits
from ....references.families import REFERENCES
from ...attributes import attribute_of, with_some
from ...choices import Choices
from ...defects import with_attribute
from ...model_node import Inputs, KnownInput, ModelNode, fitting_dtype, fitting_shape
from ...record import CaseKind, Operator
from ...tensors import counting, has_nan, int64, numbers


def _valid(choices: Choices, kind: CaseKind) -> Case:
    rank = choices.pick([2, 3])
    if choices.rarely(25):
        many = choices.one_in(2)
        batch, *lengths = (6000, *choices.shape(rank, 4, 0)) if many else choices.bulky_shape(rank + 1)
    else:
        batch, *lengths = choices.shape(rank + 1, choices.room(cheap=False))
    if not choices.rarely(4):
        lengths = [2 if length == 1 else length for length in lengths]
    theta = numbers(choices, kind.dtype, (batch, rank, rank + 1))
    return with_some(
        choices, kind.case(theta, int64([batch, choices.length(8), *lengths])), align_corners=[0, 1, 1]
    )


def _inputs_for(choices: Choices, node: ModelNode) -> Inputs:
    theta, size = (node.input(position) or KnownInput() for position in range(2))
    batch, rows, _ = theta.shape or (None, None, None)
    (count,) = size.shape or (None,)
    rank = rows or (count or 4) - 2
    if size.constant is not None:
        batch = int(size.constant[0])
    batch, *lengths = fitting_shape(choices, KnownInput(shape=(batch, *[None] * rank)), 0, choices.room())
    return numbers(choices, fitting_dtype(node, 0), (batch, rank, rank + 1)), int64([batch, 3, *lengths])


def _traits(case: Case) -> Traits:
    theta, size = case.given(0), case.given(1)
    return {
        "align_corners": attribute_of(case, "align_corners") == 1,
        "volume": size.size == 5,
        "batched": len(theta) > 1,
        "single_pixel_axis": bool((size[2:] == 1).any()),
        "nan_data": has_nan(theta),
    }


def _with_theta(case: Case, *shape: int) -> Case:
    return case.with_input(0, counting(case.given(0).dtype, shape))


AFFINE_GRID = Operator(
    REFERENCES["AffineGrid"],
    valid=_valid,
    inputs_for=_inputs_for,
    traits=_traits,
    shape_inputs=(1,),
    rounds=True,
    defects={
        "flag other than 0 or 1": with_attribute("align_corners", 2, -1),
        "size of 3 elements": lambda _, case: case.with_input(1, case.given(1)[:3]),
        "negative size": lambda _, case: case.with_input(1, int64([*case.given(1)[:-1], -1])),
        "square theta": lambda _, case: _with_theta(case, len(case.given(0)), *[case.given(0).shape[2]] * 2),
        "theta of another batch": lambda _, case: _with_theta(
            case, len(case.given(0)) + 1, *case.given(0).shape[1:]
        ),
    },
)
