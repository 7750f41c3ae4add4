"""The launch contract. Agreement with the references is the conformance suite's job."""

from dataclasses import replace

import numpy as np
import pytest
from onnx import TensorProto, defs, helper

from kernelproof import kernels
from kernelproof.kernels import CaptureError, InvalidInput, Tensor, Unsupported
from kernelproof.kernels.launchers import LAUNCHERS

F32, I64 = TensorProto.FLOAT, TensorProto.INT64


def node(op, inputs=1, **attributes):
    return helper.make_node(op, [f"in{position}" for position in range(inputs)], ["out"], **attributes)


@pytest.fixture
def launches(device, monkeypatch):
    seen = []
    monkeypatch.setattr(device, "on_launch", seen.append)
    return seen


@pytest.mark.parametrize(
    ("proto", "opset", "error", "words"),
    [
        (node("Relu"), 22, Unsupported, "no such kernel"),
        (node("Pad", 2, domain="com.example"), 22, Unsupported, "default domain"),
        (node("Pad", 2), defs.onnx_opset_version() + 1, Unsupported, "beyond the installed onnx"),
        (node("GridSample", 2), 15, InvalidInput, "opset must be 16 or later"),
        (node("GridSample", 2, mode="bilinear"), 20, InvalidInput, "mode must be one of linear"),
        (node("Pad", 2, mode="wrap"), 18, InvalidInput, "constant, reflect, edge at opset 18"),
        (node("Pad", 4), 13, InvalidInput, "got 4 inputs"),
        (node("Pad"), 2, InvalidInput, "attribute pads is required"),
        (node("OneHot", 3, axis=1.0), 11, InvalidInput, "axis must have type INT, not FLOAT"),
        (node("HammingWindow", alpha=0.5), 17, InvalidInput, "no attribute 'alpha'"),
        (node("HannWindow", output_datatype=2**40), 17, InvalidInput, "output_datatype cannot be"),
        (node("ConstantOfShape", value=TensorProto(data_type=F32, dims=[1])), 9, InvalidInput, "one element"),
    ],
)
def test_create_and_the_claim_refuse_alike(proto, opset, error, words):
    with pytest.raises(error, match=f"^{proto.op_type}: .*{words}") as raised:
        kernels.create(proto, opset)
    assert kernels.unsupported_reason(proto, [], [], opset) == str(raised.value)


def test_a_schema_newer_than_we_know_is_not_run_under_older_rules(monkeypatch):
    monkeypatch.setattr(LAUNCHERS["GridSample"], "versions", (16, 20))
    with pytest.raises(Unsupported, match="version 22 is newer than 20"):
        kernels.create(node("GridSample", 2), 22)


@pytest.mark.parametrize(
    ("op", "shapes", "dtypes", "words"),
    [
        ("Pad", [None, None], [np.float32, I64], None),
        ("Pad", [("batch", 3), (None,), None, (1,)], [F32, I64, None, np.int32], None),
        ("Pad", [(2, 3), (6,)], [F32, I64], "pads must have 4 elements"),
        ("Pad", [(2,), (2,), ()], [F32, I64, I64], "constant_value must be float32 like data"),
        ("Pad", [(1,) * 33, (66,)], [F32, I64], "rank 32 at most"),
        ("Pad", [(2,), (2,)], [np.dtype("U3"), I64], "not strings"),
        ("Pad", [(2,), (2,)], ["datetime64", I64], "a dtype that ONNX has"),
        ("GridSample", [(None, 1, 2, 2), (5, None, 3, 2)], [F32, F32], None),
        ("GridSample", [None, (1, 2, 2, 2, 2, 4)], [F32, F32], "3 spatial axes at most"),
        (
            "GridSample",
            [(1, 1, 2, 2), (1, 2, 2, 3)],
            [np.bool_, F32],
            "grid must have shape [1, any, any, 2]",
        ),
    ],
)
def test_the_claim_judges_what_it_is_told(op, shapes, dtypes, words):
    reason = kernels.unsupported_reason(node(op, len(shapes)), shapes, dtypes, 22)
    assert reason is None if words is None else words in reason


def test_addresses_are_checked_on_warm_calls_too(device, launches):
    kernel = kernels.create(node("Pad", 2), 22, device=device)
    memory = device.upload(np.arange(8, dtype=np.float32))
    data, out = replace(memory, shape=(2,)), replace(memory, shape=(4,), pointer=memory.pointer + 8)
    kernel.execute([data, [1, 1]], out)
    assert device.download(memory).tolist() == [0, 1, 0, 0, 1, 0, 6, 7]
    with pytest.raises(InvalidInput, match="out must not overlap data"):
        kernel.execute([data, [1, 1]], replace(out, pointer=memory.pointer + 4))
    with pytest.raises(Unsupported, match="out must be aligned"):
        kernel.execute([data, [1, 1]], replace(out, pointer=memory.pointer + 10))
    with pytest.raises(Unsupported, match="out must be contiguous"):
        kernel.execute([data, [1, 1]], replace(out, contiguous=False))
    assert len(launches) == 1


def test_invalid_input_is_reported_ahead_of_unsupported_input(device):
    kernel = kernels.create(node("Pad", 2), 22, device=device)
    strings = Tensor(device, 0, (2,), TensorProto.STRING)
    with pytest.raises(Unsupported, match="strings"):
        kernel.execute([strings, [1, 1]])
    with pytest.raises(InvalidInput, match="must give a length"):
        kernel.execute([strings, device.upload(np.array([-2, -1]))])


def test_a_host_value_that_changes_in_place_is_seen(device):
    kernel, shape = kernels.create(node("ConstantOfShape"), 22, device=device), np.array([2])
    assert kernel.execute([shape]).shape == (2,)
    shape[0] = 3
    assert kernel.execute([shape]).shape == (3,)


def test_capture_support_follows_the_latest_eager_call(device):
    on_device = device.upload(np.array(4))
    window = kernels.create(node("HannWindow"), 22, device=device)
    assert "has not run" in window.capture_support().reason
    for size, supported in ((4, True), (on_device, False), (4, True)):
        window.execute([size])
        assert bool(window.capture_support()) == supported
    assert kernels.create(node("GridSample", 2), 22).capture_support()
    assert kernels.create(node("Pad", pads=[1, 1]), 2).capture_support()


def test_a_shape_on_the_device_captures_only_the_latest_signature(device):
    kernel = kernels.create(node("ConstantOfShape"), 22, device=device)
    first, second = (device.upload(np.array([length])) for length in (2, 3))
    with device.new_stream():
        earlier, latest = kernel.execute([first]), kernel.execute([second])
        device.write(latest.pointer, np.full(12, 7, np.uint8))
        with device.capture() as graph:
            for inputs, out in (([first], earlier), ([second], None)):
                with pytest.raises(CaptureError, match="latest eager call"):
                    kernel.execute(inputs, out)
            kernel.execute([second], latest)
        graph.replay()
        assert device.download(latest).tolist() == [0, 0, 0]


@pytest.mark.parametrize(
    ("shape", "error", "words"),
    [
        ([2**40], MemoryError, "4,398,046,511,104 bytes"),
        ([2**60], MemoryError, "do not fit"),
        ([2**32, 2**32], InvalidInput, "overflows"),
        ([2**62, 2**62, 0], InvalidInput, "overflows"),
    ],
)
def test_an_output_that_cannot_fit_is_refused(device, launches, shape, error, words):
    with pytest.raises(error, match=f"ConstantOfShape: .*{words}"):
        kernels.constant_of_shape(shape, device=device)
    assert not launches


def test_the_representative_entries_cover_every_template():
    def templates(entries):
        return {entry.partition("<")[0] for entry in entries}

    chosen = [entry for _, entry in kernels.representative_entries()]
    assert set(chosen) == {entry for kind in LAUNCHERS.values() for entry in kind.representative_entries}
    assert templates(chosen) == templates(
        entry for program in kernels.programs() for entry in program.entries
    )
