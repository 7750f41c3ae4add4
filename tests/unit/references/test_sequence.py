"""Values worked by hand, for the rulings and for what neither ONNX's cases nor onnxruntime exercise."""

import math

import numpy as np
import onnx
import pytest

from kernelproof.references import Invalid, Undefined
from kernelproof.references.families import REFERENCES

LOWEST = np.finfo(np.float32).min
LINEAR_GATES = {"activations": ["Relu"] * 3, "hidden_size": 1}
"""Relu leaves positive numbers as they are."""


def tensor(values, *shape, dtype=np.float32):
    return np.array(values, dtype).reshape(shape)


def solve(op, opset, *inputs, outputs=1, **attributes):
    if opset > onnx.defs.onnx_opset_version():
        pytest.skip("the installed onnx lacks the version")
    return REFERENCES[op].solve(opset, attributes, inputs, [True] * outputs)


def verdict(solution, values, index=0):
    """Of an output that is graded in full: "right", "wrong", or the rulings that dispute it."""
    expectation = solution.expect(index, frozenset())
    got = np.array(values, expectation.value.dtype).reshape(expectation.value.shape)
    assert expectation.graded is None
    if not expectation.wrong(got).any():
        return "right"
    return ", ".join(ruling.name for ruling in solution.defensible(index, got)) or "wrong"


def refusable(solution):
    return [ruling.name for ruling in solution.rulings() if ruling.refusable]


def attend(mask, opset=23, dtype=np.float32, **attributes):
    """One query with equal scores for the values 1 and 3."""
    q, k, v = (tensor(values, 1, 1, -1, 1, dtype=dtype) for values in ([-1], [40, 40], [1, 3]))
    return solve("Attention", opset, q, k, v, mask, **attributes)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_a_key_that_the_mask_hides_leaves_the_row_graded(dtype):
    for hiding in (-np.inf, np.finfo(dtype).min):
        solution = attend(np.array([hiding, 0], dtype), dtype=dtype)
        assert verdict(solution, 3) == "right"
        assert verdict(solution, 2) != "right"


def test_a_row_of_minus_infinity_is_zero_and_one_of_the_lowest_value_is_open():
    assert verdict(attend(np.float32([-np.inf, -np.inf])), 0) == "right"
    assert verdict(attend(np.float32([-np.inf, -np.inf])), np.nan) == "wrong"
    assert not attend(np.float32([LOWEST, LOWEST])).expect(0, frozenset()).graded.any()


def test_a_mask_for_one_key_broadcasts_until_it_can_be_padded():
    assert verdict(attend(np.array([True])), 2) == "right"
    assert verdict(attend(np.array([True]), 24), 1) == "right"
    assert verdict(attend(np.array([True]), 24), 2) == "attention mask for one key"


def test_an_integer_mask_is_added():
    assert verdict(attend(np.int32([0, 1])), (1 + 3 * math.e) / (1 + math.e)) == "right"
    assert verdict(attend(np.int32([0, 1])), 3) == "wrong"
    assert verdict(attend(np.int32([0, 1]), is_causal=1), 3) == "attention mask of another type"


def test_a_present_needs_no_past():
    solution = attend(None, outputs=3)
    assert (verdict(solution, [1, 3], 2), refusable(solution)) == ("right", ["half a cache"])


def test_a_float64_scale_is_exact():
    q, k, v = np.ones((1, 1, 1, 2)), np.ones((1, 1, 1, 2)), np.ones((1, 1, 1, 1))
    solution = solve("Attention", 23, q, k, v, outputs=4)
    assert verdict(solution, math.sqrt(2), 3) == "right"
    assert verdict(solution, np.float32(math.sqrt(2)), 3) == "float32 scale"


def test_a_sequence_ends_at_its_length_in_both_directions():
    x, ones = tensor([1, 1, 2, 2, 4, 4], 3, 2, 1), np.ones((2, 1, 1), np.float32)
    attributes = {"direction": "bidirectional", "activations": ["Relu"] * 2}
    start = np.full((2, 2, 1), 10, np.float32)
    solution = solve("RNN", 14, x, ones, ones, None, np.int32([2, 0]), start, outputs=2, **attributes)
    assert verdict(solution, [[11, 0, 13, 0], [13, 0, 12, 0], [0, 0, 0, 0]]) == "right"
    assert verdict(solution, [[11, 0, 13, 0], [13, 0, 12, 0], [13, 0, 0, 0]]) == "padded steps"
    assert verdict(solution, [13, 10, 13, 10], 1) == "right"
    assert verdict(solution, [13, 0, 13, 0], 1) == "sequence of length 0"


def lstm(gates, cell, **attributes):
    """One step whose gates, in the order i, o, f, c, get these inputs."""
    weights = tensor(gates, 1, 4, 1)
    inputs = tensor(1, 1, 1, 1), weights, 0 * weights, None, None, None, tensor(cell, 1, 1, 1)
    return solve("LSTM", 14, *inputs, **LINEAR_GATES, **attributes, outputs=3)


def test_coupled_gates():
    solution = lstm([0.25, 1, 0.5, 4], 8, input_forget=1)
    assert verdict(solution, 0.75 * 8 + 0.25 * 4, 2) == "right"
    assert verdict(solution, 0.5 * 8 + 0.5 * 4, 2) == "coupled gates"


def test_the_cell_is_clipped_only_on_its_way_out():
    solution = lstm([1, 1, 1, 5], 8, clip=2.0)
    assert (verdict(solution, 2), verdict(solution, 10, 2)) == ("right", "right")
    assert verdict(solution, 10) == "clipped cell"


def test_only_an_activation_with_a_parameter_takes_one():
    x, ones = tensor(-2, 1, 1, 1), np.ones((2, 1, 1), np.float32)
    attributes = {"direction": "bidirectional", "activations": ["Relu", "LeakyRelu"]}
    solution = solve("RNN", 14, x, ones, ones, activation_alpha=[0.25], **attributes)
    assert (verdict(solution, [0, -0.5]), refusable(solution)) == ("right", ["optional activation"])


def test_a_dilated_convolution_keeps_raw_samples():
    x, weight, past = tensor([5], 1, 1, 1), tensor([100, 10, 1], 1, 1, 3), tensor([1, 2, 3, 4], 1, 1, 4)
    solution = solve("CausalConvWithState", 29, x, weight, None, past, outputs=2, dilation=2)
    assert (verdict(solution, 135), verdict(solution, [2, 3, 4, 5], 1)) == ("right", "right")


def test_a_negative_position_is_invalid_only_by_our_ruling():
    x, cache = np.ones((1, 1, 1, 2), np.float32), np.ones((2, 1), np.float32)
    for position, house in ((-1, True), (-3, False), (2, False)):
        with pytest.raises(Invalid) as raised:
            solve("RotaryEmbedding", 23, x, cache, cache, np.int64([[position]]))
        assert raised.value.house == house


def test_work_past_the_limits_has_no_reference():
    long, one = np.zeros((1, 1, 1 << 16, 1), np.float32), np.ones((1, 1, 1), np.float32)
    with pytest.raises(Undefined, match="scores"):
        solve("Attention", 23, long, long, long)
    with pytest.raises(Undefined, match="steps"):
        solve("RNN", 14, long.reshape(-1, 1, 1), one, one)
