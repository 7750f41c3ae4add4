"""What the tests of release 0.1.0 share. stored/README.md says how its files were made."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
from command_line import QUICK
from onnx import TensorProto, helper, numpy_helper, parser, save

STORED = Path(__file__).with_name("stored")
SEVEN = ["ConstantOfShape", "Pad", "OneHot", "HannWindow", "HammingWindow", "BlackmanWindow", "GridSample"]
# A busy machine must not turn into a hang.
HOST = ("--device", "host", "--timeout", "600")
SMALL = (*HOST, *QUICK, "--jobs", "1")
ADAPTER = "python:adapter:run"

TWO_OPS = ("--op", "ConstantOfShape", "--op", "HannWindow")
CHECK_WRONG = ("check", "--target", "kernels:kernels", *TWO_OPS, *SMALL)
CHECK_MODEL = ("check", "mixed.onnx", "--target", ADAPTER, *SMALL)
GATE_WRONG = ("gate", "--base", "git:HEAD", "--target", "kernels:kernels", "--op", "HannWindow", *SMALL)

NEGATIVE_SIZE = ("operators/windows.py", 'self.node.invalid(f"size must be', 'KeyError(f"size must be')
# Each fault follows one trait or defect, so its predicate holds whichever cases are generated.
WRONG_EDITS = [
    # Agreement: HannWindow with 64-bit indices.
    (
        "operators/windows.py",
        "        threads = block_threads(tuning)\n",
        "        threads = block_threads(tuning)\n        terms[1] += 2 * tuning.wide_indices\n",
    ),
    # Agreement: ConstantOfShape of a NaN.
    (
        "operators/constant_of_shape.py",
        "        return int.from_bytes(",
        "        return 0 if element[0] != element[0] else int.from_bytes(",
    ),
    # Capture: ConstantOfShape with its shape on the device.
    ("operators/constant_of_shape.py", "captures_when_warm = True", "captures_when_warm = False"),
    # Rejection: ConstantOfShape with a negative dimension.
    (
        "operators/constant_of_shape.py",
        'raise self.node.invalid(f"input must be a shape',
        'raise KeyError(f"input must be a shape',
    ),
    # Rejection: an output that overlaps an input.
    ("kernel.py", 'raise node.invalid(f"out must not overlap', 'raise KeyError(f"out must not overlap'),
    NEGATIVE_SIZE,
]


def stored_json(name):
    return json.loads((STORED / name).read_text())


def unpack(archive, folder):
    # No call of tarfile suits every Python: 3.11.2 has no `filter`, and 3.12 warns without one.
    subprocess.run(["tar", "-xzf", STORED / archive, "-C", folder], check=True)


def edit(kernels, edits):
    for name, old, new in edits:
        text = (kernels / name).read_text()
        assert text.count(old) == 1
        (kernels / name).write_text(text.replace(old, new))


def commit_kernels(folder):
    """A repository whose HEAD holds the released kernels."""
    unpack("kernels.tar.gz", folder)
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for arguments in (["init", "-q"], ["add", "kernels"], ["commit", "-q", "-m", "Add the kernels"]):
        subprocess.run([*git, *arguments], cwd=folder, env=env, check=True)


def write_wrong_kernels(folder):
    unpack("kernels.tar.gz", folder)
    edit(folder / "kernels", WRONG_EDITS)


def write_adapter(folder):
    shutil.copy(STORED / "adapter.py.txt", folder / "adapter.py")


def write_mixed_model(folder):
    model = parser.parse_model("""
        <ir_version: 10, opset_import: ["": 21]>
        mixed (float[N] signal, int64 size) => (float[M] total) <int64[2] pads = {1, 2}> {
            [padding] padded = Pad <mode = "edge"> (signal, pads)
            [taper] window = HannWindow (size)
            [sum] total = Add (padded, window)
        }""")
    save(model, folder / "mixed.onnx")


def write_test_data(folder, op, opset, inputs, **attributes):
    """One node in ONNX's test-data layout."""
    tensors = [numpy_helper.from_array(np.asarray(array), f"x{n}") for n, array in enumerate(inputs)]
    graph = helper.make_graph(
        [helper.make_node(op, [tensor.name for tensor in tensors], ["y"], **attributes)],
        op,
        [helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims) for tensor in tensors],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, None)],
    )
    (folder / "test_data_set_0").mkdir(parents=True)
    save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)]), folder / "model.onnx")
    for n, tensor in enumerate(tensors):
        (folder / "test_data_set_0" / f"input_{n}.pb").write_bytes(tensor.SerializeToString())


def replayed(run):
    """By folder name, the verdict that `replay` printed and the lines below it."""
    found, lines = {}, []
    for line in run.stdout.splitlines():
        if line.startswith("    "):
            lines.append(line.strip())
        elif match := re.fullmatch(r"([a-z ]+): (\S+) \(\w+ \w+\)", line):
            lines = []
            found[Path(match[2]).name] = match[1], lines
    return found


def verdicts(run):
    return {name: verdict for name, (verdict, _) in replayed(run).items()}


def write_one_of_each(folder):
    """A test-data folder for each of the seven, named after it."""
    image = np.arange(1, 7, dtype=np.float32).reshape(2, 3)
    grid = np.array([[[[-0.9, 0.6], [0.1, -0.6], [0.8, 0.4], [3, 0]]]], np.float32)
    value = numpy_helper.from_array(np.array([2.5], np.float32))
    write_test_data(folder / "ConstantOfShape", "ConstantOfShape", 21, [[2, 3]], value=value)
    write_test_data(folder / "Pad", "Pad", 21, [image, [1, -1, 0, 2], np.float32(9)])
    write_test_data(folder / "OneHot", "OneHot", 21, [[2, -3], 3, np.float32([4, 5])], axis=0)
    write_test_data(folder / "HannWindow", "HannWindow", 17, [6])
    write_test_data(folder / "HammingWindow", "HammingWindow", 17, [7], periodic=0)
    write_test_data(folder / "BlackmanWindow", "BlackmanWindow", 17, [8])
    write_test_data(folder / "GridSample", "GridSample", 20, [image[None, None], grid], mode="nearest")
