import itertools
import math
from dataclasses import dataclass

import mpmath
import numpy as np
import onnxruntime
import pytest
from onnx import TensorProto, helper
from proofs.sample.grid_sample import away_from_zero, mirror, plain, plain_taps

from kernelproof.references import defensible, expect, house_rulings
from kernelproof.references.families.sample.grid_sample import pixel_coordinates
from kernelproof.references.families.sample.grid_sample.coordinates import Geometry, unnormalise
from kernelproof.references.families.sample.grid_sample.interpolation import CUBIC_GAIN, cubic_weight
from kernelproof.references.precision import FLOAT32

MODES, PADDINGS = ["linear", "nearest", "cubic"], ["zeros", "border", "reflection"]
every_setting = pytest.mark.parametrize(
    ("mode", "padding", "align"), list(itertools.product(MODES, PADDINGS, [0, 1]))
)


def sample(image, grid, mode="linear", padding="zeros", align=0, opset=22):
    return "GridSample", opset, {"mode": mode, "padding_mode": padding, "align_corners": align}, [image, grid]


def line(pixels, points, *settings, dtype="float32", grid_dtype="float32"):
    image = np.array(pixels, dtype).reshape(1, 1, -1)
    return sample(image, np.array(points, grid_dtype).reshape(1, -1, 1), *settings)


def row(*values, dtype="float32"):
    return np.array([[values]], dtype)


def random_case(seed, lengths, *settings, dtype="float32", grid_dtype="float32", points=40, scale=1.0):
    """Half of the points are multiples of 1/32, whose arithmetic is exact and often a tie."""
    rng = np.random.default_rng(seed)
    grid = rng.uniform(-1, 1, (2, points, *[1] * (len(lengths) - 1), len(lengths)))
    grid *= rng.choice([1, 1, 1.3, 6], grid.shape)
    grid[:, ::2] = np.round(grid[:, ::2] * 32) / 32
    image = rng.uniform(0 if dtype.startswith("u") else -1, 1, (2, 2, *lengths)) * scale
    return sample(image.astype(dtype), grid.astype(grid_dtype), *settings)


def assert_passes(call, got, margin=0.7):
    expectation = expect(*call)
    assert expectation.graded is None
    assert not expectation.wrong(got).any()
    assert not expectation.wrong(expectation.value).any()
    assert (expectation.share(got) or 0) < margin


@every_setting
def test_plain_arithmetic_passes_with_a_margin(mode, padding, align):
    shapes = [(1,), (2,), (17,), (16385,), (1, 5), (9, 300), (3, 1, 4), (2, 3, 2, 3)]
    for seed, lengths in enumerate(shapes):
        for real in (np.float32, np.float64):
            name = real.__name__
            call = random_case(seed, lengths, mode, padding, align, dtype=name, grid_dtype=name)
            assert_passes(call, plain(call, real))


@every_setting
@pytest.mark.parametrize(
    ("dtype", "grid_dtype", "real", "scale"),
    [
        ("float16", "float16", np.float32, 1),
        ("float16", "float32", np.float32, 1e-6),
        ("bfloat16", "bfloat16", np.float32, 1e30),
        ("float32", "float64", np.float32, 1e-41),
        ("float64", "float16", np.float64, 1e-320),
        ("uint8", "float32", np.float32, 255),
        ("int16", "float64", np.float32, 32767),
        ("int32", "float32", np.float64, 2e9),
        ("int64", "float32", np.float64, 2.0**61),
    ],
)
def test_every_kind_of_dtype(mode, padding, align, dtype, grid_dtype, real, scale):
    call = random_case(0, (5, 12), mode, padding, align, dtype=dtype, grid_dtype=grid_dtype, scale=scale)
    got = plain(call, real)
    assert expect(*call).wrong(np.zeros_like(got)).mean() > 0.25
    if mode == "nearest":
        # The plain kernel multiplies by 1 or 0, which loses the sign of a zero.
        got = np.where(got == 0, expect(*call).value * (expect(*call).value == 0), got).astype(dtype)
    assert_passes(call, got)


@every_setting
def test_onnxruntime_passes_or_is_defensible(mode, padding, align):
    attributes = sample(None, None, mode, padding, align)[2]
    x, grid, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in "xgy")
    graph = helper.make_graph([helper.make_node("GridSample", "xg", "y", **attributes)], "g", [x, grid], [y])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=10)
    session = onnxruntime.InferenceSession(model.SerializeToString(), providers=["CPUExecutionProvider"])
    for seed, lengths in enumerate([(4, 5), (17, 2), (3, 4099)] + [(3, 4, 5)] * (mode != "cubic")):
        call = random_case(seed, lengths, mode, padding, align, points=200)
        (got,) = session.run(None, dict(zip("xg", call[3], strict=True)))
        if (mode, padding) == ("cubic", "border") and expect(*call).wrong(got).any():
            assert defensible(*call, got) == "cubic beyond the border"
        else:
            assert_passes(call, got)


@pytest.mark.parametrize(("mode", "padding"), list(itertools.product(["linear", "cubic"], PADDINGS)))
def test_float64_values_are_those_of_mpmath(mode, padding):
    call = random_case(0, (3, 5), mode, padding, 0, dtype="float64", grid_dtype="float64", points=8)
    with mpmath.workprec(200):
        to_mpmath = np.vectorize(mpmath.mpf, otypes=[object])
        _, _, attributes, (image, grid) = call
        exact = plain((*call[:3], [image, grid]), to_mpmath, pad_first=False, raw=True)
        value = expect("GridSample", 22, attributes, [image, grid]).value
        # Correctly rounded but for a twentieth of u, which float64 arithmetic could not be.
        assert (abs(to_mpmath(value) - exact) <= np.spacing(abs(value)) / 2 + 2.0**-53 / 20).all()


@pytest.mark.parametrize("padding", PADDINGS)
@pytest.mark.parametrize(
    ("mode", "fault"),
    [
        ("nearest", {"rounding": away_from_zero}),
        ("nearest", {"rounding": np.floor}),
        ("linear", {"coordinate": np.float16}),
        ("cubic", {"coordinate": np.float16}),
        ("cubic", {"a": -0.5}),
        ("cubic", {"a": -0.7505}),
        ("linear", {"coordinate": lambda g: g + np.float32(4e-6)}),
    ],
)
def test_planted_faults_are_caught(mode, padding, fault):
    call = random_case(0, (5, 9), mode, padding, 1)
    got = plain(call, **fault)
    assert expect(*call).wrong(got).any()
    assert defensible(*call, got) is None


@every_setting
def test_mixed_up_arguments_are_caught(mode, padding, align):
    call = random_case(0, (5, 5), mode, padding, align)
    image, grid = call[3]
    for other in (
        sample(image, grid, mode, padding, 1 - align),
        sample(image, grid, mode, PADDINGS[PADDINGS.index(padding) - 1], align),
        sample(image, grid[..., ::-1], mode, padding, align),
        sample(image, grid[[0, 0]], mode, padding, align),
    ):
        got = expect(*other).value
        assert expect(*call).wrong(got).any()
        assert defensible(*call, got) is None


@pytest.mark.parametrize("padding", ["zeros", "reflection"])
@pytest.mark.parametrize("align", [False, True])
def test_coordinates_taken_as_exact_are_exact_in_every_formula(padding, align):
    rng = np.random.default_rng(0)
    bits = 2.0 ** rng.integers(0, 24, 20000)
    g = (np.round(rng.uniform(-3, 3, bits.size) * bits) / bits).astype(np.float32)
    for length in (2, 7, 17, 1000, 65537):
        geometry = Geometry(np.array([length]), padding, align, 1)
        span = geometry.locate(g[:, None].astype(np.float64), FLOAT32)
        x = unnormalise(g.astype(np.float64), length, align)
        exact = (span.low == span.high)[:, 0] & ((padding == "reflection") | (abs(g) <= 1))
        assert 100 < exact.sum() < g.size
        scale, centre = np.float32((length - align) / 2), np.float32((length - 1) / 2)
        for computed in (
            unnormalise(g, length, align),
            g * scale + centre,
            (g + 1) * scale - (1 - align) / 2,
        ):
            assert computed.dtype == np.float32
            np.testing.assert_array_equal(computed[exact], x[exact])


def test_the_constants_of_the_cubic_bound():
    t = np.arange(2**18) / 2**18
    exact = np.array([cubic_weight(abs(t - tap)) for tap in (0, 1, -1, 2)])
    assert abs(exact).sum(axis=0).max() == CUBIC_GAIN
    curvature = abs(np.diff(exact[:, ::64], 2)).sum(axis=0) * 2.0**24
    assert curvature.max() == pytest.approx(12, abs=0.01)
    taps = plain_taps(t.astype(np.float32), 1, "cubic", "border", 0, None, -0.75, False)
    horner = np.array([weight for _, weight in taps])
    assert 10 < abs(horner - exact).sum(axis=0).max() / FLOAT32.u < 39


@pytest.mark.parametrize("mode", ["linear", "cubic"])
def test_the_interval_holds_the_result_of_every_coordinate_within_the_error(mode):
    rng = np.random.default_rng(0)
    for length in (2**19, 2**23):
        image = rng.choice(np.array([-1, 1], np.float16), (1, 1, length))
        grid = rng.uniform(-1, 1, (1, 300, 1)).astype(np.float32)
        expectation = expect(*sample(image, grid, mode))
        error = 2.0**-24 * 4 * (abs(grid.astype(float)) + 1) * np.linspace(-1, 1, 41)
        moved = plain(sample(image, (grid + error).reshape(1, -1, 1), mode), np.float64).reshape(300, 41)
        assert not any(expectation.wrong(column.reshape(1, 1, -1)).any() for column in moved.T)


def test_a_near_tie_allows_both_pixels_and_nothing_between():
    expectation = expect(*line([10, 20, 30], [-0.5 + 3e-8] * 3 + [-0.5], "nearest", "zeros", 1))
    assert expectation.wrong(row(10, 20, 15, 20)).tolist() == [[[False, False, True, True]]]
    assert (expectation.low.tolist(), expectation.high.tolist()) == ([[[10] * 4]], [[[20, 20, 20, 10]]])


def test_nearest_moves_bits():
    pixels = np.array([0x7FA00001, 0x80000000], np.uint32).view(np.float32)
    expectation = expect(*line(pixels, [-1, 1, -3], "nearest", "zeros", 1))
    assert expectation.value.view(np.uint32).tolist() == [[[0x7FA00001, 0x80000000, 0]]]
    assert expectation.wrong(row(np.nan, 0.0, -0.0)).all()
    strings = expect(*line(["a", "b", "c"], [9, -0.5 + 3e-8], "nearest", "border", 1, dtype=object))
    assert strings.wrong(row("c", "a", dtype=object)).tolist() == [[[False, False]]]
    assert strings.wrong(row("b", "c", dtype=object)).all()
    assert expect(*line([1, 1], [0, 5], "nearest", dtype=bool)).value.tolist() == [[[True, False]]]


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_a_16_bit_nan_may_defensibly_lose_its_payload(dtype):
    call = line(np.array([0x7FC5, 0], np.uint16).view(dtype), [-1, 1], "nearest", "border", dtype=dtype)
    assert defensible(*call, row(np.nan, 0, dtype=dtype)) == "16-bit NaN payload"
    assert defensible(*call, row(np.nan, np.nan, dtype=dtype)) is None


def test_complex_pixels_are_interpolated_part_by_part():
    expectation = expect(*line([1 + 2j, 3 + 6j], [0, 0, 0], dtype="complex64"))
    got = row(2 + 4j, 2 + 4.001j, 2.001 + 4j, dtype="complex64")
    assert expectation.value.tolist() == [[[2 + 4j] * 3]]
    assert expectation.wrong(got).tolist() == [[[False, True, True]]]
    assert expectation.share(got) > 1


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("dtype", ["float32", "float64", "float16"])
def test_far_coordinates(mode, dtype):
    far = [-3e38, 4e9, 3e38, np.inf, -np.inf]
    zeros, border = (line([2, 3, 5], far, mode, padding, dtype=dtype) for padding in PADDINGS[:2])
    assert_passes(zeros, row(0, 0, 0, 0, 0, dtype=dtype))
    assert_passes(border, row(2, 5, 5, 5, 2, dtype=dtype))
    assert expect(*zeros).wrong(row(*[1e-7] * 5, dtype=dtype)).all()
    assert expect(*border).wrong(row(*[3] * 5, dtype=dtype)).all()
    assert "infinite coordinate" in defensible(*zeros, row(0, 0, 0, np.nan, 7, dtype=dtype))
    assert defensible(*zeros, row(0, 0, np.nan, 0, 0, dtype=dtype)) is None
    reflected = expect(*line([2, 3, 5], [3e38] * 4 + [np.inf, np.nan], mode, "reflection", dtype=dtype))
    assert reflected.wrong(row(2, 5, 0, np.nan, 99, 99, dtype=dtype)).tolist() == [[[0, 0, 1, 1, 0, 0]]]


@pytest.mark.parametrize(("mode", "graded"), [("linear", [1, 1, 1, 0, 0]), ("cubic", [1, 1, 0, 0, 0])])
def test_only_points_beside_a_non_finite_pixel_are_ungraded(mode, graded):
    expectation = expect(*line([1, 1, 1, 1, np.inf], [9, -0.25, 0.25, 0.5, 0.75], mode, "zeros", 1))
    assert expectation.graded.tolist() == [[graded]]
    assert expectation.wrong(row(*[np.nan] * 5)).tolist() == [[graded]]


@pytest.mark.parametrize("mode", ["linear", "cubic"])
@pytest.mark.parametrize("padding", PADDINGS)
@pytest.mark.parametrize("align", [0, 1])
def test_a_kernel_that_reads_unweighted_non_finite_pixels_passes(mode, padding, align):
    call = random_case(0, (6, 7), mode, padding, align, points=300)
    call[3][0][:, :, 1, 1] = np.nan
    assert not expect(*call).wrong(plain(call)).any()
    assert expect(*call).graded.mean() > 0.4


def test_taps_near_the_maximum_may_overflow_but_not_be_wrong():
    expectation = expect(*line([3e38, -3e38], [0.25] * 3))
    assert expectation.wrong(row(-1.5e38, -np.inf, 1e38)).tolist() == [[[False, False, True]]]


@dataclass
class Ramp:
    """An image too large to exist. Each pixel holds its column, and reads are counted."""

    shape: tuple
    dtype = np.dtype(np.float32)
    reads = 0

    def take(self, indices):
        assert 0 <= indices.min(initial=0) <= indices.max(initial=0) < math.prod(self.shape)
        self.reads += indices.size
        return (indices % self.shape[-1]).astype(np.float32)


@every_setting
def test_a_long_axis_is_judged_by_the_pixels_near_the_point(mode, padding, align):
    image, columns = Ramp((1, 300, 1, 16_777_220)), np.array([-0.9, 0.1, 0.7], np.float32)
    grid = np.stack([columns, 0 * columns], axis=-1).reshape(1, 1, 3, 2)
    expectation = expect(*sample(image, grid, mode, padding, align), at=np.arange(897, 900))
    got = (columns + 1) * np.float32(image.shape[-1] / 2) // 1
    assert not expectation.wrong(got).any()
    # On pixels this large, the rounding of cubic weights alone is worth some 120 columns.
    too_far = 160 if mode == "cubic" else 32
    assert expectation.wrong(got + too_far).all()
    assert expectation.wrong(got - too_far).all()
    assert image.reads < 2000


@pytest.mark.parametrize("mode", ["linear", "nearest"])
def test_wide_errors_share_their_reads(mode):
    length = 2**21 + 4
    image = Ramp((1, 1, length))
    grid = (
        np.concatenate([np.linspace(1e5, 1e6, 20) + 0.3, [1e30] * 200]).astype(np.float32).reshape(1, -1, 1)
    )
    expectation = expect(*sample(image, grid, mode, "reflection"))
    assert image.reads < 5 * length
    x = pixel_coordinates({}, image.shape, grid)[0, :20, 0]
    error = 2.0**-24 * length * (2 * grid[0, :20, 0].astype(float) + 5)
    covered = mirror(x + np.linspace(-1, 1, 20001)[:, None] * error, -0.5, length - 0.5)
    np.testing.assert_allclose(expectation.low[0, 0], [*covered.min(axis=0), *[0] * 200], atol=20)
    np.testing.assert_allclose(expectation.high[0, 0], [*covered.max(axis=0), *[length] * 200], atol=20)


@every_setting
def test_sampling_agrees_with_the_whole(mode, padding, align):
    call = random_case(0, (4, 5), mode, padding, align)
    at = np.random.default_rng(0).permutation(160)[:20]
    np.testing.assert_array_equal(expect(*call, at=at).value, expect(*call).value.take(at), strict=True)


def test_empty_outputs():
    assert expect(*sample(np.zeros((0, 3, 2)), np.zeros((0, 4, 1)))).value.shape == (0, 3, 4)
    assert house_rulings(*sample(np.zeros((1, 3, 2)), np.zeros((1, 0, 1)))) == []


def test_pixel_coordinates_keep_the_order_of_the_grid():
    grid = np.array([[[[1, -1]]]], np.float16)
    assert pixel_coordinates({}, (1, 1, 2, 8), grid).tolist() == [[[[7.5, -0.5]]]]
    assert pixel_coordinates({"align_corners": 1}, (1, 1, 2, 8), grid).tolist() == [[[[7, 0]]]]


@pytest.mark.parametrize(
    ("settings", "dtype", "kernel", "ruling"),
    [
        (("nearest", "reflection", 0), "float32", {"pad_first": True}, "reflected tie"),
        (("cubic", "border", 0), "float32", {"pad_first": True}, "cubic beyond the border"),
        (("linear", "zeros", 0), "float64", {}, "float64 accuracy"),
        (("linear", "border", 0), "float16", {"real": np.float16}, "half-precision arithmetic"),
        (("cubic", "border", 1), "float64", {"pad_first": True}, "cubic beyond the border, float64 accuracy"),
    ],
)
def test_other_readings_are_defensible(settings, dtype, kernel, ruling):
    call = random_case(0, (4, 8), *settings, dtype=dtype, grid_dtype=dtype, points=200)
    got = plain(call, **kernel)
    assert expect(*call).wrong(got).any()
    assert defensible(*call, got) == ruling
    got[1, 1, 7] += 1
    assert defensible(*call, got) is None


def test_ties_are_open_only_at_opset_16():
    image, grid = np.arange(5, dtype=np.float32).reshape(1, 1, 1, 5), np.array([[[[-0.75, 0]]]], np.float32)
    away = np.ones((1, 1, 1, 1), np.float32)
    assert defensible(*sample(image, grid, "nearest", "zeros", 1, opset=16), away) == "tie at opset 16"
    assert defensible(*sample(image, grid, "nearest", "zeros", 1, opset=20), away) is None


def test_flushing_a_subnormal_is_wrong_but_defensible():
    call = line([1e-40, 3e-40], [0])
    assert_passes(call, row(2e-40))
    assert defensible(*call, row(0)) == "subnormal results"
    assert defensible(*call, row(1e-30)) is None


def test_integers_saturate_and_other_targets_may_use_float32():
    call = line([0, 255, 255, 0], [0], "cubic", dtype="uint8")
    assert expect(*call).low.tolist() == [[[255]]]
    assert defensible(*call, row(46, dtype="uint8")) == "integer saturation"
    call, rounded = line([2**30 + 9] * 2, [0], dtype="int32"), row(2**30, dtype="int32")
    assert expect(*call).wrong(rounded).all()
    assert not expect(*call, house=False).wrong(rounded).any()


def test_landing_on_a_peak_is_a_small_share_of_the_bound():
    image = np.zeros((1, 1, 1492), np.float32)
    image[..., 875] = 1
    expectation = expect("GridSample", 20, {}, [image, np.float32([[[0.17359252]]])])
    assert expectation.value.item() < 1
    assert 0 < expectation.share(np.float32([[[1]]])) < 0.2
    assert expectation.share(np.float32([[[1.000001]]])) > 1
