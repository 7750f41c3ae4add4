"""Failures that 0.1.0 saved."""

import re

from command_line import kernelproof
from released.first_release import HOST, STORED, replayed, stored_json, verdicts, write_wrong_kernels

OF_KERNELS = sorted(folder.name for folder in (STORED / "kernel_failures").iterdir())
OF_A_FUNCTION = sorted(folder.name for folder in (STORED / "function_failures").iterdir())


def retried(run):
    return dict(re.findall(r"retried (\w+) from the last run: (.+)", run.stdout))


def test_they_fail_as_they_did(tmp_path):
    write_wrong_kernels(tmp_path)
    run = kernelproof(tmp_path, "replay", STORED / "kernel_failures", "--target", "kernels:kernels", *HOST)
    assert verdicts(run.expect(1)) == dict.fromkeys(OF_KERNELS, "failed")
    for name, (_, lines) in replayed(run).items():
        notes = stored_json(f"kernel_failures/{name}/case.json")
        assert notes["symptom"] in lines
        assert f"{name} ({notes['op']} {notes['check']})" in run.stdout


def test_they_pass_on_right_kernels(tmp_path):
    run = kernelproof(tmp_path, "replay", STORED / "kernel_failures", *HOST).expect(0)
    assert verdicts(run) == dict.fromkeys(OF_KERNELS, "passed")


def test_the_next_check_retries_them_under_their_ids(wrong_check):
    assert retried(wrong_check) == dict.fromkeys(OF_KERNELS, "failed")


def test_fixed_ones_keep_their_ids_and_are_dropped(adapter_check):
    """These have string, float and list attributes."""
    assert sorted(retried(adapter_check)) == OF_A_FUNCTION
    assert not list(adapter_check.out.glob("failures/*"))
