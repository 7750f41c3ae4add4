"""`kernelproof init`."""

import os
import shlex
from contextlib import ExitStack
from pathlib import Path

from ..core.errors import SetupError
from ..core.printable import printable

_STARTER = Path(__file__).with_name("starter")
_WORKFLOW = ".github/workflows/kernels.yml"
# Each template, with where it goes. As `.txt`, they are neither imported nor collected as our own.
_FILES = {
    "leaky_relu.cu": "leaky_relu.cu",
    "rules.py.txt": "rules.py",
    "test_kernels.py.txt": "test_kernels.py",
    "kernels.yml.txt": _WORKFLOW,
}


def init(folder: Path) -> int:
    files = {folder / name: (_STARTER / template).read_bytes() for template, name in _FILES.items()}
    parents = sorted({parent for path in files for parent in path.parents})
    taken = [*filter(os.path.lexists, files), *(p for p in parents if os.path.lexists(p) and not p.is_dir())]
    if taken:
        names = ", ".join(map(str, taken))
        raise SetupError(f"nothing was written, since it would overwrite {names}: name another folder")
    with ExitStack() as undo:
        for parent in parents:
            if not parent.is_dir():
                parent.mkdir()
                undo.callback(parent.rmdir)
        for path, content in files.items():
            with path.open("xb") as file:
                undo.callback(path.unlink)
                file.write(content)
        undo.pop_all()
    lines = [
        *(f"wrote {path}" for path in files),
        f"For CI, say in {_WORKFLOW} where kernelproof is installed from. Now run:",
        f"    kernelproof check --target {shlex.quote(f'cuda:{folder}')}",
    ]
    print(printable("\n".join(lines)))
    return 0
