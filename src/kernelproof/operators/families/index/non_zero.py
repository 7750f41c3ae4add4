"""NonZero."""

from ....core.case import Case
from ....core.dtypes import STRING
from ....core.predicates import Traits
from ....references.families import REFERENCES
from ...choices import Choices
from ...record import CaseKind, Operator
from ...tensors import any_bits, cast, has_nan, has_negative_zero


def _valid(choices: Choices, kind: CaseKind) -> Case:
    x, rng = any_bits(choices, kind.dtype, choices.usual_shape()), choices.rng()
    zeros = 0.4 if choices.plain else choices.pick([0.5, 0, 0.1, 0.9, 0.99, 1])
    zero = "" if kind.dtype == STRING else cast(choices.pick([0.0, -0.0]), kind.dtype)
    x[rng.random(x.shape) < zeros] = zero
    return kind.case(x)


def _traits(case: Case) -> Traits:
    x = case.given(0)
    return {"scalar": not x.ndim, "nan_data": has_nan(x), "negative_zero": has_negative_zero(x)}


NON_ZERO = Operator(REFERENCES["NonZero"], valid=_valid, traits=_traits, shape_from_data=True)
