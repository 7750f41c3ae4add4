import shutil

import numpy as np
import pytest
from wrong_kernels import identity_call

from kernelproof import kernels
from kernelproof.core.errors import SetupError
from kernelproof.targets.guarded import open_guarded_target
from kernelproof.targets.loading import load_kernel_set
from kernelproof.targets.spec import TargetSpec


@pytest.fixture
def copied(tmp_path):
    ignore = shutil.ignore_patterns("__pycache__")
    return TargetSpec(
        "kernels", str(shutil.copytree(TargetSpec("builtin").folder, tmp_path / "k", ignore=ignore))
    )


def test_a_copy_runs_with_its_own_classes_and_leaves_no_bytecode(copied, device):
    target, call = open_guarded_target(copied, device.name), identity_call()
    assert np.array_equal(target.run(call).arrays[0], call.case.inputs[0])
    assert target.reject(identity_call(flaw="out_shape")).kind == "invalid"
    assert load_kernel_set(copied, device.name).package.InvalidInput is not kernels.InvalidInput
    assert not list(copied.folder.rglob("__pycache__"))


def test_a_copy_that_does_not_compile_names_the_file(copied):
    (copied.folder / "cuda" / "pad.cu").write_text("\nnonsense\n")
    target = open_guarded_target(copied, "host")
    for use in (lambda: target.build("Pad", 0, 1), lambda: target.run(identity_call())):
        with pytest.raises(SetupError, match=r"pad\.cu:2:.*nonsense"):
            use()


def test_a_thin_package(tmp_path):
    (tmp_path / "__init__.py").write_text(
        "from kernelproof.kernels import *\ndef create(*args, **options):\n    raise KeyError('wrapped')\n"
    )
    outcome = open_guarded_target(TargetSpec("kernels", str(tmp_path)), "host").run(identity_call())
    assert outcome.symptom == "stray KeyError"


def test_programs_need_no_device():
    kernel_set = load_kernel_set(TargetSpec("builtin"), "no such device")
    assert {program.label for program in kernel_set.programs("Pad")} == {"pad.cu"}
    assert kernel_set.representative_entries() == kernels.representative_entries()


@pytest.mark.parametrize(
    ("text", "message"),
    [(None, "does not exist"), ("", "lacks create"), ("\n1 / 0", r"__init__\.py:2: ZeroDivision")],
)
def test_folders_that_are_no_kernels_package(tmp_path, text, message):
    if text is not None:
        (tmp_path / "__init__.py").write_text(text)
    with pytest.raises(SetupError, match=message):
        load_kernel_set(TargetSpec("kernels", str(tmp_path)), "host")
