"""A sanitizer that did not check is never taken for one that found nothing."""

import importlib
from contextlib import closing

import pytest

from kernelproof.core.errors import SetupError
from kernelproof.run.workers.worker import Worker
from kernelproof.targets.sanitizers import finding

BANNER = "========= COMPUTE-SANITIZER\n"
UNSUPPORTED = "========= Error: Device not supported.\n"
OVERREAD = "========= Invalid __global__ read of size 4 bytes\n=========     at f+0x70 in f.cu:14\n"


@pytest.mark.parametrize(
    "line",
    [
        "========= Internal Sanitizer Error: The Sanitizer encountered an error while launching f and didn't "
        "track the launch. Errors might go undetected. (Unable to allocate enough memory)",
        UNSUPPORTED.strip(),
        "========= Error: Failed to initialize WDDM debugger interface.",
        "========= Error: Target application terminated before first instrumented API call",
        "========= Error: No attachable process found.",
        "========= ERROR SUMMARY: 2 errors",
        "========= Words that no release has printed yet",
        "==7==ASan runtime does not come first in initial library list; you should either link runtime",
        "==7==Shadow memory range interleaves with an existing memory mapping.",
        "==7==ERROR: AddressSanitizer failed to allocate 0xdfff0001000 (15392894357504) bytes",
        "==7==ERROR: AddressSanitizer: allocator is out of memory trying to allocate 0x10 bytes",
        "==7==Sanitizer CHECK failed: sanitizer_allocator_primary64.h:73",
        "AddressSanitizer: CHECK failed: asan_interceptors.cpp:335",
        "ERROR: ld.so: object 'libasan.so' from LD_PRELOAD cannot be preloaded: ignored.",
    ],
)
@pytest.mark.parametrize("after", ["", OVERREAD])
def test_it_says_that_it_could_not_check(line, after):
    with pytest.raises(SetupError, match="the sanitizer could not check") as raised:
        finding(f"{BANNER}a kernel's words without a line break{line}\n{after}".strip())
    assert line in str(raised.value)


@pytest.mark.parametrize(
    "line",
    [
        "========= RACECHECK SUMMARY: 0 hazards displayed (0 errors, 0 warnings)",
        "========= \n=========     and the late end of an earlier report",
        "========= Error: process didn't terminate successfully",
        "==7==WARNING: AddressSanitizer failed to allocate 0x10000000000 bytes",
        "========= a heading from a kernel =========",
    ],
)
def test_what_does_not_mean_that(line):
    assert finding(BANNER + line) is None


def test_trouble_that_follows_from_a_fault_does_not_hide_it():
    log = (
        f"{OVERREAD}========= Internal Sanitizer Error: The Sanitizer failed to handle a hardware exception."
    )
    assert finding(log).symptom == "sanitizer: out-of-bounds read"


@pytest.mark.parametrize(
    "chatter", [b"a line from a kernel\n" * 50_000, b"x" * 10**6], ids=["lines", "one line"]
)
def test_much_other_output_does_not_push_a_sanitizers_words_out(chatter):
    with closing(Worker(importlib.import_module, "os")) as worker:

        def log_of(*parts):
            for part in parts:
                worker.call("write", 2, part)
            return worker.take_log()

        log = log_of(chatter, OVERREAD.encode(), chatter, b"the end")
        assert (finding(log).symptom, log[-7:]) == ("sanitizer: out-of-bounds read", "the end")
        assert len(log) < len(chatter) / 10
        with pytest.raises(SetupError, match="Device not supported"):
            finding(log_of(UNSUPPORTED.encode(), chatter))
        assert log_of() == ""
