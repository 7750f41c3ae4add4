"""The pages in Chromium, opened from files."""

import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from command_line import QUICK, kernelproof, python_target
from report_browser import BROWSER_ARGUMENTS, find_browser
from report_samples import (
    HOSTILE,
    graded_results,
    hostile_gate,
    hostile_results,
    large_results,
    varied_gate,
    varied_results,
)

from kernelproof.core.results import Reason
from kernelproof.report import gate_page, html_page

sync_api = pytest.importorskip("playwright.sync_api", reason="needs playwright")
expect = sync_api.expect


@pytest.fixture(scope="module")
def browser():
    if not (path := find_browser()):
        pytest.skip("needs Chromium: install it, or set KERNELPROOF_BROWSER to its path")
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=BROWSER_ARGUMENTS)


@pytest.fixture(scope="module")
def report():
    return html_page(varied_results())


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a page, and afterwards checks that it loaded nothing else and logged nothing."""
    file, events = tmp_path / "index.html", []

    def open_page(html, fragment="", **options):
        file.write_text(html, encoding="utf-8")
        page = browser.new_context(offline=True, **options).new_page()
        page.on("request", lambda request: events.append(request.url.partition("#")[0]))
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda detail: events.append(str(detail)))
        page.goto(file.as_uri() + fragment)
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
    assert set(events) == {file.as_uri()}


def visible_cards(page):
    return page.locator(".card:visible").evaluate_all("cards => cards.map(card => card.id)")


def open_every_card(page):
    page.locator("details").evaluate_all("cards => cards.forEach(card => card.open = true)")
    expect(page.locator("noscript")).to_have_count(0)


def test_a_failure_is_drawn_when_opened_and_its_slices_follow_the_keyboard(visit, report):
    page = visit(report)
    expect(page.locator("#fault-pad1 summary")).to_be_in_viewport()
    expect(page.locator("#fault-pad1 td.wrong")).to_have_text(["0", "1"])
    card = page.locator("#fault-slices")
    assert card.locator("table").count() == 0
    card.locator("summary").press("Enter")
    expect(card.locator("td.wrong:visible")).to_have_text("-7.0")
    card.get_by_label("Slice").press("End")
    expect(card.locator("td.unwritten:visible")).to_have_count(2)
    expect(card.locator("td.wrong:visible")).to_have_count(0)
    expect(card.locator(".heat:visible")).to_contain_text("slice [1, 2, :, :]")


def test_filters(visit, report):
    page = visit(report)
    page.select_option("#operator-filter", "Pad")
    assert visible_cards(page) == ["fault-pad1", "fault-slices", "fault-old"]
    page.select_option("#verdict-filter", "known")
    assert visible_cards(page) == ["fault-old"]
    page.select_option("#verdict-filter", "not run")
    expect(page.locator(".check:visible")).to_contain_text(["capture"])
    expect(page.locator(".check:visible")).to_have_count(1)
    expect(page.locator("#no-match")).to_be_hidden()
    page.select_option("#operator-filter", "GridSample")
    expect(page.locator("#no-match")).to_be_visible()


def test_links_to_failures_work_with_a_filter_on(visit, report):
    page = visit(report, "#fault-grid")
    expect(page.locator("#fault-grid .message")).to_be_in_viewport()
    page.click(".operator[data-op='Pad'] > summary")
    page.select_option("#verdict-filter", "declined")
    for _ in ("once", "and again"):
        page.click("#operators a[href='#fault-slices']")
        expect(page.locator("#fault-slices .message")).to_be_in_viewport()
        expect(page.locator("#fault-slices summary")).to_be_focused()
        page.select_option("#verdict-filter", "declined")


def test_a_merged_fault_matches_each_operator_and_counts_follow_the_filter(visit):
    page = visit(html_page(graded_results()))
    assert visible_cards(page) == ["fault-dies", "fault-zero"]
    page.select_option("#operator-filter", "HannWindow")
    assert visible_cards(page) == ["fault-zero"]
    expect(page.locator("h2:visible")).to_have_text(["Failures 1", "Operators 1"])
    expect(page.locator(".family > summary:visible")).to_have_text("signal 1 ✓ 90 passed ✕ 4 failed")
    expect(page.locator(".tiles b")).to_have_text(["90", "4", "0", "0", "0", "0"])
    page.click(".operator:visible a")
    expect(page.locator("#fault-zero > summary")).to_be_focused()
    page.select_option("#operator-filter", "Pad")
    assert visible_cards(page) == ["fault-zero", "fault-extra"]
    page.select_option("#operator-filter", "")
    assert visible_cards(page) == ["fault-dies", "fault-zero"]
    expect(page.locator("h2:visible")).to_have_text(["Failures 3", "Operators 4"])
    expect(page.locator(".tiles b").first).to_have_text("540")


def test_a_link_opens_a_folded_fault_and_another_place_of_a_merged_one(visit):
    page = visit(html_page(graded_results()), "#fault-extra")
    expect(page.locator("#fault-extra .message")).to_be_in_viewport()
    page.evaluate("location.hash = 'fault-hann'")
    expect(page.locator("#fault-hann .command")).to_be_in_viewport()


@pytest.mark.parametrize(
    ("render", "make", "verdict", "shown"),
    [
        (html_page, varied_results, "declined", ["Declines", "Operators"]),
        (gate_page, varied_gate, "regression", ["Regressions", "Operators"]),
    ],
)
def test_filters_keep_what_matches_leave_no_dead_link_and_survive_a_reload(
    visit, render, make, verdict, shown
):
    results = make()
    getattr(results, "target", results).sections[0].reasons[0].case = "a small case"
    page = visit(render(results))
    everything = page.locator("nav a:visible").all_inner_texts()
    page.select_option("#operator-filter", "Pad")
    page.select_option("#verdict-filter", verdict)
    page.click("nav a[href='#operators']")
    page.reload()
    expect(page.locator("#operator-filter")).to_have_value("Pad")
    expect(page.locator("#verdict-filter")).to_have_value(verdict)
    expect(page.locator("nav a:visible")).to_have_text(shown)
    expect(page.locator("main > section:visible")).to_have_count(len(shown))
    for name in ("operator", "verdict"):
        page.select_option(f"#{name}-filter", "")
    expect(page.locator("nav a:visible")).to_have_text(everything)


def test_cells_open_their_reasons_by_mouse_and_by_keyboard(visit):
    results = varied_results()
    results.sections[0].cells[1].reasons = [(0, 1)]
    results.sections[0].cells[4].reasons = [(1, 2)]
    page = visit(html_page(results), "#op=Pad")
    explanation = page.locator(".explanation > *")
    page.click("td.declined")
    expect(explanation).to_have_text(
        [
            "v19 dtype float32 constant: declined (5 passed, 1 declined)",
            "1 declined: strings are not supported",
        ]
    )
    for key in ("ArrowDown", "ArrowLeft", "ArrowRight"):  # To the left is a gap.
        page.keyboard.press(key)
    expect(explanation).to_have_text(["v19 dtype int8 wrap: 2 disputed", "2 disputed: wide reflect"])
    page.keyboard.press("Escape")
    expect(explanation).to_have_count(0)
    page.keyboard.press("Tab")
    expect(explanation).to_have_text(["v19 axes dtype int64: 1 not run"])
    page.keyboard.press("Shift+Tab")
    expect(page.locator("td.disputed")).to_be_focused()


def test_a_long_run_opens_as_faults_and_closed_families(visit):
    page = visit(html_page(large_results(versions=1)))
    assert len(visible_cards(page)) == 60
    assert page.locator(".operator:visible, .body:visible, table").count() == 0
    page.select_option("#operator-filter", "Custom140")
    expect(page.locator(".family > summary:visible")).to_contain_text("other 1")
    expect(page.locator("[data-cell]:visible")).to_have_count(30)


def test_commands_work_from_a_folder_that_was_moved(browser, tmp_path):
    project = tmp_path / "project"
    project.mkdir()
    target = python_target(project, "output = output + np.ones_like(output)")
    options = "--target", target, "--op", "HannWindow", "--check", "agreement", "--jobs", "1"
    moved = kernelproof(project, "check", *options, *QUICK).expect(1).out.rename(tmp_path / "it's a #1 $dir%")
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.goto((moved / "index.html").as_uri())
        from_page = page.locator(".command pre").first.text_content()
        expect(page.locator(".where-to-run").first).to_contain_text("Run from your project's root")
    from_summary = re.search("```sh\n(.*)", (moved / "summary.md").read_text())[1]
    define = f'kernelproof() {{ {shlex.quote(sys.executable)} -P -m kernelproof "$@"; }}'
    (moved / "mine.py").write_text(Path(project, "mine.py").read_text())
    for command, folder in ((from_page, project), (from_summary, moved)):
        done = subprocess.run(
            ["sh", "-c", f"{define}; {command}"], cwd=folder, capture_output=True, text=True
        )
        assert (done.returncode, done.stdout.splitlines()[-1:]) == (1, ["1 failed"]), done.stderr


def test_the_script_s_command_and_the_entry_that_accepts_a_regression(visit, tmp_path):
    page = visit(html_page(graded_results()))
    command = page.locator("#fault-zero .command pre").nth(1).text_content()
    assert shlex.split(command) == ["python", f"{tmp_path}/failures/zero/repro.py"]
    entry = visit(gate_page(varied_gate())).locator(".accepting pre").text_content()
    assert tomllib.loads(entry)["regression"][0]["key"] == "Pad/wrap crop"


@pytest.mark.parametrize("clipboard_api", [True, False])
def test_the_copy_button(visit, report, clipboard_api, tmp_path):
    page = visit(report)
    if not clipboard_api:
        page.evaluate("delete Navigator.prototype.clipboard")
    page.click("#fault-pad1 .copy")
    expect(page.locator("#fault-pad1 .copy")).to_have_text("Copied")
    page.evaluate("document.querySelector('header').append(document.createElement('textarea'))")
    page.press("textarea", "ControlOrMeta+v")
    expect(page.locator("textarea")).to_have_value(
        shlex.join(["kernelproof", "replay", f"{tmp_path}/failures/pad1"])
    )


def test_the_theme_follows_the_system_and_the_button(visit, report):
    page = visit(report, color_scheme="dark")
    expect(page.locator("header")).to_have_css("background-color", "rgb(25, 29, 35)")
    page.click("#theme")
    expect(page.locator("header")).to_have_css("background-color", "rgb(255, 255, 255)")


@pytest.mark.parametrize(("render", "make"), [(html_page, varied_results), (gate_page, varied_gate)])
def test_a_narrow_screen_needs_no_sideways_scrolling(visit, render, make):
    results = make()
    getattr(results, "target", results).sections[0].reasons.append(Reason("declined", "long_word" * 20, 1))
    page = visit(render(results), viewport={"width": 360, "height": 740})
    open_every_card(page)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    edges = page.locator(".reason, .badge, .command, .list td").evaluate_all(
        "all => all.map(each => each.getBoundingClientRect().right)"
    )
    assert 0 < max(edges) <= 360


@pytest.mark.parametrize(("render", "make"), [(html_page, hostile_results), (gate_page, hostile_gate)])
def test_users_text_stays_text(visit, render, make):
    page = visit(render(make()))
    open_every_card(page)
    assert page.locator("img").count() == 0
    expect(page.locator(".command pre").first).to_contain_text(HOSTILE[:-4])
    page.locator("td.declined").first.click()
    expect(page.locator(".explanation").first).to_contain_text("<img src=x onerror=alert(1)>")
    assert page.locator("img").count() == 0
    page.locator(".card a").first.click()
    expect(page.locator(".card summary").first).to_be_focused()


def test_failures_can_be_read_without_scripts(visit, report):
    page = visit(report, java_script_enabled=False)
    assert page.locator("#fault-pad1 td.wrong:visible").count() == 2
    assert page.locator("button:visible").count() == 0
