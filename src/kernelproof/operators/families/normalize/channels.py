"""Normalizations of a batch whose second axis holds channels."""

import math
from dataclasses import replace

import numpy as np
from onnx import TensorProto

from ....core.case import Array, Case
from ....core.dtypes import DType
from ....core.predicates import Traits
from ....references.families import REFERENCES
from ....references.families.reduce.axes import Rows
from ...attributes import attribute_of, with_some
from ...choices import Choices
from ...defects import with_attribute
from ...model_node import Inputs, KnownInput, ModelNode, fitting_dtype, fitting_shape
from ...record import CaseKind, Operator
from ...tensors import Shape
from ..reduce.rows import samples
from .settings import PARAMETER_DEFECTS, moment_traits, parameters, with_settings

_VARIANCE = 4
"""Its position among BatchNormalization's inputs."""


def _rows(node: Case | ModelNode, shape: Shape) -> Rows:
    """Of X, reshaped to a batch of groups."""
    channels, rest = math.prod(shape[1:2]), math.prod(shape[2:])
    if node.op == "BatchNormalization":
        return Rows((shape[0], channels, rest), (0, 2))
    groups = attribute_of(node, "num_groups") or channels
    return Rows((shape[0], groups, channels // max(1, groups) * rest), (2,))


def _is_per_group(node: Case | ModelNode) -> bool:
    return node.op == "GroupNormalization" and node.opset < 21


def _filled(choices: Choices, node: Case | ModelNode, shape: Shape, dtypes: list[DType]) -> Inputs:
    length = attribute_of(node, "num_groups") if _is_per_group(node) else math.prod(shape[1:2])
    inputs: list[Array] = [samples(choices, dtypes[0], _rows(node, shape)).reshape(shape)]
    inputs += [parameters(choices, dtype, (length,)) for dtype in dtypes[1:]]
    return (*inputs[:_VARIANCE], *map(np.square, inputs[_VARIANCE:]))


def _case(choices: Choices, kind: CaseKind, case: Case, shape: Shape) -> Case:
    dtypes = [kind.input_dtype(position) for position in range(len(kind.signature.inputs))]
    case = with_settings(choices, case, TensorProto.DOUBLE, TensorProto.FLOAT16, TensorProto.BFLOAT16)
    return replace(case, inputs=_filled(choices, case, shape, dtypes))


def _shape(choices: Choices, least_rank: int) -> Shape:
    if choices.rarely(50):
        return choices.bulky_shape(choices.rank(least_rank, 4))
    return choices.shape(max(least_rank, choices.rank(least_rank, 5)), choices.room(cheap=False))


def _instance(choices: Choices, kind: CaseKind) -> Case:
    return _case(choices, kind, kind.case(), _shape(choices, 3))


def _group(choices: Choices, kind: CaseKind) -> Case:
    batch, groups, *rest = _shape(choices, 2)
    groups, each = max(1, groups), choices.length(max(3, 64 // max(1, batch * groups)) if rest else 64)
    if batch * groups * math.prod(rest) > 3000:
        each = 1
    return _case(choices, kind, kind.case(num_groups=groups), (batch, groups * each, *rest))


def _batch(choices: Choices, kind: CaseKind) -> Case:
    case = with_some(choices, kind.case(outputs=(True,)), training_mode=[0, 1, 1], momentum=[0.5, 0.0, 0.99])
    if attribute_of(case, "training_mode"):
        case = replace(case, outputs=(True,) * 3)
    return _case(choices, kind, case, _shape(choices, 1 if choices.rarely(8) else 2))


def _inputs(choices: Choices, node: ModelNode) -> Inputs:
    x, groups = node.input(0) or KnownInput(), attribute_of(node, "num_groups") or 1
    lengths = list((None,) * 3 if x.shape is None else x.shape)
    if len(lengths) > 1 and lengths[1] is None:
        fixed = [known.shape[0] for known in node.inputs[1:] if known and known.shape and known.shape[0]]
        lengths[1] = fixed[0] if fixed and not _is_per_group(node) else groups * choices.length(8)
    shape = fitting_shape(choices, KnownInput(shape=tuple(lengths)), 3, choices.room())
    return _filled(choices, node, shape, [fitting_dtype(node, n) for n in range(len(node.inputs))])


def _traits(case: Case) -> Traits:
    rows = _rows(case, case.given(0).shape)
    traits = moment_traits(case.given(0).reshape(rows.whole), rows)
    return {name: value for name, value in traits.items() if name != "outer_axis"}


def _without_channels(choices: Choices, case: Case) -> Case:
    return case.with_input(0, np.ones(case.given(1).shape, case.given(0).dtype))


INSTANCE_NORMALIZATION = Operator(
    REFERENCES["InstanceNormalization"],
    valid=_instance,
    inputs_for=_inputs,
    traits=_traits,
    rounds=True,
    repeats=False,
    defects={"input of rank 1": _without_channels, **PARAMETER_DEFECTS},
)
GROUP_NORMALIZATION = replace(
    INSTANCE_NORMALIZATION,
    reference=REFERENCES["GroupNormalization"],
    name="",
    valid=_group,
    traits=lambda case: {"stash_type": attribute_of(case, "stash_type") or 0, **_traits(case)},
    defects={
        "groups that do not divide the channels": lambda _, case: case.with_attributes(
            num_groups=case.given(0).shape[1] + 1
        ),
        "no groups": with_attribute("num_groups", 0, -1),
        **INSTANCE_NORMALIZATION.defects,
    },
)
BATCH_NORMALIZATION = replace(
    INSTANCE_NORMALIZATION,
    reference=REFERENCES["BatchNormalization"],
    name="",
    valid=_batch,
    traits=lambda case: {"training": attribute_of(case, "training_mode") == 1, **_traits(case)},
    defects={
        "statistics without training": lambda _, case: (
            replace(case.with_attributes(training_mode=0), outputs=(True,) * 3) if case.opset >= 14 else None
        ),
        **PARAMETER_DEFECTS,
    },
)
