"""Each operator under each check. A test generates, judges and shrinks many cases, over all jobs."""

from kernelproof.pytest_session import SuiteRun


def test_agreement(kernelproof_suite: SuiteRun, kernelproof_operator: str) -> None:
    """Valid cases meet the reference, write all of their output and touch nothing else."""
    kernelproof_suite.require(kernelproof_operator, "agreement")


def test_capture(kernelproof_suite: SuiteRun, kernelproof_operator: str) -> None:
    """Calls capture exactly when the rules say so, and a replay reads the inputs as they are then."""
    kernelproof_suite.require(kernelproof_operator, "capture")


def test_rejection(kernelproof_suite: SuiteRun, kernelproof_operator: str) -> None:
    """Invalid and unsupported cases get the right error, launch nothing and leave the device usable."""
    kernelproof_suite.require(kernelproof_operator, "rejection")


def test_compiles(kernelproof_suite: SuiteRun, kernelproof_operator: str) -> None:
    """NVRTC builds the operator's kernels for every supported architecture."""
    kernelproof_suite.require(kernelproof_operator, "compile")
