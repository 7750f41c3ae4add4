import numpy as np
import pytest
from generated import trials
from proofs import assess

from kernelproof import references
from kernelproof.core.case import Case
from kernelproof.core.outcomes import Output
from kernelproof.operators.solving import solve
from kernelproof.references import Undefined, expect, output_spec

TRANSFORMATION = "coordinate_transformation_mode"
CROP = {TRANSFORMATION: "tf_crop_and_resize"}


def verdicts(case, *outputs):
    """A dispute is given as its ruling."""
    (result,) = solve(case).results
    arrays = (np.array(output, result.dtype).reshape(result.shape) for output in outputs)
    findings = [assess(case, Output((array,))) for array in arrays]
    return [one.symptom if one.verdict == "disputed" else one.verdict for one in findings]


def resize(x, scales=(), sizes=None, roi=(), opset=19, dtype=np.float32, **attributes):
    inputs = np.array(x, dtype), np.float32(roi), np.float32(scales), *([np.int64(sizes)] if sizes else [])
    return Case("Resize", opset, attributes, inputs)


def test_a_tie_is_open_only_where_the_coordinate_can_round():
    exact = resize([1, 2, 3, 4], [0.5])
    assert verdicts(exact, [1, 3], [2, 3]) == ["passed", "failed"]
    thirds = resize([1, 2], [3], nearest_mode="floor", **{TRANSFORMATION: "asymmetric"})
    outputs = [1, 1, 1, 2, 2, 2], [1, 1, 1, 1, 2, 2], [1, 1, 2, 2, 2, 2], [1, 1, 1, 1.5, 2, 2]
    assert verdicts(thirds, *outputs) == ["passed", "passed", "failed", "failed"]


def test_the_given_scale_places_the_pixels():
    case = resize([0, 10, 20, 30, 40], [0.5], mode="linear")
    assert verdicts(case, [5, 25], [7.5, 32.5], [6, 26]) == ["passed", "scale of a rounded length", "failed"]


def test_tf_half_pixel_for_nn_shifts_an_axis_of_scale_1():
    case = resize([0, 2], [1], opset=11, mode="linear", **{TRANSFORMATION: "tf_half_pixel_for_nn"})
    assert verdicts(case, [1, 2], [0, 2], [2, 2]) == ["passed", "axis of scale 1", "failed"]


def test_integers_may_be_rounded_or_cut_but_only_once():
    line = resize([0, 3], [2], dtype=np.uint8, mode="linear")
    assert verdicts(line, [0, 1, 2, 3], [0, 0, 2, 3], [0, 1, 4, 3]) == ["passed", "passed", "failed"]
    square = resize([[0, 1], [0, 0]], [0.5, 0.5], dtype=np.uint8, mode="linear")
    assert verdicts(square, 0, 1, 3) == ["passed", "integer arithmetic in Resize", "failed"]


def test_the_roi_counts_in_the_length_and_rounding_must_not():
    assert solve(resize([1, 2, 3, 4], [2], roi=[0, 0.5], **CROP)).results[0].shape == (4,)
    with pytest.raises(Undefined):
        solve(resize(np.ones(10), [0.7]))


def test_a_crop_may_extrapolate_only_a_border_that_rounding_can_cross():
    thirds = resize([0, 3], sizes=[4], roi=[0, 1], mode="linear", extrapolation_value=9.0, **CROP)
    assert verdicts(thirds, [0, 1, 2, 3], [0, 1, 2, 9], [9, 1, 2, 3]) == ["passed", "passed", "failed"]
    halves = resize([0, 2], sizes=[3], roi=[0, 1], mode="linear", extrapolation_value=9.0, **CROP)
    assert verdicts(halves, [0, 1, 2], [0, 1, 9]) == ["passed", "failed"]


def test_complex_pixels_are_resized_part_by_part():
    case = resize([4, 8j], [0.5], dtype=np.complex64, mode="linear")
    assert verdicts(case, 2 + 4j, 2 - 4j) == ["passed", "failed"]


def roi_align(row, roi, **attributes):
    inputs = np.float32(row).reshape(1, 1, 1, -1), np.float32([roi]), np.int64([0])
    return Case("RoiAlign", 16, {"sampling_ratio": 1, **attributes}, inputs)


def test_roi_align_pools_interpolated_samples():
    case = roi_align([2, 6], [0, 0, 2, 1], mode="max")
    assert verdicts(case, 4, 3, 6) == ["passed", "maximum of weighted pixels", "failed"]


def test_regions_at_the_limits():
    assert verdicts(roi_align([2, 6], [-1, 0, 0, 1]), 2, 0) == ["passed", "failed"]
    assert verdicts(roi_align([2, 6], [-2, 0, 0, 1]), 0, 2) == ["passed", "region at the limits"]
    point = roi_align([2, 6], [0, 0, 0, 1], **{TRANSFORMATION: "output_half_pixel"})
    assert verdicts(point, 4, 2) == ["passed", "region at the limits"]


def test_one_pixel_with_aligned_corners_has_no_position():
    call = (
        "AffineGrid",
        20,
        {"align_corners": 1},
        [np.float32([[[1, 0, 0], [0, 1, 0]]]), np.int64([1, 1, 1, 2])],
    )
    assert not expect(*call).graded.any()


def test_an_overlap_at_the_threshold_stays_unless_rounding_decides():
    def chosen(width, threshold):
        boxes, scores = np.float32([[[0, 0, 1, 10], [0, 0, 1, width]]]), np.float32([[[1, 0.5]]])
        inputs = [boxes, scores, np.int64(9), np.float32(threshold), np.float32(0.5)]
        return output_spec("NonMaxSuppression", 11, {}, list(map(np.asarray, inputs)))[0][0]

    assert (chosen(5, 0.5), chosen(6, 0.5)) == (2, 1)
    with pytest.raises(Undefined):
        chosen(7, 0.7)


@pytest.mark.parametrize("op", ["AffineGrid", "Resize", "RoiAlign"])
def test_chosen_elements_are_judged_as_in_the_whole(op):
    for trial in trials(op, profile="quick"):
        solution = solve(trial.case)
        whole = solution.expect(0, frozenset())
        at = np.arange(whole.value.size)[::-7][:200]
        part = solution.expect(0, frozenset(), at)
        assert not part.wrong(whole.value.take(at)).any()
        assert (part.graded is None) == (whole.graded is None or whole.graded.take(at).all())


def test_a_float16_affine_grid_may_overflow_its_length():
    inputs = [np.float16([[[1, 0, 0], [0, 1, 0]]]), np.array([1, 1, 1, 65_520])]
    stuck = np.tile(np.float16([-1, 0]), (1, 1, 65_520, 1))
    assert references.defensible("AffineGrid", 20, {}, inputs, stuck) == "half-precision arithmetic"
