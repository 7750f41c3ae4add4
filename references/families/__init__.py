"""The references, by family."""

from ..reference import Reference
from . import (
    activation,
    binary,
    cast,
    index,
    layout,
    linear,
    normalize,
    pool,
    reduce,
    sample,
    sequence,
    signal,
    unary,
)

REFERENCES: dict[str, Reference] = {
    reference.op: reference
    for family in (
        layout,
        index,
        unary,
        binary,
        activation,
        cast,
        reduce,
        normalize,
        linear,
        pool,
        signal,
        sample,
        sequence,
    )
    for reference in family.REFERENCES
}
