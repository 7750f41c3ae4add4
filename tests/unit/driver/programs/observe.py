"""Uses the driver API and NVRTC, rightly and wrongly, and prints what it observes.

    python observe.py FOLDER PART...

writes FOLDER/PART.txt for each file of parts/. Each of its public functions has a process of its own, so that
it starts before cuInit, and a surprise in one costs no other its lines.
"""

import importlib
import inspect
import multiprocessing
import os
import signal
import sys
import tempfile
import traceback
from pathlib import Path

import observing

SECONDS_FOR_A_HANG = 600


def sections(part):
    module = importlib.import_module(f"parts.{part}")
    return [
        function
        for name, function in vars(module).items()
        if inspect.isfunction(function) and inspect.getmodule(function) is module and name[0] != "_"
    ]


def observe(section, path):
    signal.alarm(SECONDS_FOR_A_HANG)
    with path.open("w") as file:
        os.dup2(file.fileno(), 1)
    sys.stdout.reconfigure(line_buffering=True)
    try:
        section()
    except Exception as error:
        traceback.print_exc()
        print(f"raised {error!r}")


def printed_by(functions, folder):
    forks = multiprocessing.get_context("fork")
    paths = [folder / f"{function.__name__}.txt" for function in functions]
    processes = [forks.Process(target=observe, args=pair) for pair in zip(functions, paths, strict=True)]
    for process in processes:
        process.start()
    text = ""
    for process, path in zip(processes, paths, strict=True):
        process.join()
        text += f"== {path.stem}\n{path.read_text()}"
        text += f"ended with status {process.exitcode}\n" if process.exitcode else ""
    return text


with tempfile.TemporaryDirectory() as scratch:
    observing.images = Path(scratch)
    # In a child, because NVRTC may call cuInit.
    printed_by([observing.compile_kernels], Path(scratch))
    for part in sys.argv[2:]:
        Path(sys.argv[1], f"{part}.txt").write_text(printed_by(sections(part), Path(scratch)))
