"""A user's folder with a rules file, and its verdicts without the command line."""

import shutil
import textwrap
from pathlib import Path

from kernelproof.core.trial import Trial
from kernelproof.judge.judge import Judge
from kernelproof.judge.solved import SolvedTrial
from kernelproof.targets.guarded import open_guarded_target
from kernelproof.targets.spec import TargetSpec

KERNELS = Path(__file__).parent / "cuda_files" / "kernels.cu"
ENTRIES = [
    line.split("(")[0].split()[-1]
    for line in KERNELS.read_text().splitlines()
    if line.startswith("__global__")
]
HEAD = f"import numpy as np\nfrom kernelproof.rules import *\nSOURCE = Source('kernels.cu', {ENTRIES})\n"
"""Three lines. All tests list the same entries, and so share one build."""


def write_rules(folder, text, name="rules.py"):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(KERNELS, (folder / name).parent)
    (folder / name).write_text(HEAD + textwrap.dedent(text).lstrip("\n"))
    return TargetSpec("cuda", str(folder))


def judge_of(spec, device_name="host"):
    judge = Judge(open_guarded_target(spec, device_name), ours=False)
    return lambda case, check="agreement": judge(SolvedTrial(Trial(check, case)))
