"""What merging faults has to know of their operators."""

from ..core.results import Fault, Kinship
from ..operators.defects import is_general
from ..operators.registry import FAMILY_OF, OPERATORS
from ..operators.traits import traits_of


def kinship_of(fault: Fault) -> Kinship:
    """A fault from another process brings it along."""
    if fault.kinship is None:
        operator, family, witness = OPERATORS[fault.op], FAMILY_OF[fault.op], fault.witness
        siblings = (
            op for op in OPERATORS if FAMILY_OF[op] == family and OPERATORS[op].traits is operator.traits
        )
        return Kinship(
            family=family,
            first_sibling=next(siblings),
            has_general_defect=is_general(operator, witness.defect if witness else ""),
            traits=traits_of(witness) if witness else {},
        )
    return fault.kinship
