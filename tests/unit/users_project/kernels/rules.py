"""A user's rules, whose sources, headers, helper module and settings all lie outside their folder."""

import json
import sys
from pathlib import Path

from kernelproof.rules import Source, rule

ROOT = Path(__file__).parent.parent
sys.path.insert(0, str(ROOT / "python"))

from launch_shapes import grid_for  # noqa: E402

THREADS = json.loads((ROOT / "settings.json").read_text())["threads"]
SOURCE = Source("../src/negate.cu", ["negate<float>"], include="../include", defines={"GRID_STRIDE": 1})


@rule("Neg", SOURCE, dtypes=["float32"])
def negate(call):
    (x,), (y,) = call.inputs, call.outputs
    return SOURCE.launch("negate<float>", grid_for(y.size, THREADS), THREADS, x, y, y.size)
