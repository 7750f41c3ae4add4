"""Reasons and cells tell what became of the cases."""

from collections import Counter

import pytest
from command_line import QUICK, kernelproof, python_target
from report_samples import read_html, results_of, words

from kernelproof.core.results import without_numbers
from kernelproof.core.text import clip
from kernelproof.judge.finding import Finding
from kernelproof.report import html_page, junit_xml, markdown_summary, pages
from kernelproof.report.terminal import closing_text
from kernelproof.run.record import Record
from kernelproof.run.summary import summarise

RIGHT = Finding("passed", graded=1)


def refused(message):
    return Finding("declined", message=message, raised="NotImplementedError at mine.py:3")


def case(finding, dtype="float32", axes=None, version=25):
    traits = {"version": version, "dtype": dtype, "mode": "edge"} | ({"axes_dtype": axes} if axes else {})
    return Record("id", traits, 1, finding, text="a case")


def summary_of(*records):
    return summarise("Pad", "agreement", list(records), every_cell=False)


def states(*records):
    return {cell.dtype: cell.state for cell in summary_of(*records).cells}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("no uint4", "no uint2"),
        ("float8_e4m3fn", "float8_e5m2fn"),
        ("opset 1 is too old", "opset 11 is too old"),
        ("domain_version of 13", "domain_version of 18"),
        ("no kernel for Pad(19)", "no kernel for Pad(21)"),
        ("Pad-1 is unknown", "Pad-2 is unknown"),
        ("data type: 21", "data type: 22"),
        ("4-bit data", "2-bit data"),
        ("tensor<2xf32>", "tensor<2xf16>"),
    ],
)
def test_numbers_that_name_something_keep_reasons_apart(one, other):
    assert without_numbers(one, "Pad") != without_numbers(other, "Pad")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("size 0 into shape (1,)", "size 12 into shape (2, 3)"),
        ("float32[] is small", "float32[4, -1] is small"),
        ("Index -3 of dim0", "Index 7 of dim2"),
        ("tensor<2x3xf32>", "tensor<40xf32>"),
        ("node Pad_17 at 0x7f3a", "node Pad_204 at 0xbeef"),
        ("scale 1e-05", "scale 0.25"),
    ],
)
def test_sizes_shapes_and_indices_do_not(one, other):
    assert without_numbers(one, "Pad") == without_numbers(other, "Pad")


@pytest.mark.parametrize("render", [closing_text, markdown_summary, html_page, junit_xml])
def test_two_dtypes_from_one_line_are_two_reasons(render):
    records = [case(refused(f"no {dtype}"), dtype) for dtype in ["uint4"] * 31 + ["uint2"] * 11]
    text = render(results_of(sections=[summary_of(*records)]))
    for count, dtype in ((31, "uint4"), (11, "uint2")):
        assert f"({count} cases): no {dtype}" in text or f"{count} cases declined: no {dtype}" in text


def test_every_reason_can_be_read_whole(monkeypatch):
    messages = [f"{'a long story ' * 40}ends in {letter}" for letter in "abcdefghijkl"]
    results = results_of(sections=[summary_of(*(case(refused(message)) for message in messages))])
    assert [reason.text for reason in results.sections[0].reasons] == messages
    text = words(read_html(html_page(results)).find(".//div[@class='check']"))
    assert all(message in text for message in messages)
    monkeypatch.setattr(pages, "MAX_REASONS", 10)
    assert "2 more are left out; results.json lists them all" in words(read_html(html_page(results)))


@pytest.mark.parametrize("limit", range(40, 52))
def test_a_cut_falls_between_words(limit):
    start, _, rest = clip("unsupported " * 30, limit).partition("[…")
    assert {*start.split(), *rest.partition("…]")[2].split()} == {"unsupported"}


def test_a_dtype_is_not_blamed_for_the_refusal_of_another_input():
    assert states(
        case(RIGHT, axes="int64"),
        case(refused("no int32 axes"), axes="int32"),
        case(refused("no int32 axes"), "int8", "int32"),
        case(refused("no uint4"), "uint4", "int32"),
        case(refused("no uint2"), "uint2", "int64"),
    ) == {
        "float32": "passed",
        "int8": "not judged",
        "uint4": "declined",
        "uint2": "declined",
        "int32": "declined",
        "int64": "passed",
    }


def test_a_refusal_that_no_other_cell_explains_stays_in_the_cell():
    assert states(case(RIGHT, axes="int64"), case(refused("rank 7"), axes="int64")) == {
        "float32": "declined",
        "int64": "declined",
    }


def test_a_refusal_under_a_ruling_is_disputed_only_if_the_ruling_may_be_why():
    def ruled(message):
        return Finding("disputed", "wide reflect", f"refused: {message}", raised=refused("").raised)

    records = case(RIGHT), case(refused("no uint4"), "uint4"), case(ruled("no uint4"), "uint4")
    assert states(*records, case(ruled("too wide"), "int8"), case(ruled("old"), "float16", version=1)) == {
        "float32": "passed",
        "uint4": "declined",
        "int8": "disputed",
        "float16": "declined",
    }


def test_a_cell_of_empty_outputs_is_not_green():
    assert states(case(RIGHT), case(Finding("passed"), "int8")) == {"float32": "passed", "int8": "not judged"}


REFUSALS = """\
if "paddings" in node.attributes: raise NotImplementedError("no paddings")
if inputs[3:] and inputs[3] is not None and inputs[3].dtype == np.int32: raise NotImplementedError("axes")
if "int4" in str(output.dtype) or "int2" in str(output.dtype): raise NotImplementedError(f"no {output.dtype}")
"""


@pytest.fixture(scope="module")
def refusing(tmp_path_factory):
    folder = tmp_path_factory.mktemp("refusing")
    options = (
        "--target",
        python_target(folder, REFUSALS),
        "--op",
        "Pad",
        "--check",
        "agreement",
        "--jobs",
        "1",
    )
    return kernelproof(folder, "check", *options, *QUICK).expect(0).section("Pad")


def test_the_counts_of_reasons_agree_with_the_cells(refusing):
    reasons, by_reason = refusing["reasons"], Counter()
    for cell in refusing["cells"]:
        by_verdict = Counter()
        for position, count in cell["reasons"]:
            by_verdict[reasons[position]["verdict"]] += count
            by_reason[position] += count * (cell["role"] == "dtype")
            if (
                reasons[position]["text"].startswith("no ")
                and cell["role"] == "dtype"
                and cell["version"] > 1
            ):
                assert reasons[position]["text"] == f"no {cell['dtype']}"
        assert by_verdict == Counter(cell["counts"]) - Counter(passed=cell["counts"].get("passed", 0))
    assert [reason["count"] for reason in reasons] == [by_reason[n] for n in range(len(reasons))]
    assert len(reasons) > 4


def test_the_cells_of_a_real_run(refusing):
    drawn = [cell for cell in refusing["cells"] if cell["counts"]]
    first = [cell for cell in drawn if cell["version"] == 1]
    assert {cell["state"] for cell in first} == {"declined"}
    assert any("disputed" in cell["counts"] for cell in first)
    declined = {(c["role"], c["dtype"]) for c in drawn if c["state"] == "declined" and c["version"] > 1}
    assert declined <= {("axes_dtype", "int32"), *(("dtype", d) for d in ("int4", "uint4", "int2", "uint2"))}
    assert any(cell["state"] == "not judged" and "axes dtype int32" in cell["note"] for cell in drawn)
