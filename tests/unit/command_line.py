"""Runs `kernelproof` as a user does."""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).parents[2]
COMMAND = [sys.executable, "-P", "-m", "kernelproof"]
QUICK = ("--profile", "quick")


@dataclass
class Run:
    status: int
    stdout: str
    stderr: str
    out: Path

    def read(self, name="results.json"):
        return json.loads((self.out / name).read_text())

    @property
    def faults(self):
        return [fault for section in self.read()["sections"] for fault in section["faults"]]

    @property
    def places(self):
        """Each fault under each check and operator that shows it."""
        return [place for fault in self.faults for place in (fault, *fault["also"])]

    def section(self, op, check="agreement"):
        return next(s for s in self.read()["sections"] if (s["op"], s["check"]) == (op, check))

    def expect(self, status):
        assert self.status == status, self.stdout + self.stderr
        assert "Traceback" not in self.stderr
        return self


def kernelproof(folder, *arguments, env=None):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], cwd=folder, env=env, capture_output=True, text=True
    )
    return Run(done.returncode, done.stdout, done.stderr, folder / "reports" / "latest")


def python_target(folder, body, name="mine"):
    """A function that is right except for `body`, which sees `node`, `inputs` and the right `output`."""
    lines = [
        "import os, time",
        "import numpy as np",
        "from kernelproof import references",
        "from kernelproof.core.onnx_form import from_node",
        "def run(model, feeds):",
        "    node = from_node(model.graph.node[0], model.opset_import[0].version, feeds)",
        "    inputs = node.inputs",
        "    output = references.expect(node.op, node.opset, node.attributes, inputs).value.copy()",
        *(f"    {line}" for line in body.splitlines()),
        "    return [output]",
    ]
    (folder / f"{name}.py").write_text("\n".join(lines) + "\n")
    return f"python:{name}:run"
