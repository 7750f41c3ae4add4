"""The pages in Chromium, opened from files."""

import pytest
from report_browser import BROWSER_ARGUMENTS, find_browser
from report_samples import HOSTILE, hostile_gate, hostile_results, varied_gate, varied_results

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
    page.locator(".card").evaluate_all("cards => cards.forEach(card => card.open = true)")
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
    expect(page.locator("#checks tbody tr:visible")).to_contain_text(["capture"])
    expect(page.locator("#no-match")).to_be_hidden()
    page.select_option("#operator-filter", "GridSample")
    expect(page.locator("#no-match")).to_be_visible()


def test_links_to_failures_work_with_a_filter_on(visit, report):
    page = visit(report, "#fault-grid")
    expect(page.locator("#fault-grid .message")).to_be_in_viewport()
    page.select_option("#verdict-filter", "declined")
    for _ in ("a new address", "the same address"):
        page.click("#checks a[href='#fault-slices']")
        expect(page.locator("#fault-slices .message")).to_be_in_viewport()
        expect(page.locator("#fault-slices summary")).to_be_focused()
        page.select_option("#verdict-filter", "declined")


@pytest.mark.parametrize("clipboard_api", [True, False])
def test_the_copy_button(visit, report, clipboard_api):
    page = visit(report)
    if not clipboard_api:
        page.evaluate("delete Navigator.prototype.clipboard")
    page.click("#fault-pad1 .copy")
    expect(page.locator("#fault-pad1 .copy")).to_have_text("Copied")
    page.evaluate("document.querySelector('header').append(document.createElement('textarea'))")
    page.press("textarea", "ControlOrMeta+v")
    expect(page.locator("textarea")).to_have_value("kernelproof replay 'my reports/failures/pad1'")


def test_the_theme_follows_the_system_and_the_button(visit, report):
    page = visit(report, color_scheme="dark")
    expect(page.locator("header")).to_have_css("background-color", "rgb(25, 29, 35)")
    page.click("#theme")
    expect(page.locator("header")).to_have_css("background-color", "rgb(255, 255, 255)")


@pytest.mark.parametrize(("render", "make"), [(html_page, varied_results), (gate_page, varied_gate)])
def test_a_narrow_screen_needs_no_sideways_scrolling(visit, render, make):
    page = visit(render(make()), viewport={"width": 360, "height": 740})
    open_every_card(page)
    assert page.evaluate("document.documentElement.scrollWidth") == 360


@pytest.mark.parametrize(("render", "make"), [(html_page, hostile_results), (gate_page, hostile_gate)])
def test_users_text_stays_text(visit, render, make):
    page = visit(render(make()))
    open_every_card(page)
    assert page.locator("img").count() == 0
    expect(page.locator(".command pre").first).to_contain_text(HOSTILE[:-4])
    page.locator(".card a").first.click()
    expect(page.locator(".card summary").first).to_be_focused()


def test_failures_can_be_read_without_scripts(visit, report):
    page = visit(report, java_script_enabled=False)
    assert page.locator("#fault-pad1 td.wrong:visible").count() == 2
    assert page.locator("button:visible").count() == 0
