"""One record for each operator. A new operator is registered here."""

from .families.index import one_hot
from .families.layout import constant_of_shape, pad
from .families.sample import grid_sample
from .families.signal import windows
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
