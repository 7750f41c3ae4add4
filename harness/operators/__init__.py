"""One record for each operator. A new operator is registered here."""

from . import constant_of_shape, grid_sample, one_hot, pad, windows
from .record import Operator

OPERATORS: dict[str, Operator] = {
    operator.name: operator
    for operator in (
        constant_of_shape.OPERATOR,
        pad.OPERATOR,
        one_hot.OPERATOR,
        *windows.OPERATORS,
        grid_sample.OPERATOR,
    )
}
