"""Runs each script that stdin names in a fork of itself, which spares every run the import of onnx."""

import gc
import json
import os
import runpy
import signal
import sys
from pathlib import Path

import onnx  # noqa: F401
import onnxruntime  # noqa: F401

gc.freeze()  # A fork ends sooner.
while line := sys.stdin.readline():
    if child := os.fork():
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
        continue
    script, folder, site, log, first = json.loads(line)
    signal.alarm(120)
    os.chdir(folder)
    os.dup2(os.open(log, os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 1)
    os.dup2(1, 2)
    Path(site, "sitecustomize.py").write_text(first)  # For a script's own child process.
    os.environ["PYTHONPATH"] = site
    sys.path.insert(0, site)
    sys.argv = [script]
    exec(first, {})
    runpy.run_path(script, run_name="__main__")
    break
