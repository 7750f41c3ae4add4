"""Results built for the reports' tests, and a small reader of the HTML made from them."""

from dataclasses import replace
from html.parser import HTMLParser
from xml.etree.ElementTree import TreeBuilder

import numpy as np

from kernelproof.core.case import Case
from kernelproof.core.coverage import ModelCoverage, SkippedNodes
from kernelproof.core.gate_results import Change, GateResults, SpeedComparison
from kernelproof.core.results import Cell, Evidence, Fault, NodeResult, Reason, Results, RunInfo, Section
from kernelproof.core.trial import Trial
from kernelproof.operators.registry import FAMILY_OF, OPERATORS

HOSTILE = (
    "</noscript></pre></script><img src=x onerror=alert(1)> | `a` ``` @octocat #12 [b](c) www.example.com"
    " *d* _e_ $f$ :smile: &amp; \\| ]]> \"'\n# g\0\x1b\udcff\uffff"
)


def run_info(**changes):
    info = RunInfo(
        target="upstream:crate",
        device="host",
        device_detail="g++ 12.2",
        device_reason="no CUDA driver was found",
        scope="Only device code was judged.",
        profile="quick",
        seed=1234,
        strict=False,
        sanitize=False,
        versions={"kernelproof": "0.1.0", "onnx": "1.24.0"},
        started="2026-01-02T03:04:05+00:00",
    )
    return replace(info, **changes)


def make_fault(name="a1", op="Pad", case=None, evidence=None, **changes):
    fault = Fault(
        id=name,
        op=op,
        check="agreement",
        verdict="failed",
        symptom="wrong values",
        count=7,
        where={"mode": ["wrap", "edge"], "crops": [True]},
        case=f"{op} on a small input",
        message="2 of 5 elements are wrong",
        command=f"kernelproof replay 'my reports/failures/{name}'",
        folder=f"failures/{name}",
        witness=Trial("agreement", case) if case else None,
        evidence=(evidence,) if evidence else (),
    )
    return replace(fault, **changes)


def exact_evidence(expected, got, **changes):
    agreeing = Evidence(expected, got=got, oracle=expected, oracle_wrong=np.zeros(expected.shape, bool))
    return replace(agreeing, **{"wrong": np.asarray(got != expected), **changes})


def bounded_evidence(expected, got, bound, **changes):
    low, high = expected - bound, expected + bound
    return exact_evidence(expected, got, low=low, high=high, wrong=~((low <= got) & (got <= high)), **changes)


def pad_fault(name="pad1", **changes):
    case = Case("Pad", 19, {"mode": "wrap"}, (np.arange(4, dtype=np.int32), np.array([-1, 2])))
    evidence = exact_evidence(np.array([1, 2, 3, 1, 2], np.int32), np.array([1, 2, 3, 0, 1], np.int32))
    return make_fault(name, "Pad", case, evidence, **changes)


def sliced_fault():
    expected = np.arange(2 * 3 * 4 * 5, dtype=np.float32).reshape(2, 3, 4, 5)
    got, unwritten = expected.copy(), np.zeros(expected.shape, bool)
    got[1, 0, 2, 3] = -7
    got[1, 2, 3, 3:], unwritten[1, 2, 3, 3:] = 12345, True
    case = Case("Pad", 19, {}, (expected, np.zeros(8, np.int64)))
    return make_fault("slices", "Pad", case, exact_evidence(expected, got, unwritten=unwritten))


def window_fault(size=40):
    cosine = np.cos(2 * np.pi * np.arange(size) / size)
    expected, got = (0.54 - 0.46 * cosine).astype(np.float32), ((25 - 21 * cosine) / 46).astype(np.float32)
    evidence = bounded_evidence(expected, got, np.float32(1e-3), oracle=None, oracle_note="no opset 29")
    return make_fault("window", "HammingWindow", Case("HammingWindow", 29, {}, (np.array(size),)), evidence)


def grid_fault(image=(5, 6), points=(3, 4), wrong_share=0.2, name="grid"):
    random = np.random.default_rng(0)
    x = random.random((2, 2, *image), np.float32)
    grid = random.uniform(-1.3, 1.3, (2, *points, len(image))).astype(np.float32)
    expected = random.random((2, 2, *points), np.float32)
    error = (random.random(expected.shape) < wrong_share) * 10 ** random.uniform(-6, -1, expected.shape)
    evidence = bounded_evidence(expected, (expected + error).astype(np.float32), np.float32(1e-5))
    return make_fault(name, "GridSample", Case("GridSample", 20, {"mode": "linear"}, (x, grid)), evidence)


def results_of(*faults, **changes):
    sections = {}
    for fault in faults:
        section = sections.setdefault(fault.op, Section(fault.op, "agreement", {"passed": 90}, graded=80))
        section.faults.append(fault)
        section.counts[fault.verdict] = section.counts.get(fault.verdict, 0) + fault.count
    clean = [Section("Pad", "agreement", {"passed": 90}, graded=80)]
    return replace(Results(run_info(), list(sections.values()) or clean), **changes)


def varied_results():
    """Every verdict, check and kind of figure."""
    known = pad_fault("old", verdict="known", reason="waiting for a fix")
    results = results_of(pad_fault(), sliced_fault(), window_fault(), grid_fault(), known, seconds=12.5)
    pad, window, grid = results.sections
    pad.counts |= {"declined": 4, "disputed": 2}
    pad.reasons = [Reason("declined", "strings are not supported", 4), Reason("disputed", "wide reflect", 2)]
    pad.cells = [
        Cell(18, "dtype", "float32", "constant", {"passed": 5}),
        Cell(19, "dtype", "float32", "constant", {"passed": 5, "declined": 1}),
        Cell(19, "dtype", "float32", "wrap", {"passed": 5, "failed": 2}),
        Cell(19, "dtype", "int8", "constant", {}),
        Cell(19, "dtype", "int8", "wrap", {"disputed": 2}),
        Cell(19, "axes_dtype", "int32", "", {"known": 1}),
        Cell(19, "axes_dtype", "int64", "", {"not run": 1}),
    ]
    pad.nodes = [NodeResult(["/encoder/Pad", "/encoder/Pad_1"], {"passed": 20}, True)]
    window.worst_share, window.share_histogram = 0.42, [50, 20, 10, 9, 1, 0, 0, 0, 0, 0]
    window.votes = {"agreed": 80, "known fault": 3, "abstained": 14}
    grid.oracle_faults = [make_fault("theirs", "GridSample", symptom="far coordinates")]
    results.sections[1:1] = [
        Section("Pad", "capture", {"not run": 3}, reasons=[Reason("not run", "no way to capture", 3)]),
        Section("Pad", "compile", {"passed": 1000}),
    ]
    return results


def varied_gate():
    fault = pad_fault()
    before = (exact_evidence(fault.evidence[0].expected, fault.evidence[0].expected),)
    changes = [
        Change(
            "Pad/wrap crop", "correctness", "worse", "Pad", "now fails", "passed", "failed", "", fault, before
        ),
        Change(
            "spill", "compilation", "worse", "OneHot", "spills", "0 bytes", "8 bytes", "faster all the same"
        ),
        Change("mended", "correctness", "better", "GridSample", "now passes", "failed", "passed"),
        Change("noisy", "speed", "inconclusive", "Pad", "too noisy", "250 us", "275 us"),
    ]
    return GateResults(
        results_of(window_fault(), run=run_info(target="git:main")),
        varied_results(),
        changes,
        not_run={"accuracy": "no bounded operator was chosen"},
        not_judged=["pad.rs changed outside its CUDA source"],
        timings=[SpeedComparison("pad-halo", "Pad", 250, 275, "inconclusive")],
    )


def merged_fault(**changes):
    """One fault in two checks of Pad and in two other operators."""
    also = [
        make_fault("captured", check="capture", count=2, where={"large": [True]}),
        make_fault("hamming", "HammingWindow", count=3),
        make_fault("hann", "HannWindow", count=4),
    ]
    told = {
        "diagnosis": "The sign of zero is lost.",
        "notes": ["Shrinking was cut short."],
        "repro": "failures/zero/repro.py",
    }
    return pad_fault("zero", also=also, **told | changes)


def invalid_fault(name="extra", op="Pad", **changes):
    return make_fault(name, op, check="rejection", symptom="accepted invalid input (extra input)", **changes)


def merged_results(*faults):
    """Each place of each fault is counted in its own section."""
    sections = {}
    for fault in faults:
        for place in fault.places:
            fresh = Section(place.op, place.check, {"passed": 90}, graded=80)
            section = sections.setdefault((place.op, place.check), fresh)
            section.counts[fault.verdict] = section.counts.get(fault.verdict, 0) + place.count
            place.verdict = fault.verdict
            if place is fault:
                section.faults.append(fault)
            else:
                section.merged_into.append(fault.id)
    return Results(run_info(), list(sections.values()))


def graded_results():
    """Listed from the least harm to the most."""
    crash = make_fault("dies", "OneHot", symptom="crash", count=1)
    return merged_results(invalid_fault(), merged_fault(), crash)


def large_results(operators=167, faults=100, versions=4):
    """Some operators of the registry, and as many more as it takes that no family holds."""
    signal = [op for op in OPERATORS if FAMILY_OF[op] == "signal"]
    # Only the first 40 get faults.
    ops = [*list(OPERATORS)[:13], *(f"Custom{number}" for number in range(148)), *signal][:operators]
    dtypes = [f"{kind}{bits}" for kind in ("float", "int", "uint") for bits in (4, 8, 16, 32, 64)]
    sections = {}
    for op in ops:
        cells = [
            Cell(version, "dtype", dtype, mode, {"passed": 3, "declined": 1}, reasons=[(0, 1)])
            for version in range(1, versions + 1)
            for dtype in dtypes
            for mode in ("first", "second")
        ]
        counts = {"passed": 3 * len(cells), "declined": len(cells)}
        reason = Reason("declined", f"{op} takes no rank above 5", len(cells), case=f"{op} of rank 6")
        sections[op, "agreement"] = Section(op, "agreement", counts, reasons=[reason], graded=9, cells=cells)
        for check in ("capture", "rejection"):
            sections[op, check] = Section(op, check, {"passed": 30}, graded=30)
    for number in range(faults):
        op = ops[number * 7 % min(40, operators)]
        fault = (make_fault if number % 5 < 3 else invalid_fault)(f"f{number}", op)
        section = sections[op, fault.check]
        section.faults.append(fault)
        section.counts["failed"] = section.counts.get("failed", 0) + fault.count
    return Results(run_info(), list(sections.values()))


def hostile_results():
    """HOSTILE wherever a user's text can arrive."""
    strings = np.array([HOSTILE], object)
    case = Case("Pad", 19, {HOSTILE: HOSTILE}, (strings,))
    texts = dict.fromkeys(
        ["symptom", "case", "message", "command", "folder", "reason", "diagnosis", "repro"], HOSTILE
    )
    evidence = exact_evidence(strings, np.array(["<b>"], object), oracle_note=HOSTILE)
    fault = make_fault(nodes=[HOSTILE], where={HOSTILE: [HOSTILE]}, evidence=evidence)
    fault = replace(fault, witness=Trial("rejection", case, case, HOSTILE), notes=[HOSTILE], **texts)
    fault.also = [replace(fault, id="a3", check="capture")]
    texts = dict.fromkeys(["target", "device_detail", "device_reason", "scope"], HOSTILE)
    run = run_info(models=[HOSTILE], versions={HOSTILE: HOSTILE}, **texts)
    results = results_of(fault, replace(fault, id="a2", verdict="known"), run=run, problems=[HOSTILE])
    section = results.sections[0]
    section.reasons, section.problems = [Reason("declined", HOSTILE, 1, HOSTILE, HOSTILE)], [HOSTILE]
    section.cells = [Cell(19, "dtype", "int8", HOSTILE, {"declined": 1}, note=HOSTILE, reasons=[(0, 1)])]
    section.warnings, results.not_checked = [HOSTILE], [HOSTILE]
    results.model_coverage = ModelCoverage(2, 1, {HOSTILE: SkippedNodes(1, HOSTILE)})
    section.nodes, section.oracle_faults = [NodeResult([HOSTILE], {"failed": 1})], [fault]
    return results


def hostile_gate():
    results = hostile_results()
    change = Change(
        HOSTILE, "correctness", "worse", "Pad", HOSTILE, HOSTILE, HOSTILE, fault=results.faults[0]
    )
    changes = [change, replace(change, key="other", accepted=HOSTILE)]
    timings = [SpeedComparison(HOSTILE, "Pad", 0, 1, "slower")]
    return GateResults(results, results, changes, {"speed": HOSTILE}, [HOSTILE], timings, [HOSTILE])


class _Reader(HTMLParser):
    def __init__(self):
        super().__init__()
        self.tree = TreeBuilder()

    def handle_starttag(self, tag, attributes):
        if tag not in ("meta", "link"):
            self.tree.start(tag, {name: value or "" for name, value in attributes})

    def handle_endtag(self, tag):
        assert self.tree.end(tag).tag == tag

    def handle_data(self, data):
        self.tree.data(data)


def read_html(html):
    """The page as an element tree, drawings included. Tags must nest properly."""
    reader = _Reader()
    reader.feed(html)
    return reader.tree.close()


def words(element):
    return " ".join("".join(element.itertext()).split())


def texts(element, path):
    return [words(each) for each in element.iterfind(path)]
