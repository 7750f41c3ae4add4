"""Writes docs/support.md from two runs of the `ci` profile.

python scripts/support_table.py OURS/results.json ORT/results.json > docs/support.md
"""

import json
import sys
from collections import Counter, defaultdict
from pathlib import Path

INTRODUCTION = """\
# Support

What passes, for our kernels and for onnxruntime's CPU provider. The table is generated from results:

```sh
kernelproof check --out ours
kernelproof check --target ort --out ort
python scripts/support_table.py ours/results.json ort/results.json > docs/support.md
```

A dtype counts as supported when a case of it passed in every mode of the version, and as partial when
that holds for some modes. Ranks and pad widths are not shown; [findings](findings.md) has the wrong results.
onnxruntime has OneHot and GridSample for some combinations of dtypes only, so its rows for those show the
combinations that were drawn, and may miss one. Our kernels also decline [some layouts](library.md#layouts),
Pad above rank 32, and GridSample over more than 3 spatial axes.
"""


def supported(results: dict) -> dict[tuple[str, int, str], dict[str, Counter[bool]]]:
    """For each operator, version and role: by dtype, the modes in which a case passed and did not."""
    found: dict = defaultdict(lambda: defaultdict(Counter))
    for section in results["sections"]:
        for cell in section["cells"]:
            found[section["op"], cell["version"], cell["role"]][cell["dtype"]][
                "passed" in cell["counts"]
            ] += 1
    return found


def describe(dtypes: dict[str, Counter[bool]]) -> str:
    full = [name for name, modes in dtypes.items() if not modes[False]]
    partial = [name for name, modes in dtypes.items() if modes[True] and modes[False]]
    missing = [name for name, modes in dtypes.items() if not modes[True]]
    if not full and not partial:
        return "none"
    if len(full) < len(missing):
        text = f"only {', '.join(full)}" if full else "none in full"
    else:
        text = f"all but {', '.join(missing)}" if missing else "all"
    return text + (f"; partial: {', '.join(partial)}" if partial else "")


def main(ours_path: str, ort_path: str) -> None:
    ours, ort = (json.loads(Path(path).read_text()) for path in (ours_path, ort_path))
    mine, theirs = supported(ours), supported(ort)
    print(INTRODUCTION)
    versions = ort["run"]["versions"]
    print(f"Ours ran on the `{ours['run']['device']}` device, with onnx {ours['run']['versions']['onnx']}.\n")
    print(f"| Operator | Version | Tensor | Dtypes | kernelproof | onnxruntime {versions['onnxruntime']} |")
    print("|---|--:|---|--:|---|---|")
    for key, dtypes in mine.items():
        op, version, role = key
        tensor = role.removesuffix("_dtype").replace("dtype", "output")
        print(
            f"| {op} | {version} | {tensor} | {len(dtypes)} | {describe(dtypes)} | {describe(theirs[key])} |"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
