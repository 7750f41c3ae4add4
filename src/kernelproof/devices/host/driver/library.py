"""Builds the stand-in: one library, which answers to the names of all those that it replaces."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path

from ...cache import build_once, cache_path, needing_disk
from ..compiler import Compiler
from ..flags import LIBRARY_FLAGS, OBJECT_FLAGS

_HERE = Path(__file__).parent
VERSIONED_NAMES = (
    "libcuda.so.1",
    *("libnvrtc.so.12", "libnvrtc.so.13", "libcufft.so.11", "libcufft.so.12"),
    *("libcublas.so.12", "libcublas.so.13", "libcublasLt.so.12", "libcublasLt.so.13"),
)


@needing_disk()
def stand_in(compiler: Compiler) -> Path:
    lists = _name_lists()

    def exports() -> Path:
        flags = [*OBJECT_FLAGS, "-std=gnu++17", *lists]
        return compiler.own_library([_HERE / "exports.cpp"], flags, nullcontext)

    def build(partial: Path) -> None:
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            parts = pool.map(compiler.own_part, ("core", "driver/api", "runtime", "driver/images"))
            objects = [pool.submit(exports).result(), *parts]
        # A program that was linked to one of NVIDIA's libraries asks for a version of that name.
        versions = partial.with_suffix(".versions")
        versions.write_text("".join(f"{name} {{}};\n" for name in VERSIONED_NAMES))
        linking = f"-Wl,-soname,{VERSIONED_NAMES[0]},-Bsymbolic,-z,nodelete,-z,defs"
        flags = ["-shared", linking, "-Xlinker", f"--version-script={versions}", "-pthread", "-ldl"]
        compiler.build_own(*map(str, objects), *flags, "-o", str(partial))

    path = cache_path([*compiler.identity, VERSIONED_NAMES, lists], ".so")
    build_once(path, build)
    return path


def redirect(compiler: Compiler) -> Path:
    flags = [*LIBRARY_FLAGS, "-O2", "-nodefaultlibs", "-ldl", "-lc"]
    return compiler.own_library([_HERE / "redirect.cpp"], flags, nullcontext)


def _name_lists() -> list[str]:
    """The macros of exports.cpp.

    In names/, `Name:3020:12000` also has a `_v2` since CUDA 3.2 and a `_v3` since 12.0, and `Name/_64` has a
    twin with that ending.
    """
    lists: dict[str, list[str]] = {"DRIVER_NAMES": [], "PER_THREAD_NAMES": [], "REVISIONS": []}
    for (name, *later), ending in _listed("cuda", "cu"):
        for number, since in enumerate(["0", *later], 1):
            symbol = f"{name}_v{number}" if number > 1 else name
            lists["DRIVER_NAMES"].append(symbol)
            lists["PER_THREAD_NAMES"] += [f"{symbol},{ending}"] * bool(ending)
            lists["REVISIONS"].append(f"{name},{since},{symbol},{symbol}{ending}")
    for library in ("cublas", "cublasLt", "cufft"):
        lists[f"{library.upper()}_NAMES"] = [
            name + one for (name,), ending in _listed(library, library) for one in sorted({"", ending})
        ]
    return [f"-DKP_{title}(X)={''.join(f'X({item})' for item in items)}" for title, items in lists.items()]


def _listed(library: str, prefix: str) -> list[tuple[list[str], str]]:
    words = (word.partition("/") for word in (_HERE / "names" / f"{library}.txt").read_text().split())
    return [((prefix + name).split(":"), ending) for name, _, ending in words]
