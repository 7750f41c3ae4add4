"""What a failure's card shows, read from the page's markup."""

import re
from dataclasses import replace

import ml_dtypes
import numpy as np
import pytest
from onnx import TensorProto, helper
from report_samples import (
    bounded_evidence,
    exact_evidence,
    grid_fault,
    make_fault,
    pad_fault,
    read_html,
    results_of,
    run_info,
    sliced_fault,
    texts,
    window_fault,
    words,
)

from kernelproof.core.case import Case, Placement
from kernelproof.core.results import Evidence
from kernelproof.core.trial import Trial
from kernelproof.report import html_page

DTYPES = sorted({helper.tensor_dtype_to_np_dtype(code) for code in helper.get_all_tensor_dtypes()}, key=str)


def card(fault, **changes):
    found = read_html(html_page(results_of(fault, **changes))).find(f".//details[@id='fault-{fault.id}']")
    assert "could not be drawn" not in words(found)
    return found


def card_of(evidence, op="Pad"):
    return card(make_fault(op=op, evidence=evidence))


def cells(element, party, mark=None):
    return texts(element, f".//*[@data-party='{party}']//td" + (f"[@class='{mark}']" if mark else ""))


def shown_view(element):
    (view,) = [view for view in element.iterfind(".//div[@class='view']") if "hidden" not in view.attrib]
    return view


def heat_paths(element):
    paths = shown_view(element).iterfind(".//figure[@class='heat']/svg/path")
    return {path.get("class"): path.get("d") for path in paths}


def test_inputs_have_their_onnx_names_and_outputs_stand_side_by_side():
    shown = card(pad_fault())
    assert texts(shown, ".//figcaption")[:2] == ["data int32 [4]", "pads int64 [2]"]
    assert "Pad, opset 19 mode = wrap" in words(shown)
    assert cells(shown, "target") == ["1", "2", "3", "0", "1"]
    assert cells(shown, "reference") == cells(shown, "onnxruntime") == ["1", "2", "3", "1", "2"]
    assert cells(shown, "target", "wrong") == ["0", "1"]
    assert cells(shown, "reference", "wrong") == []
    assert heat_paths(shown) == {"level-0": "M0 0h3", "level-5": "M3 0h2"}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype_is_shown(dtype):
    array = np.array(["a", "b"], object) if dtype.kind == "O" else np.array([0, 1], np.float32).astype(dtype)
    evidence = exact_evidence(array, array[[1, 1]], wrong=np.array([True, False]))
    shown = card(make_fault(case=Case("Pad", 25, {}, (array,)), evidence=evidence))
    first, second = cells(shown, "reference")
    assert first != second
    assert cells(shown, "target", "wrong") == [second]


@pytest.mark.parametrize(
    "shape", [(), (1,), (1, 1), (17, 1), (2, 30), (1,) * 30 + (2, 3), (2,) * 12], ids=len
)
def test_the_wrong_element_is_in_view_at_any_rank(shape):
    expected = np.full(shape, 2**53, np.int64)
    got = expected.copy()
    got[(-1,) * len(shape)] += 1
    shown = card(make_fault(case=Case("Pad", 19, {}, (expected,)), evidence=exact_evidence(expected, got)))
    assert cells(shown_view(shown), "target", "wrong") == ["9007199254740993"]
    assert "level-5" in heat_paths(shown)


def test_a_scalar_has_bounds_too():
    shown = card_of(bounded_evidence(np.array(1.0), np.array(2.0), 0.25))
    assert texts(shown, ".//table[@class='tensor bounds']//td") == ["2.0", "1.0", "1.0", "0.75 to 1.25", "4"]


@pytest.mark.parametrize(
    ("dtype", "expected_bits", "got_bits"),
    [
        (np.float32, "0x7f800001", "0x7fc00001"),
        (np.float32, "0x80000000", "0x00000000"),
        (np.float16, "0x7c01", "0x7e00"),
        (ml_dtypes.bfloat16, "0x7f81", "0xffc0"),
        (ml_dtypes.bfloat16, "0x8000", "0x0000"),
        (ml_dtypes.float8_e5m2, "0x7d", "0x7f"),
        (np.bool_, "0x01", "0xff"),
    ],
)
def test_values_that_print_alike_show_their_bits(dtype, expected_bits, got_bits):
    expected, got = (
        np.array([int(bits, 16), 0], f"u{np.dtype(dtype).itemsize}").view(dtype)
        for bits in (expected_bits, got_bits)
    )
    shown = card_of(Evidence(expected, got=got, wrong=np.array([True, False])))
    assert texts(shown, ".//td/small") == [got_bits, expected_bits]


def test_a_complex_number_shows_the_bits_of_both_parts():
    expected, got = (np.array([bits, 0], np.uint32).view(np.complex64) for bits in (0x7FC00001, 0x7FC00000))
    shown = card_of(Evidence(expected, got=got, wrong=np.array([True])))
    assert texts(shown, ".//td/small") == ["0x7fc00000 0x00000000", "0x7fc00001 0x00000000"]


def test_values_that_print_differently_show_no_bits():
    assert texts(card(pad_fault()), ".//td/small") == []


def test_every_slice_can_be_chosen_and_poison_is_not_shown_as_a_value():
    shown = card(sliced_fault())
    options = texts(shown, ".//option")
    assert options[2:] == ["[0, 2, :, :]", "[1, 0, :, :] · 1 wrong", "[1, 1, :, :]", "[1, 2, :, :] · 2 wrong"]
    assert cells(shown, "target", "unwritten") == ["unwritten", "unwritten"]
    assert "12345" not in words(shown)
    assert "left out" not in words(shown)


def test_the_heat_map_grades_errors_by_their_bound():
    shown = card_of(bounded_evidence(np.zeros(7), np.array([0, 0.4, -0.9, 5, -500, 5000, np.nan]), 1.0))
    assert heat_paths(shown) == {f"level-{at}": f"M{at} 0h{2 if at == 5 else 1}" for at in range(6)}


@pytest.mark.parametrize(
    ("got", "oracle", "target", "odd", "sentence"),
    [
        (5, 1, "builtin", "target", "The target is the odd one out"),
        (1, 5, "builtin", "onnxruntime", "onnxruntime is the odd one out"),
        (5, 5.01, "builtin", "reference", "The reference is the odd one out"),
        (5, 5, "ort:CUDAExecutionProvider", None, "The target is onnxruntime itself"),
        (5, 9, "builtin", None, "No two agree"),
        (5, None, "builtin", None, "no second opinion"),
        (None, 1, "builtin", None, "no output from the target"),
        (1, 1, "builtin", None, "agrees with the reference"),
    ],
)
def test_the_odd_one_out(got, oracle, target, odd, sentence):
    evidence = Evidence(np.array([1.0]), np.array([0.9]), np.array([1.1]))
    if got:
        evidence.got, evidence.wrong = np.array([got], float), np.array([got != 1])
    if oracle:
        evidence.oracle, evidence.oracle_wrong = np.array([oracle], float), np.array([oracle != 1])
    shown = card(make_fault(evidence=evidence), run=run_info(target=target))
    assert sentence in words(shown.find(".//p[@class='opinion']"))
    assert texts(shown, ".//em/../b") == ([odd] if odd else [])


@pytest.mark.parametrize("op", ["Pad", "HannWindow"])
@pytest.mark.parametrize(
    ("expected", "got", "form"),
    [
        (np.zeros(3), np.zeros(4), "float64 [4]"),
        (np.zeros(3), np.zeros((1, 3)), "float64 [1, 3]"),
        (np.zeros(3), np.array(["a", "b", "c"], object), "string [3]"),
        (np.zeros(3), np.zeros(0), "float64 [0]"),
        (np.zeros(0), np.zeros(2), "float64 [2]"),
        (np.zeros((2**40, 0)), np.zeros((0, 2), np.int8), "int8 [0, 2]"),
    ],
)
def test_an_output_of_the_wrong_shape_or_dtype(op, expected, got, form):
    shown = words(card_of(Evidence(expected, expected, expected, got, oracle=expected), op))
    assert f"target {form}" in shown
    assert f"reference float64 {list(expected.shape)}" in shown
    assert "The target is the odd one out" in shown


def test_a_fault_without_a_witness_shows_its_case_as_text():
    shown = words(card(make_fault()))
    assert "Pad on a small input" in shown
    assert "left out" not in shown


def test_a_rejection_shows_the_defect_the_launch_and_the_valid_case():
    valid = grid_fault().witness.case
    x, grid = valid.inputs
    broken = Case("GridSample", 1, {"v": np.array([3])}, (x, None, grid), Placement(flaw="out_shape"))
    shown = card(make_fault(op="GridSample", witness=Trial("rejection", broken, valid, "an extra input")))
    for text in ("an extra input", "launch flaw = out_shape", "input_2 float32", "v (attribute) int64 [1]"):
        assert text in words(shown)
    assert "GridSample, opset 20" in words(shown.find(".//details[@class='more']"))


def test_a_window_has_curves_that_leave_out_what_is_not_finite():
    fault = window_fault(5)
    fault.evidence[0].got[2] = np.nan
    values, difference = card(fault).iterfind(".//figure[@class='chart']/svg")
    reference = values.find("path[@class='line reference']").get("d")
    xs, ys = np.array(re.findall(r"[ML]([\d.]+) ([\d.]+)", reference), float).T
    assert xs.tolist() == [0, 100, 200, 300, 400]
    expected = fault.evidence[0].expected
    np.testing.assert_allclose(1 - ys / 140, expected / expected.max(), atol=0.002)
    assert values.find("path[@class='line target']").get("d").count("M") == 2
    assert len(difference.findall("use")) == fault.evidence[0].wrong.sum()
    assert difference.find("polygon") is not None


def test_a_window_of_one_element_is_drawn_as_level_lines():
    values = card(window_fault(1)).find(".//figure[@class='chart']/svg")
    assert values.find("path[@class='line target']").get("d") == "M0.0 0.0h0L400.0 0.0"
    assert values.find("path[@class='line reference']").get("d") == "M0.0 11.2h0L400.0 11.2"


def test_sample_points_lie_where_the_grid_points():
    grid = np.array([[[[-1, 1], [1, -1], [3e38, 0], [np.nan, 0]]]], np.float32)
    case = Case("GridSample", 20, {"align_corners": 1}, (np.zeros((1, 1, 2, 3), np.float32), grid))
    evidence = exact_evidence(np.zeros((1, 1, 1, 4)), np.array([[[[0.0, 1, 1, 0]]]]))
    figure = card(make_fault(op="GridSample", case=case, evidence=evidence)).find(".//*[@class='sampling']")
    points = {(use.get("href"), use.get("x"), use.get("y")) for use in figure.iterfind("div/svg/use")}
    assert points == {
        ("#right-point", "30.0", "90.0"),
        ("#wrong-point", "150.0", "30.0"),
        ("#wrong-point-beyond", "220.0", "60.0"),
        ("#right-point-beyond", "-40.0", "60.0"),
    }
    assert "point [0, 1] at (2, 0)" in words(figure)


@pytest.mark.parametrize(
    ("image", "note"), [((5,), "before padding"), ((3, 4, 5), "every depth"), ((90, 90), "cropped")]
)
@pytest.mark.parametrize("crashed", [False, True])
def test_sample_points_of_other_images(image, note, crashed):
    fault = grid_fault(image, (2,) * len(image), wrong_share=1)
    figure = card(replace(fault, evidence=()) if crashed else fault).find(".//*[@class='sampling']")
    assert note in words(figure)
    assert len(figure.findall("div/svg/use")) == 2 ** len(image)


@pytest.mark.parametrize("code", [TensorProto.STRING, TensorProto.BOOL, TensorProto.COMPLEX64])
def test_sample_points_over_an_image_that_is_not_of_real_numbers(code):
    fault = grid_fault()
    case = fault.witness.case.with_input(0, np.ones((2, 2, 3, 3), helper.tensor_dtype_to_np_dtype(code)))
    assert (
        card(replace(fault, witness=Trial("agreement", case))).find(".//*[@class='pixels']/path") is not None
    )


def test_evidence_that_cannot_be_drawn_costs_only_its_own_figure():
    broken = make_fault(evidence=Evidence(np.zeros(3), got=np.zeros(3), wrong=np.ones(9, bool)))
    page = read_html(html_page(results_of(broken, pad_fault())))
    assert "could not be drawn" in words(page.find(".//*[@id='fault-a1']"))
    assert cells(page, "target", "wrong") == ["0", "1"]


def test_of_several_outputs_the_wrong_ones_are_shown_first_and_by_name():
    right, wrong = np.zeros(2), np.ones(2)
    evidence = [exact_evidence(right, wrong if n == 5 else right, name=f"outputs[{n}]") for n in range(6)]
    shown = card(replace(make_fault(op="Split"), evidence=tuple(evidence)))
    assert [words(title) for title in shown.iter("h3")][:-1] == [f"Output outputs[{n}]" for n in (5, 0, 1, 2)]
    assert "2 more outputs left out" in words(shown)
