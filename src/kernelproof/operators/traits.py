"""Plain facts of a trial, and predicates over them. Faults are told apart, and recorded, by these."""

import math

from .. import references
from ..core import schema
from ..core.case import Call, Case, OutputSpec
from ..core.dtypes import dtype_name
from ..core.predicates import Traits
from ..core.trial import Trial
from . import OPERATORS
from .common import FLOAT32

_ONE_BLOCK = 256


def call_of(case: Case) -> Call:
    """Raises the reference's errors for a case that has no output."""
    return Call(case, OutputSpec(*references.output_spec(case.op, case.opset, case.attributes, case.inputs)))


def any_call(trial: Trial) -> Call:
    """The trial's case, with the output of its valid parent or, failing that, a stand-in."""
    try:
        return Call(trial.case, call_of(trial.parent or trial.case).output)
    except (references.Invalid, references.Undefined):
        return Call(trial.case, OutputSpec((), FLOAT32))


def traits_of(trial: Trial) -> Traits:
    """A rejection has the traits of its valid parent."""
    case = trial.parent or trial.case
    traits: Traits = {"version": schema.version_of(case.op, case.opset)}
    if trial.check == "rejection":
        traits["defect"] = trial.defect
    try:
        output = call_of(case).output
    except (references.Invalid, references.Undefined):
        return traits
    size, placement = math.prod(output.shape), case.placement
    return traits | {
        "dtype": dtype_name(output.dtype),
        **OPERATORS[case.op].traits(case),
        "empty": size == 0,
        "large": size > _ONE_BLOCK,
        "high_rank": len(output.shape) > 6,
        "unaligned": bool(placement.input_offset or placement.out_offset),
        "host_inputs": bool(placement.host_inputs),
        "small_grid": placement.max_blocks is not None,
        "wide_indices": placement.wide_indices,
        "forced_path": placement.path > 0,
    }
