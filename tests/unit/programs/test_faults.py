import signal
import subprocess

import pytest
from command_line import COMMAND, kernelproof

from kernelproof.cli import main


@pytest.fixture(scope="module")
def place(sources):
    lines = (sources / "faults.cu").read_text().splitlines()
    return {line.rpartition("// ")[2]: f"faults.cu:{number}" for number, line in enumerate(lines, 1)}


@pytest.fixture
def run(capfd):
    def status_and_messages(*words):
        return main(["run", *map(str, words)]), capfd.readouterr().err

    return status_and_messages


def started(program, part):
    return subprocess.run([program, part], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("part", "start", "more"),
    [
        (
            "overrun",
            "out-of-bounds write: {writes}: write of 4 bytes at offset 16",
            "block (1, 0, 0), thread (1, 0, 0)",
        ),
        (
            "underrun",
            "out-of-bounds read: {reads}: read of 4 bytes at offset -4",
            "16 bytes, allocated at {allocates}",
        ),
        ("one-byte", "out-of-bounds write: {writes}: write of 1 byte at offset 16", "copy [with T = char]"),
        ("far", "out-of-bounds write: {writes}", "offset 4194304"),
        ("memcpy", "out-of-bounds write: {memcpy}", "17 bytes"),
        ("variable", "out-of-bounds write: {writes}", "the variable device_table (16 bytes)"),
        ("freed", "use after free: {reads}", "freed at {frees}"),
        ("graph-kernel", "use after free: {reads}", "replayed by a graph"),
        ("graph-memset", "use after free: a graph's memset", "allocated at {allocates}"),
        ("heap", "host pointer: {reads}", "copy"),
        ("stack", "host pointer: {writes}", "copy"),
        ("global", "host pointer: {reads}", "copy"),
        ("constant", "host pointer: {reads}", "constant data"),
        ("symbol", "host pointer: {reads}", "cudaGetSymbolAddress"),
        ("misaligned", "misaligned access", "offset 4 of a device allocation"),
        ("assertion", "assertion failed: {assertion}", "value == 1"),
        ("trap", "trap: {trap}", "stop"),
        ("barrier", "divergent barrier", "diverge"),
        ("copy", "out-of-bounds read: a copy", "17 bytes"),
        ("memset", "out-of-bounds write: a memset", "offset 4"),
        ("double-free", "use after free: a second free", "freed at {frees}"),
        ("dereference", "device pointer in host code: host code at {dereference}", "{allocates}"),
        ("managed", "out-of-bounds write: host code at {managed}", "offset 16 of a managed allocation"),
        ("capture", "failed capture: a graph is launched", "the call at {spoils}"),
        ("unread", "invalid launch", "never read the error: {{anonymous}}::insist cannot have a block"),
        ("library", "device pointer in host code: host code at {library}", "{allocates}"),
    ],
)
def test_a_fault_is_named_and_exits_1(program, place, part, start, more):
    done = started(program, part)
    assert done.returncode == 1
    assert done.stderr.startswith(f"kernelproof: {start.format_map(place)}")
    assert more.format_map(place) in done.stderr


@pytest.mark.parametrize("part", ["exit", "_exit", "quick_exit", "abort", "reset"])
def test_no_way_out_hides_a_fault(program, part):
    assert started(program, part).returncode == 1


@pytest.mark.parametrize("part", ["launches", "memory", "streams"])
def test_right_programs_are_clean_even_when_sanitized(program, run, part):
    assert run("--sanitize", "--", program, part)[0] == 0


def test_new_memory_is_poisoned(program):
    assert started(program, "poison").stdout.startswith("fetched(four()): -1\n")


def test_a_launch_that_reaches_ptx_is_not_run_and_the_program_goes_on(program, place, run):
    status, messages = run("--", program, "ptx")
    assert status == 2
    assert f"not run: {place['ptx']} uses inline PTX" in messages
    status, messages = run("--", program, "ptx-then-overrun")
    assert status == 1
    assert "An earlier launch was not run" in messages


@pytest.mark.parametrize(
    ("kibibytes", "status", "message"), [(4_000_000, 1, "memory race"), (1_000_000, 2, "ulimit -v")]
)
def test_a_limit_on_addresses_is_lived_with_or_named(program, run, kibibytes, status, message):
    found, messages = run("--sanitize", "--", "sh", "-c", f'ulimit -v {kibibytes}; "$0" race', program)
    assert found == status
    assert message in messages


def test_an_empty_launch_is_mentioned_only_if_the_program_did_not_read_its_error(program):
    done = started(program, "empty")
    assert done.returncode == 0
    assert "never read the error: {anonymous}::insist cannot have a grid of (0, 1, 1)" in done.stderr
    assert "never read" not in started(program, "launches").stderr


@pytest.mark.parametrize(
    ("part", "symptom"), [("race", "global memory race"), ("overflow", "signed-integer-overflow")]
)
def test_sanitize_finds_more(program, place, run, part, symptom):
    assert started(program, part).returncode == 0
    status, messages = run("--sanitize", "--", program, part)
    assert status == 1
    assert f"sanitizer: {symptom}: {place[part]}" in messages


def test_a_script_cannot_swallow_a_fault(program, run):
    status, messages = run("--", "sh", "-c", '"$0" overrun 2>/dev/null; true', program)
    assert status == 1
    assert "FAILED with out-of-bounds write" in messages


def test_run_passes_on_input_output_status_and_signals(program, tmp_path):
    done = subprocess.run([*COMMAND, "run", "--", program, "echo"], input="x", capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (7, "x", "")
    kernelproof(tmp_path, "run", "--", program, "host-assertion").expect(-signal.SIGABRT)


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [("true", 0, "no kernel ran on the host device"), ("./absent", 2, "cannot start ./absent")],
)
def test_run_says_when_it_checked_nothing(run, command, status, message):
    found, messages = run("--", command)
    assert found == status
    assert message in messages
