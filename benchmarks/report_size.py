"""How large the HTML report gets, and how long Chromium takes to open it.

PYTHONPATH=tests/unit python benchmarks/report_size.py
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright
from report_browser import BROWSER_ARGUMENTS, find_browser
from report_samples import grid_fault, large_results, pad_fault, results_of

from kernelproof.report import html_page

REPEATS = 5
PAINTED = (
    "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(() => done(performance.now()))))"
)
WORKLOADS = {
    "no failures": results_of,
    "200 small failures": lambda: results_of(*(pad_fault(str(number)) for number in range(200))),
    "200 failures of 4,608 elements": lambda: results_of(
        *(grid_fault((60, 60), (24, 48), 0.6, str(number)) for number in range(200))
    ),
    "1 failure of 10 million elements": lambda: results_of(grid_fault((1250, 2000), (1250, 2000), 0.001)),
    "167 operators, 100 faults": large_results,
}


def seconds_to_open(browser: Browser, file: Path) -> float:
    """From the start of navigation to the first frame painted after loading."""
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.goto(file.as_uri())
        return float(page.evaluate(PAINTED)) / 1000


def main() -> None:
    if not (path := find_browser()):
        sys.exit("Install Chromium, or set KERNELPROOF_BROWSER to its path.")
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=path, args=BROWSER_ARGUMENTS)
        file = Path(folder, "index.html")
        print(f"Chromium {browser.version}\n{'':34}{'MB':>6}{'write (s)':>11}{'open (s)':>10}{'ratio':>7}")
        baseline = 0.0
        for name, make_results in WORKLOADS.items():
            results = make_results()
            start = time.perf_counter()
            size = file.write_bytes(html_page(results).encode())
            written = time.perf_counter() - start
            opened = statistics.median(seconds_to_open(browser, file) for _ in range(REPEATS))
            baseline = baseline or opened
            print(f"{name:34}{size / 1e6:6.2f}{written:11.2f}{opened:10.2f}{opened / baseline:7.1f}")


if __name__ == "__main__":
    main()
