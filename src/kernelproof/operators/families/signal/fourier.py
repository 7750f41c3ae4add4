"""DFT and STFT."""

import numpy as np

from ....core.case import Array, Case
from ....core.predicates import Traits
from ....references.families import REFERENCES
from ...attributes import attribute_of
from ...choices import Choices
from ...defects import with_attribute
from ...model_node import Inputs, KnownInput, ModelNode, dtype_or, fitting_dtype, fitting_shape
from ...record import CaseKind, Operator
from ...tensors import INT64, Shape, cast, counting, int64, numbers
from .signals import signal, with_number

_FRAMES = (16, 20, 64, 100, 400, 512)
"""Lengths that models use, and short ones with the same factors."""
_LONG = 1024


def _number(node: Case | ModelNode, position: int) -> int | None:
    given = node.input(position)
    array = given.constant if isinstance(given, KnownInput) else given
    return None if array is None else int(array.item())


def _axis(node: Case | ModelNode) -> int:
    number = attribute_of(node, "axis") if node.opset < 20 else _number(node, 2)
    return -2 if number is None else int(number)


def _is_to_real(node: Case | ModelNode) -> bool:
    return bool(attribute_of(node, "onesided") and attribute_of(node, "inverse"))


def _dft_length(node: Case | ModelNode, given: int) -> int:
    return _number(node, 1) or (2 * (given - 1) if _is_to_real(node) else given)


def _dft_data(choices: Choices, node: Case | ModelNode, like: Array, axis: int, length: int) -> Array:
    x = signal(choices, like.dtype, like.shape, axis, length)
    if _is_to_real(node) and not choices.rarely(6):
        # In the spectrum of a real signal, the bins that are their own mirror images are real.
        imaginary = np.moveaxis(x, axis, 0)[..., 1:]
        imaginary[:1] = imaginary[length // 2 : (length + 2 - length % 2 * 2) // 2] = 0
    return x


def _dft(choices: Choices, kind: CaseKind) -> Case:
    inverse, onesided = choices.one_in(2), choices.one_in(3)
    rank = max(choices.rank(2, 5), 2)
    shape = list(
        choices.bulky_shape(rank - 1) if choices.rarely(60) else choices.shape(rank - 1, choices.room(False))
    )
    axis = rank - 2 if choices.one_in(2) else choices.between(0, rank - 2)
    shape[axis] = max(
        shape[axis] + (2 if choices.one_in(2) and shape[axis] < 4 else 0), 1 + (inverse and onesided)
    )
    parts = 1 + (inverse if onesided else choices.one_in(2))
    flags = {"inverse": int(inverse), "onesided": int(onesided)}
    like = np.empty((*shape, parts), kind.dtype)
    case = kind.case(like).with_attributes(
        **{name: on for name, on in flags.items() if on or choices.one_in(4)}
    )
    if choices.one_in(2):
        usual = _dft_length(case, shape[axis])
        length = choices.pick(
            [usual, usual + 1, choices.between(1, usual), choices.between(usual, 2 * usual + 9)]
        )
        case = case.with_input(1, np.array(length, kind.input_dtype(1)))
    if axis != _axis(case) % rank or choices.one_in(2):
        number = choices.spelled(axis, rank)
        case = case.with_attributes(axis=number) if kind.version < 20 else case.with_input(2, int64(number))
    return case.with_input(0, _dft_data(choices, case, like, axis, _dft_length(case, shape[axis])))


def _signal_shape(
    choices: Choices, known: tuple[int | None, ...], parts: int, axis: int, least: int
) -> Shape:
    """As the model has it. An open last axis gets `parts`, and an open `axis` at least `least`."""
    *lengths, last = known
    shape = [*fitting_shape(choices, KnownInput(shape=tuple(lengths)), 0, choices.room(False)), last or parts]
    if known[axis] is None:
        shape[axis] += least
    return tuple(shape)


def _dft_inputs(choices: Choices, node: ModelNode) -> Inputs:
    axis, onesided = _axis(node), attribute_of(node, "onesided")
    parts = 1 + (attribute_of(node, "inverse") if onesided else choices.one_in(2))
    known = (node.input(0) or KnownInput()).shape or (None,) * max(3, axis + 2, -axis)
    shape = _signal_shape(choices, known, parts, axis, least=2)
    length = _dft_length(node, shape[axis])
    x = _dft_data(choices, node, np.empty(shape, fitting_dtype(node, 0)), axis, length)
    return x, np.array(length, dtype_or(node.input(1), INT64)), int64(axis)


def _length_traits(case: Case, length: int) -> Traits:
    return {
        "onesided": bool(attribute_of(case, "onesided")),
        "odd_length": length % 2 == 1,
        "not_a_power_of_two": length.bit_count() != 1,
        "one_point": length == 1,
        "long_transform": length > _LONG,
    }


def _dft_traits(case: Case) -> Traits:
    x, axis = case.given(0), _axis(case)
    length = _dft_length(case, x.shape[axis])
    used = length // 2 + 1 if _is_to_real(case) else length
    return _length_traits(case, length) | {
        "complex_input": x.shape[-1] == 2,
        "inverse": bool(attribute_of(case, "inverse")),
        "pads": used > x.shape[axis],
        "crops": used < x.shape[axis],
        "outer_axis": axis % x.ndim < x.ndim - 2,
        "default_axis": "axis" not in case.attributes and case.input(2) is None,
    }


def _bad_axis(choices: Choices, case: Case) -> Case:
    rank = case.given(0).ndim
    number = choices.pick([-1, rank - 1, rank, -rank - 1])
    return case.with_attributes(axis=number) if case.opset < 20 else case.with_input(2, int64(number))


def _with_parts(case: Case, parts: int) -> Case:
    x = case.given(0)
    return case.with_input(0, counting(x.dtype, (*x.shape[: 2 if case.op == "STFT" else -1], parts)))


def _window(choices: Choices, like: Array) -> Array:
    """Not symmetric, so that one applied backward shows."""
    if choices.one_in(2):
        return numbers(choices, like.dtype, like.shape, extremes=False)
    return cast(choices.rng().random(like.shape), like.dtype)


def _stft(choices: Choices, kind: CaseKind) -> Case:
    room = 40_000 if (is_bulky := choices.rarely(50)) else choices.room(False)
    length = choices.pick(_FRAMES) if choices.rarely(6) else choices.length(room) + choices.one_in(2)
    step = choices.pick([choices.between(1, length), choices.between(1, min(length, 4)), length, length + 2])
    batch = 0 if choices.rarely(30) else choices.length(5)
    most = max(2, room // (length * max(batch, 1)))
    has_window, has_length = choices.pick([(True, True), (True, False), (False, True)] * 3 + [(False, False)])
    frames = most if is_bulky else choices.length(most)
    total = length + (frames - 1) * step + choices.between(0, step - 1)
    onesided = not choices.one_in(2)
    parts = () if choices.rarely(12) else (1 if onesided else choices.pick([1, 2]),)
    case = kind.case(
        signal(choices, kind.dtype, (batch, total, *parts), 1, length if has_window or has_length else total),
        np.array(step, kind.input_dtype(1)),
        _window(choices, np.empty(length, kind.dtype)) if has_window else None,
        np.array(length, kind.input_dtype(1)) if has_length else None,
    )
    return case if onesided and choices.one_in(2) else case.with_attributes(onesided=int(onesided))


def _stft_inputs(choices: Choices, node: ModelNode) -> Inputs:
    dtype, window = fitting_dtype(node, 0), node.input(2)
    fixed = _number(node, 3) or (window.shape[0] if window and window.shape else None)
    parts = 1 if attribute_of(node, "onesided") else choices.pick([1, 2])
    known = (node.input(0) or KnownInput()).shape or (None,) * 3
    lengths = (*known, 1) if len(known) == 2 else known
    shape = _signal_shape(choices, lengths, parts, axis=1, least=fixed or 2)[: len(known)]
    length = fixed or (choices.length(min(shape[1], 512)) if window or node.input(3) else shape[1])
    step = choices.between(max(1, length // 4), max(1, length))
    step_input, length_input = (np.array(n, fitting_dtype(node, 1)) for n in (step, length))
    x = signal(choices, dtype, shape, 1, length)
    return x, step_input, _window(choices, np.empty(length, dtype)), length_input


def _stft_traits(case: Case) -> Traits:
    window = case.input(2)
    length = _number(case, 3) or (case.given(0).shape[1] if window is None else window.size)
    return _length_traits(case, length) | {
        "complex_input": case.given(0).shape[2:] == (2,),
        "rank_2_signal": case.given(0).ndim == 2,
        "no_window": window is None,
        "no_frame_length": case.input(3) is None,
        "batched": len(case.given(0)) > 1,
    }


def _long_frame(choices: Choices, case: Case) -> Case:
    step = case.given(1)
    return case.with_input(2, None).with_input(3, np.array(case.given(0).shape[1] + 2 * step, step.dtype))


def _misfit_window(choices: Choices, case: Case) -> Case | None:
    length = _number(case, 3)
    return case.with_input(2, counting(case.given(0).dtype, (length + 1,))) if length else None


_SHARED_DEFECTS = {
    "flag other than 0 or 1": with_attribute("onesided", 2, -1),
    "neither real nor complex": lambda _, case: _with_parts(case, 3),
}
DFT = Operator(
    REFERENCES["DFT"],
    valid=_dft,
    inputs_for=_dft_inputs,
    traits=_dft_traits,
    shape_inputs=(1, 2),
    rounds=True,
    defects={
        **_SHARED_DEFECTS,
        "axis out of range": _bad_axis,
        "negative length": with_number(1, -1, -8),
        "length of several elements": with_number(1, [4, 4]),
        "one-sided of the wrong kind": lambda _, case: _with_parts(
            case, 2 - attribute_of(case, "inverse")
        ).with_attributes(onesided=1),
    },
)
STFT = Operator(
    REFERENCES["STFT"],
    valid=_stft,
    inputs_for=_stft_inputs,
    traits=_stft_traits,
    shape_inputs=(1, 3),
    rounds=True,
    defects={
        **_SHARED_DEFECTS,
        "step that is not positive": with_number(1, -1, 0),
        "frame longer than the signal": _long_frame,
        "window of another length": _misfit_window,
        "one-sided of the wrong kind": lambda _, case: _with_parts(case, 2).with_attributes(onesided=1),
    },
)
