"""JUnit XML: a suite for each check of each operator, and a test for each fault rather than each case."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Literal
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..core.printable import printable
from ..core.results import VERDICTS, Fault, Results, Section
from . import gaps
from .wording import INCOMPLETE, clip, plural, some_of, unit, where

_TOTALS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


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
    unproven = gaps.unproven(results)
    for section in results.sections:
        tests = list(_section_tests(section)) or [_Test("no cases", "skipped", "nothing was checked")]
        if section.op in unproven and section.check != "compile":
            _withdraw_passes(tests)
        suite = _add_suite(root, results, f"{section.op}.{section.check}", tests)
        if section.oracle_faults:
            SubElement(suite, "system-out").text = "\n\n".join(
                f"onnxruntime's fault, not the target's: {fault.symptom}\n{_detail(fault)}"
                for fault in section.oracle_faults
            )
    _count(root)
    indent(root)
    return printable(f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n')


def _withdraw_passes(tests: list[_Test]) -> None:
    for test in tests:
        if test.outcome == "passed":
            test.outcome = "skipped"
            test.message += ", but no non-empty output of the operator did"


def _run_tests(results: Results) -> Iterator[_Test]:
    if not results.complete:
        yield _Test("incomplete", "error", INCOMPLETE)
    yield from _problem_tests(results.problems)
    for line in gaps.skipped_nodes(results):
        yield _Test(f"not judged: {clip(line, 200)}", "skipped", line)
    if results.verdict == "passed" and not results.sections:
        # A gate reports only what got worse, and CI viewers take a file without tests for a broken job.
        yield _Test("no problems", "passed", "")


def _problem_tests(problems: list[str]) -> Iterator[_Test]:
    for problem in problems:
        yield _Test(clip(problem, 200), "failure", problem)


def _section_tests(section: Section) -> Iterator[_Test]:
    noun = unit(section.check)
    for fault in section.faults:
        name = f"{clip(fault.symptom, 200)} [{fault.id}]"
        if fault.verdict == "failed":
            yield _Test(name, "failure", fault.message, _detail(fault))
        else:
            yield _Test(name, "skipped", f"known: {fault.reason}", _detail(fault))
    for reason in section.reasons:
        message = f"{plural(reason.count, noun)} {reason.verdict}: {reason.text}"
        detail = "\n".join(filter(None, [message, reason.raised, reason.case]))
        yield _Test(f"{reason.verdict}: {clip(reason.text, 200)}", "skipped", message, clip(detail))
    explained = {fault.verdict for fault in section.faults} | {reason.verdict for reason in section.reasons}
    for verdict in VERDICTS:
        if (count := section.counts.get(verdict)) and verdict not in explained:
            test = _Test(f"{verdict} {noun}s", "skipped", f"{plural(count, noun)} {verdict}")
            if verdict in ("passed", "failed"):
                test.outcome = "passed" if verdict == "passed" else "failure"
            yield test
    yield from _problem_tests(section.problems)
    if not section.complete:
        yield _Test("incomplete", "error", INCOMPLETE)


def _detail(fault: Fault) -> str:
    lines = {
        "Smallest case": clip(fault.case),
        "Result": clip(fault.message),
        "Hit by": f"{plural(fault.count, unit(fault.check))} {where(fault)}".strip(),
        "Nodes": some_of(fault.nodes),
        "Replay": fault.command,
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
