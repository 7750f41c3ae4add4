"""These run on both devices, so a GPU run checks the host's built-ins against the real ones."""

import ml_dtypes
import mpmath
import numpy as np
import pytest
from host_launching import each, launch, program_beside

PROGRAM = program_beside(__file__, "builtins.cu")
INT, LONG = np.iinfo(np.int32), np.iinfo(np.int64)


def clamp(value, limits):
    return int(max(limits.min, min(limits.max, value)))


def test_plain_casts_saturate(device):
    values = np.array([3e38, -3e38, 2**31, -(2**31), 2**31 - 128, 2**63, 1e15, -2.9, 2.9], np.float32)
    expected = [[clamp(value, limits) for limits in (INT, LONG)] for value in values.tolist()]
    # The kernel's double is the value's magnitude.
    expected = [
        row + [clamp(abs(v), limits) for limits in (INT, LONG)]
        for row, v in zip(expected, values.tolist(), strict=True)
    ]
    assert each(device, PROGRAM, "plain_casts", np.int64, 4, values).tolist() == expected


def test_casts_from_memory(device):
    args = np.zeros(3, np.int32), np.array([0, 1e20, -5.5, np.inf], np.float32), np.int64(1), np.int64(8)
    assert launch(device, PROGRAM, "casts_from_memory", *args).tolist() == [INT.max, -5, INT.max]


def test_nan_casts_to_zero(device):
    nan = np.array([np.nan], np.float32)
    assert each(device, PROGRAM, "plain_casts", np.int64, 4, nan)[0, 0] == 0
    assert not each(device, PROGRAM, "rounding_casts", np.int64, 5, nan).any()


def test_rounding_casts(device):
    values = np.array([2.5, -2.5, 3.5, -0.2, 3e9, 1e10, -1e10], np.float32)
    expected = [
        [clamp(rounding(value), INT) for rounding in (np.rint, np.trunc, np.floor, np.ceil)]
        + [clamp(np.rint(value), np.iinfo(np.uint32))]
        for value in values.tolist()
    ]
    assert each(device, PROGRAM, "rounding_casts", np.int64, 5, values).tolist() == expected


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_narrowing_rounds_every_tie_and_its_neighbours(device):
    halves = np.arange(0x7C00, dtype=np.uint16).view(np.float16).astype(np.float32)
    ties = np.append((halves[:-1] + halves[1:]) / 2, np.float32(65520))
    ties = np.append(ties, (np.arange(0x7F80, dtype=np.uint32) << 16 | 0x8000).view(np.float32))
    values = np.concatenate(
        [halves, ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf), [np.inf, 1e-45]], dtype="f"
    )
    values = np.append(values, -values)
    nearest, brain, down, up, toward_zero, paired = each(device, PROGRAM, "narrow", np.uint16, 6, values).T

    rounded = values.astype(np.float16)
    assert np.array_equal(nearest, rounded.view(np.uint16))
    assert np.array_equal(paired, nearest)
    assert np.array_equal(brain, values.astype(ml_dtypes.bfloat16).view(np.uint16))
    below = np.where(rounded > values, np.nextafter(rounded, np.float16(-np.inf)), rounded)
    above = np.where(rounded < values, np.nextafter(rounded, np.float16(np.inf)), rounded)
    assert np.array_equal(down.view(np.float16), below)
    assert np.array_equal(up.view(np.float16), above)
    assert np.array_equal(toward_zero.view(np.float16), np.where(values < 0, above, below))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_widening_every_pattern(device):
    bits = np.arange(1 << 16).astype(np.uint16)
    half, brain = each(device, PROGRAM, "widen", np.float32, 2, bits).T
    assert np.array_equal(half, bits.view(np.float16).astype(np.float32), equal_nan=True)
    assert np.array_equal(brain, bits.view(ml_dtypes.bfloat16).astype(np.float32), equal_nan=True)


def test_half_arithmetic_rounds_to_half(device):
    a, b = np.random.default_rng(0).normal(size=(2, 200)).astype(np.float16)
    got = each(device, PROGRAM, "half_arithmetic", np.float16, 5, a, b).T
    assert np.array_equal(got, [a + b, a * b, np.minimum(a, b), a - b, -a])


def test_bit_intrinsics(device):
    inputs = np.random.default_rng(0).integers(0, 2**32, (3, 100), np.uint32)
    inputs[:, 0] = 0

    def expected(a, b, c):
        both = b << 32 | a
        permuted = bytes(both.to_bytes(8, "little")[c >> shift & 7] for shift in (0, 4, 8, 12))
        results = [a * b >> 32, int.from_bytes(permuted, "little"), both << c % 32 >> 32, both >> c % 32]
        results += [a.bit_count(), 32 - a.bit_length(), (a & -a).bit_length(), int(f"{a:032b}"[::-1], 2)]
        return [result % 2**32 for result in (*results, a * b >> 16)]

    got = each(device, PROGRAM, "bits", np.uint32, 9, *inputs)
    assert got.tolist() == [expected(*row) for row in inputs.T.tolist()]


def test_sinpi_and_cospi_are_exact_at_zeros_and_accurate_near_them(device):
    values = np.array([0, 0.5, 1, -1.5, 2, 1e6 + 0.5, 1 + 2**-20, 0.3, -7.7, 2**-30], np.float32).astype(
        float
    )
    got = each(device, PROGRAM, "half_turns", np.float64, 4, values)
    expected = np.array([[float(mpmath.sinpi(x)), float(mpmath.cospi(x))] for x in values])
    np.testing.assert_allclose(got[:, :2], expected, rtol=2**-51)
    np.testing.assert_allclose(got[:, 2:], expected, rtol=2**-22)


def test_float_intrinsics(device):
    a, b = np.array([[np.nan, 1, 1 + 2**-23], [2, 2**-30, 1]], np.float32)
    got = each(device, PROGRAM, "floats", np.float32, 6, a, b)
    assert got[0, :3].tolist() == [2, 2, 0]
    assert got[1, :5].tolist() == [2**-30, 1, 1, 1, 1 + 2**-23]
    assert got[2, 5] == np.float32(2**-22 + 2**-46)


def test_vector_alignment(device):
    assert launch(device, PROGRAM, "alignments", np.zeros(9, np.int32)).tolist() == [
        4,
        4,
        8,
        8,
        4,
        16,
        16,
        4,
        12,
    ]


def test_atomics(device):
    got = launch(device, PROGRAM, "atomics", np.zeros(5, np.int32), grid=4, block=25)
    assert got.tolist() == [4950, 99, 255, 7, 1]


def test_every_thread_of_a_3d_grid_runs_once(device):
    got = launch(device, PROGRAM, "positions", np.zeros(24 * 30, np.uint32), grid=(2, 3, 4), block=(5, 3, 2))
    assert np.array_equal(got, np.arange(got.size) + 1)


def test_scalars_and_structs_pass_by_value(device):
    layout = np.dtype([("small", "i1"), ("large", "f8"), ("list", "i4", 3)], align=True)
    out = device.upload(np.zeros(5))
    args = (np.uint64(out.pointer), np.int8(-3), np.array([(4, 0.1, (7, 8, 9))], layout), np.float32(1.5))
    device.launch(device.function(PROGRAM, "by_value"), (1, 1, 1), (1, 1, 1), args)
    assert device.download(out).tolist() == [-3, 4, 0.1, 9, 1.5]
