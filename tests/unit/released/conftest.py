import shutil

import pytest
from command_line import kernelproof
from released.first_release import (
    ADAPTER,
    CHECK_MODEL,
    CHECK_WRONG,
    GATE_WRONG,
    SMALL,
    STORED,
    WRONG_EDITS,
    commit_kernels,
    edit,
    write_adapter,
    write_mixed_model,
    write_wrong_kernels,
)


@pytest.fixture(scope="session")
def wrong_check(tmp_path_factory):
    """The command of results.json, into a folder that holds the failures that it saved then."""
    folder = tmp_path_factory.mktemp("wrong_check")
    write_wrong_kernels(folder)
    shutil.copytree(STORED / "kernel_failures", folder / "reports/latest/failures")
    return kernelproof(folder, *CHECK_WRONG).expect(1)


@pytest.fixture(scope="session")
def wrong_gate(tmp_path_factory):
    """The command of gate.json."""
    folder = tmp_path_factory.mktemp("wrong_gate")
    commit_kernels(folder)
    edit(folder / "kernels", WRONG_EDITS)
    return kernelproof(folder, *GATE_WRONG).expect(1)


@pytest.fixture(scope="session")
def model_check(tmp_path_factory):
    """The command of model_results.json."""
    folder = tmp_path_factory.mktemp("model_check")
    write_adapter(folder)
    write_mixed_model(folder)
    return kernelproof(folder, *CHECK_MODEL).expect(0)


@pytest.fixture(scope="session")
def adapter_check(tmp_path_factory):
    """No `--op`, into a folder that holds failures which have since been fixed."""
    folder = tmp_path_factory.mktemp("adapter_check")
    write_adapter(folder)
    shutil.copytree(STORED / "function_failures", folder / "reports/latest/failures")
    return kernelproof(folder, "check", "--target", ADAPTER, *SMALL).expect(0)
