"""A case that other jobs slow down is no hang."""

import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor, wait

import pytest
from command_line import QUICK, kernelproof, python_target

from kernelproof.run.right_of_way import RightOfWay

# The first call ends only once no other has used the device for `quiet` seconds.
CROWDED_OUT = """
if os.path.exists("slow"):
    open("used", "w").close()
    time.sleep(0.1)
else:
    for name in ("slow", "used"): open(name, "w").close()
    while time.time() - os.path.getmtime("used") < {quiet}: time.sleep(0.05)
""".strip()


@pytest.mark.parametrize(("quiet", "status"), [(1, 0), (1000, 1)])
def test_a_late_case_gets_the_device_to_itself(tmp_path, quiet, status):
    target = python_target(tmp_path, CROWDED_OUT.format(quiet=quiet))
    options = "--op", "HannWindow", "--check", "agreement", "--jobs", "2", "--timeout", "2"
    run = kernelproof(tmp_path, "check", "--target", target, *options, *QUICK).expect(status)
    assert ["no answer within 4 s" in fault["message"] for fault in run.faults] == [True] * status


def test_no_turn_starts_while_another_has_the_right_of_way(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    started = threading.Event()

    def other_job():
        with RightOfWay().turn():
            started.set()

    with ThreadPoolExecutor(1) as thread, RightOfWay().turn() as claim:
        thread.submit(other_job).result()
        started.clear()
        claim()
        wait([thread.submit(other_job)], 0.3)
        assert not started.is_set()
    assert started.is_set()
