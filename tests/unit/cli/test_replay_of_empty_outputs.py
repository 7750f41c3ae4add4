from command_line import kernelproof, python_target
from released.first_release import write_test_data


def test_empty_outputs_do_not_make_up_for_declined_cases(tmp_path):
    for size in (0, 4):
        write_test_data(tmp_path / "cases" / str(size), "HannWindow", 17, [size])
    target = python_target(tmp_path, "if output.size: raise NotImplementedError")
    run = kernelproof(tmp_path, "replay", "cases", "--target", target).expect(1)
    assert "no non-empty output of HannWindow" in run.stdout
