"""Launches a test's CUDA source over NumPy arrays."""

import re
from pathlib import Path

import numpy as np

from kernelproof.devices import Program


def program_of(text, label="test.cu"):
    return Program(label, text, tuple(re.findall(r'extern "C" __global__ void (\w+)', text)))


def program_beside(test_file, name):
    return program_of(Path(test_file).with_name(name).read_text(), name)


def line_of(program, marker):
    """`label:line` of the line that holds `marker`."""
    return f"{program.label}:{program.text[: program.text.index(marker)].count(chr(10)) + 1}"


def launch(device, program, entry, *args, grid=1, block=1, shared=0):
    """Arrays are passed as pointers. Returns the first one's contents afterwards."""
    tensors = [device.upload(arg) if isinstance(arg, np.ndarray) else arg for arg in args]
    values = tuple(np.uint64(arg.pointer) if hasattr(arg, "pointer") else arg for arg in tensors)
    grid, block = (size if isinstance(size, tuple) else (size, 1, 1) for size in (grid, block))
    device.launch(device.function(program, entry), grid, block, values, shared)
    return device.download(tensors[0])


def each(device, program, entry, out_dtype, width, *inputs):
    """Runs a thread for each row of the inputs. A thread writes `width` results."""
    out = np.zeros((len(inputs[0]), width), out_dtype)
    return launch(device, program, entry, out, *inputs, grid=len(out))
