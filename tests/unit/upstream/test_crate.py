"""The real crate, through the built-in launch rules."""

import ml_dtypes
import numpy as np
import pytest

from kernelproof.core.case import Call, Case, OutputSpec
from kernelproof.targets.guarded import open_guarded_target
from kernelproof.targets.loading import load_kernel_set
from kernelproof.targets.spec import TargetSpec


def floats(*values):
    return np.array(values, np.float32)


def case(op, opset, *inputs, **attributes):
    return Case(
        op, opset, attributes, tuple(None if given is None else np.asarray(given) for given in inputs)
    )


IMAGE = floats([[[1, 2], [3, 4]]])
CENTRE = floats([[[0, 0]]])
RIGHT = [
    (case("ConstantOfShape", 9, [2], value=np.array([-7])), np.array([-7, -7])),
    (case("ConstantOfShape", 21, [3], value=np.array([5], ml_dtypes.int4)), np.full(3, 5, ml_dtypes.int4)),
    (case("Pad", 2, floats(1), pads=[1, 2], value=9.0), floats(9, 1, 9, 9)),
    (case("Pad", 18, [[1, 2]], [1, 0], 7, [-1]), np.array([[7, 1, 2]])),
    (
        case("Pad", 19, [[1, 2], [3, 4]], [0, 1, 1, 0], mode="wrap"),
        np.array([[2, 1, 2], [4, 3, 4], [2, 1, 2]]),
    ),
    (case("OneHot", 9, [-1, 0], 2, [5, 6]), np.array([[5, 5], [6, 5]])),
    (case("OneHot", 11, [-1, 0, 0], 2, [5, 6], axis=0), np.array([[5, 6, 6], [6, 5, 5]])),
    (case("HannWindow", 17, 3, periodic=0, output_datatype=10), np.array([0, 1, 0], np.float16)),
    (case("GridSample", 16, IMAGE, CENTRE), floats([[[2.5]]])),
    (
        case("GridSample", 20, IMAGE, floats([[[9, -9]]]), mode="nearest", padding_mode="border"),
        floats([[[2]]]),
    ),
]
DECLINED = [
    case("Pad", 1, floats(1), paddings=[0, 0]),
    case("Pad", 18, [1], [0, 0], None, np.array([0], np.int32)),
    case("Pad", 21, np.ones(1, ml_dtypes.int4), [0, 0]),
    case("OneHot", 11, floats(0), 1, [0, 1]),
    case("HannWindow", 17, np.int32(1)),
    case("HannWindow", 17, 1, output_datatype=6),
    case("GridSample", 20, IMAGE, CENTRE, mode="cubic"),
    case("GridSample", 20, IMAGE[None], floats([[[[0, 0, 0]]]])),
    case("GridSample", 20, IMAGE, CENTRE.astype(np.float16)),
]


@pytest.fixture
def spec(upstream_dir):
    return TargetSpec("upstream", str(upstream_dir))


def run(spec, device_name, case, like):
    return open_guarded_target(spec, device_name).run(Call(case, (OutputSpec(like.shape, like.dtype),)))


@pytest.mark.parametrize(("case", "expected"), RIGHT)
def test_launch_rules(spec, device, case, expected):
    assert np.array_equal(run(spec, device.name, case, expected).arrays[0], expected)


@pytest.mark.parametrize("case", DECLINED)
def test_declines_what_the_crate_declines(spec, case):
    assert run(spec, "host", case, floats(0)).kind == "unsupported"


@pytest.mark.parametrize(("case", "expected"), RIGHT)
def test_a_warm_kernel_can_be_captured(spec, device, case, expected):
    kernel = load_kernel_set(spec, device.name).create(case.node(), case.opset)
    with device.new_stream():
        inputs = [None if array is None else device.upload(array) for array in case.inputs]
        out = kernel.execute(inputs)
        device.write(out.pointer, np.full(out.nbytes, 0xCC, np.uint8))
        with device.capture() as graph:
            kernel.execute(inputs, out)
        graph.replay()
        assert np.array_equal(device.download(out), expected)


def test_guard_pages_catch_the_read_past_a_long_axis(spec):
    image = np.zeros((1, 1, 1, 16_777_220), np.float32)
    long_axis = case("GridSample", 20, image, floats([[[1, 0]]]), padding_mode="reflection")
    outcome = run(spec, "host", long_axis, floats([[[0]]]))
    assert outcome.symptom == "memory fault"
    assert "past the end of input 0" in outcome.message
