"""Transpose, DepthToSpace, SpaceToDepth and ReverseSequence."""

from dataclasses import replace
from functools import partial

import numpy as np

from ....core.case import Array, Case
from ....core.predicates import Traits
from ...attributes import attribute_of, with_some
from ...choices import Choices
from ...defects import with_attribute
from ...model_node import Inputs, ModelNode
from ...record import CaseKind, Defect, Operator
from ...tensors import counting
from .moving import (
    data_lengths,
    data_of_rank,
    drawn_shape,
    fitting_data,
    known_count,
    listed,
    moving,
    with_data,
    with_shape,
)


def _transpose(choices: Choices, kind: CaseKind) -> Case:
    shape = list(drawn_shape(choices))
    if choices.rarely(6):
        # Two axes that both pass a tile of 16 or 32, where a kernel goes through shared memory.
        sides = [choices.pick([16, 17, 31, 32, 33, 40, 64, 65]) for _ in range(2)]
        shape = choices.shuffled([*sides, *choices.shape(choices.between(0, 2), 6)])
    case = with_data(choices, kind, shape)
    if not shape or choices.one_in(5):
        return case
    return case.with_attributes(perm=choices.shuffled(range(len(shape))[::-1]))


def _transpose_inputs(choices: Choices, node: ModelNode) -> Inputs:
    perm = listed(node, "perm")
    return (data_of_rank(choices, node, choices.rank(1, 4) if perm is None else len(perm)),)


def _perm(case: Case) -> list[int]:
    return listed(case, "perm") or list(range(case.given(0).ndim))[::-1]


def _transpose_traits(case: Case) -> Traits:
    perm = _perm(case)
    return {
        "no_perm": "perm" not in case.attributes,
        "moves_last_axis": bool(perm) and perm[-1] != len(perm) - 1,
        "not_its_own_inverse": perm != np.argsort(perm).tolist(),
    }


def _without_an_axis(case: Case) -> list[Case]:
    data, perm = case.given(0), _perm(case)
    return [
        case.with_input(0, data.take(0, axis)).with_attributes(
            perm=[n - (n > axis) for n in perm if n != axis]
        )
        for axis in range(data.ndim if data.size and data.ndim > 1 else 0)
    ]


def _perm_of_matrix(*options: list[int]) -> Defect:
    return lambda choices, case: case.with_input(0, counting(case.given(0).dtype, (2, 3))).with_attributes(
        perm=choices.pick(options)
    )


def _blocks(powers: tuple[int, ...], choices: Choices, kind: CaseKind) -> Case:
    """Each length is a multiple of the block's side to its power."""
    side = choices.pick([1, 5, 8]) if choices.rarely(6) else choices.weighted((2, 3), (3, 2), (4, 1))
    if choices.rarely(40):
        side, counts = 2, choices.bulky_shape(4)
    else:
        counts = choices.shape(4, max(36, choices.room() // side**2))
    case = with_data(choices, kind, [n * side**power for n, power in zip(counts, powers, strict=True)])
    return with_some(choices, case.with_attributes(blocksize=side), mode=["DCR", "CRD", "CRD"])


def _block_inputs(powers: tuple[int, ...], choices: Choices, node: ModelNode) -> Inputs:
    side = attribute_of(node, "blocksize")
    shape, unknown = data_lengths(choices, node, 4, side**2)
    for axis in unknown:
        shape[axis] *= side ** powers[axis]
    return (fitting_data(choices, node, shape),)


def _block_traits(case: Case) -> Traits:
    side = attribute_of(case, "blocksize")
    return {"crd": attribute_of(case, "mode") == "CRD", "block_of_1": side == 1, "wide_block": side > 2}


def _in_blocks(op: str, powers: tuple[int, ...], *misfits: tuple[int, ...]) -> Operator:
    def with_blocks_of_2(defect: Defect) -> Defect:
        return lambda choices, case: defect(choices, case.with_attributes(blocksize=2))

    return moving(
        op,
        partial(_blocks, powers),
        _block_traits,
        inputs_for=partial(_block_inputs, powers),
        defects={
            "length that the block does not divide": with_blocks_of_2(with_shape(*misfits)),
            "input of the wrong rank": with_blocks_of_2(with_shape((4, 4, 4), (1, 4, 4, 4, 4))),
            "blocksize below 1": with_attribute("blocksize", 0, -1),
            "missing blocksize": lambda _, case: replace(case, attributes={}),
            "unknown mode": with_attribute("mode", "RCD", "crd"),
        },
    )


def _sequence_lengths(choices: Choices, node: Case | ModelNode, shape: list[int]) -> Array:
    count, most = (shape[attribute_of(node, name)] for name in ("batch_axis", "time_axis"))
    lengths: Array = choices.rng().integers(
        0 if choices.rarely(5) else min(1, most), most, count, endpoint=True
    )
    lengths[:: choices.pick([2, 5, 1])] = most
    return lengths


def _reverse_sequence(choices: Choices, kind: CaseKind) -> Case:
    case = with_data(choices, kind, shape := list(drawn_shape(choices, 2)))
    if choices.one_in(2):
        case = case.with_attributes(batch_axis=0, time_axis=1)
    else:
        case = with_some(choices, case, batch_axis=[1], time_axis=[0])
    return case.with_input(1, _sequence_lengths(choices, case, shape))


def _reverse_sequence_inputs(choices: Choices, node: ModelNode) -> Inputs:
    shape, unknown = data_lengths(choices, node, choices.rank(2, 4))
    batch, time = attribute_of(node, "batch_axis"), attribute_of(node, "time_axis")
    if batch in unknown and (count := known_count(node, 1)) is not None:
        shape[batch] = count
    if time in unknown:
        shape[time] = max([shape[time], *(listed(node, "sequence_lens") or [])])
    return fitting_data(choices, node, shape), _sequence_lengths(choices, node, shape)


def _sequence_traits(case: Case) -> Traits:
    return {"batch_first": attribute_of(case, "batch_axis") == 0, "empty_sequence": 0 in case.given(1)}


def _length_out_of_range(choices: Choices, case: Case) -> Case | None:
    lengths, most = case.given(1).copy(), case.given(0).shape[attribute_of(case, "time_axis")]
    lengths[-1:] = choices.pick([most + 1, -1, 2**32])
    return case.with_input(1, lengths) if lengths.size else None


OPERATORS = [
    moving(
        "Transpose",
        _transpose,
        _transpose_traits,
        effort=1.5,
        inputs_for=_transpose_inputs,
        simpler=_without_an_axis,
        defects={
            "axis out of range": _perm_of_matrix([0, 2], [-1, 0], [2**32 + 1, 0]),
            "repeated axis": _perm_of_matrix([0, 0], [1, 1]),
            "perm of another length": _perm_of_matrix([0], [1, 0, 2]),
        },
    ),
    _in_blocks("DepthToSpace", (0, 2, 0, 0), (1, 6, 2, 2), (1, 2, 2, 2)),
    _in_blocks("SpaceToDepth", (0, 0, 1, 1), (1, 1, 3, 4), (1, 2, 4, 3)),
    moving(
        "ReverseSequence",
        _reverse_sequence,
        _sequence_traits,
        inputs_for=_reverse_sequence_inputs,
        defects={
            "length out of range": _length_out_of_range,
            "more lengths than sequences": lambda _, case: case.with_input(1, np.append(case.given(1), 0)),
            "one axis for batch and time": lambda _, case: case.with_attributes(batch_axis=0, time_axis=0),
            "axis out of range": with_attribute("time_axis", 2, -1),
            "input of rank 1": with_shape((3,)),
        },
    ),
]
