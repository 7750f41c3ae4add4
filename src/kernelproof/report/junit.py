"""JUnit XML: a suite for each check of each operator, and a test for each fault rather than each case."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Literal
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..core.printable import printable
from ..core.results import VERDICTS, Fault, Reason, Results, Section, by_harm
from ..core.text import clip, some_of
from . import digest, gaps
from .commands import repro_from_the_start
from .wording import INCOMPLETE, also_in, plural, reach, unit

_TOTALS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
_MOST_REASONS = 24


@dataclass
class _Test:
    name: str
    outcome: Literal["passed", "failure", "error", "skipped"]
    message: str
    detail: str = ""


def junit_xml(results: Results) -> str:
    root = Element("testsuites", name="kernelproof", time=f"{results.seconds:.3f}")
    if tests := list(_run_tests(results)):
        _add_suite(root, results, "run", tests)
    unproven, places = gaps.unproven(results), digest.places(results)
    for section in _gravest_first(results):
        merged = [pair for pair in places.get((section.op, section.check), []) if pair[0] is not pair[1]]
        tests = list(_section_tests(section, merged)) or [_Test("no cases", "skipped", "nothing was checked")]
        if section.op in unproven and section.check != "compile":
            _withdraw_passes(tests, "no non-empty output of the operator did")
        elif section.failed and all(test.outcome != "failure" for test in tests):
            _withdraw_passes(tests, "others failed")
        suite = _add_suite(root, results, f"{section.op}.{section.check}", tests)
        if section.oracle_faults:
            SubElement(suite, "system-out").text = "\n\n".join(
                f"onnxruntime's fault, not the target's: {fault.symptom}\n{_detail(fault)}"
                for fault in section.oracle_faults
            )
    _count(root)
    indent(root)
    return printable(f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n')


def _gravest_first(results: Results) -> list[Section]:
    order = dict.fromkeys((fault.op, fault.check) for fault in digest.faults(results, "failed"))
    ranks = {key: rank for rank, key in enumerate(order)}
    return sorted(results.sections, key=lambda section: ranks.get((section.op, section.check), len(ranks)))


def _withdraw_passes(tests: list[_Test], why: str) -> None:
    for test in tests:
        if test.outcome == "passed":
            test.outcome = "skipped"
            test.message += f", but {why}"


def _run_tests(results: Results) -> Iterator[_Test]:
    if not results.complete:
        yield _Test("incomplete", "error", INCOMPLETE)
    if results.shard:
        yield _Test(str(results.shard), "skipped", "'kernelproof merge' gives the verdict on the whole run")
    yield from _problem_tests(results.problems)
    for line in gaps.skipped_nodes(results):
        yield _Test(f"not judged: {clip(line, 200)}", "skipped", line)
    if results.verdict == "passed" and not (results.sections or results.shard):
        # A gate reports only what got worse, and CI viewers take a file without tests for a broken job.
        yield _Test("no problems", "passed", "")


def _problem_tests(problems: list[str]) -> Iterator[_Test]:
    for problem in problems:
        yield _Test(clip(problem, 200), "failure", problem)


def _section_tests(section: Section, merged: list[tuple[Fault, Fault]]) -> Iterator[_Test]:
    """`merged` has the section's faults that another entry lists, each with that entry."""
    noun = unit(section.check)
    for fault in by_harm(section.faults):
        name = f"{clip(': '.join(filter(None, [fault.symptom, fault.diagnosis])), 300)} [{fault.id}]"
        if fault.verdict == "failed":
            yield _Test(name, "failure", fault.message, _detail(fault))
        else:
            yield _Test(name, "skipped", f"known: {fault.reason}", _detail(fault))
    for place, entry in merged:
        name = f"{place.verdict}: {clip(place.symptom, 200)} [{place.id}]"
        message = f"{plural(place.count, noun)} {place.verdict}: see [{entry.id}] in {entry.op} {entry.check}"
        yield _Test(name, "skipped", message, _detail(place))
    yield from _reason_tests(section.reasons, noun)
    explained = {fault.verdict for fault in section.faults} | {reason.verdict for reason in section.reasons}
    explained |= {place.verdict for place, entry in merged if place.verdict == entry.verdict}
    for verdict in VERDICTS:
        if (count := section.counts.get(verdict)) and verdict not in explained:
            test = _Test(f"{verdict} {noun}s", "skipped", f"{plural(count, noun)} {verdict}")
            if verdict in ("passed", "failed"):
                test.outcome = "passed" if verdict == "passed" else "failure"
            yield test
    yield from _problem_tests(section.problems)
    if not section.complete:
        yield _Test("incomplete", "error", INCOMPLETE)


def _reason_tests(reasons: list[Reason], noun: str) -> Iterator[_Test]:
    texts = [gaps.reason_text(reason) if reason.refusal else reason.text for reason in reasons]
    messages = [
        f"{plural(r.count, noun)} {r.verdict}: {text}" for r, text in zip(reasons, texts, strict=True)
    ]
    for reason, text, message in zip(reasons[:_MOST_REASONS], texts, messages, strict=False):
        detail = "\n".join(filter(None, [message, reason.raised, reason.case]))
        yield _Test(f"{reason.verdict}: {clip(text, 200)}", "skipped", message, clip(detail))
    if rest := messages[_MOST_REASONS:]:
        message = f"{plural(len(rest), 'more reason')}, which results.json lists"
        yield _Test("more reasons", "skipped", message, clip("\n".join(rest), 10_000))


def _detail(fault: Fault) -> str:
    lines = {
        "Smallest case": clip(fault.case),
        "Result": clip(fault.message),
        "Hit by": reach(fault),
        "Also in": also_in(fault),
        "Nodes": some_of(fault.nodes),
        "Notes": clip(" ".join(fault.notes)),
        "Replay": fault.command,
        "Without kernelproof": repro_from_the_start(fault),
    }
    return "\n".join(f"{label}: {text}" for label, text in lines.items() if text)


def _add_suite(root: Element, results: Results, name: str, tests: list[_Test]) -> Element:
    # A viewer shows the class name beside each test, so that is where the device is named.
    classname = f"kernelproof.{results.run.device}.{name}"
    suite = SubElement(root, "testsuite", name=classname, timestamp=results.run.started)
    properties = SubElement(suite, "properties")
    settings = asdict(results.run)
    for key in ("target", "device", "device_detail", "scope", "profile", "seed"):
        SubElement(properties, "property", name=key, value=str(settings[key]))
    for test in tests:
        case = SubElement(suite, "testcase", classname=classname, name=test.name)
        if test.outcome == "passed":
            SubElement(case, "system-out").text = test.message
        else:
            SubElement(case, test.outcome, message=clip(test.message, 500)).text = test.detail or clip(
                test.message
            )
    _count(suite)
    return suite


def _count(element: Element) -> None:
    for total, tag in _TOTALS.items():
        element.set(total, str(sum(1 for _ in element.iter(tag))))
