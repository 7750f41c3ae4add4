"""The references, by family."""

from ..reference import Reference
from . import binary, index, layout, reduce, sample, signal

REFERENCES: dict[str, Reference] = {
    reference.op: reference
    for family in (layout, index, binary, reduce, signal, sample)
    for reference in family.REFERENCES
}
