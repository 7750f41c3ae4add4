import numpy as np
import pytest

from kernelproof.references import Invalid, Undefined, expect
from kernelproof.references.families import REFERENCES

TO_REAL = {"inverse": 1, "onesided": 1}


@pytest.mark.parametrize(
    ("attributes", "x", "length", "due"),
    [
        ({}, [[0], [1]], 4, [[1, 0], [0, -1], [-1, 0], [0, 1]]),
        ({"inverse": 1}, [[1, 2], [3, 0], [9, 9]], 2, [[2, 1], [-1, 1]]),
        (TO_REAL, [[0, 0], [2, 0]], 4, [[1], [0], [-1], [0]]),
        (TO_REAL, [[3, 0], [0, 3**0.5], [9, 9]], 3, [[1], [0], [2]]),
    ],
)
def test_a_length_pads_or_crops(attributes, x, length, due):
    expectation = expect("DFT", 20, attributes, [np.float32(x), np.array(length)])
    np.testing.assert_allclose(expectation.value, due, atol=1e-6)


def test_a_signal_that_is_not_finite_spoils_only_its_own_transform():
    x = np.float32([[[1], [np.inf]], [[1], [2]]])
    assert expect("DFT", 17, {}, [x]).graded.all((1, 2)).tolist() == [False, True]


def test_angles_that_keep_their_whole_turns_are_a_reading():
    n = 2**20
    x = np.zeros((n, 1), np.float32)
    x[-1], at = 1, 2 * (3 * n // 4 + np.arange(100))
    got = np.cos(np.float32(2 * np.pi) * np.float32(at // 2) * np.float32(n - 1) / np.float32(n))
    solution = REFERENCES["DFT"].solve(20, {}, [x], [True])
    assert [ruling.name for ruling in solution.defensible(0, got, at)] == ["angles of a transform"]


def test_without_a_window_or_a_length_the_signal_is_one_frame():
    x = np.float32([[[1], [2]]])
    assert expect("STFT", 17, {}, [x, np.array(1)]).value.tolist() == [[[[3, 0], [-1, 0]]]]
    assert expect("STFT", 17, {}, [x[..., 0], np.array(1)]).value.tolist() == [[[[3, 0], [-1, 0]]]]
    with pytest.raises(Invalid):
        expect("STFT", 17, {}, [x, np.array(1), None, np.array(5)])


def test_a_triangle_of_several_bins():
    # 700 + f grows by a factor of 2 at each corner: 300, 1300 and 3300 Hz are in the bins 0, 1 and 4.
    inputs = [*map(np.array, (1, 19, 15000)), np.array(300.0), np.array(7300.0)]
    weights = expect("MelWeightMatrix", 17, {}, inputs).value
    np.testing.assert_allclose(weights[:, 0], [0, 1, 2 / 3, 1 / 3, 0, 0, 0, 0, 0, 0], rtol=1e-6)
    assert expect("MelWeightMatrix", 17, {"output_datatype": 6}, inputs).value.sum() == 1
    with pytest.raises(Undefined):
        expect("MelWeightMatrix", 17, {}, [*inputs[:4], np.array(7501.0)])
