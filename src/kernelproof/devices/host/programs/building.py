"""Builds a program. Everything of ours is linked into it, so it needs neither kernelproof nor the cache."""

import contextlib
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ...cache import needing_disk
from ...errors import CompileError
from ..compiler import INCLUDE_FOLDER, Compiler
from ..flags import CHECK_FLAGS, COMMON_FLAGS, KERNEL_FLAGS
from .complaints import explain
from .options import BuildRequest
from .translation import PRELUDE, translated, users_files

_HOST = INCLUDE_FOLDER.parent
_OBJECT = ("-r", "-nostdlib")
_OWN_FLAGS = (*_OBJECT, "-std=gnu++17", "-fcf-protection=none", "-pthread")
_OWN_PARTS = (
    ([_HOST / "core" / "core.cpp"], ("-O1", "-finline-small-functions")),
    ([_HOST / "cudart" / "cudart.cpp"], ("-O1",)),
    (sorted((_HOST / "runtime").glob("*.cpp")), ("-O2", "-fno-exceptions", "-fno-threadsafe-statics")),
)
# One build serves with and without --sanitize: cudart/process.cpp decides what these checks stop.
_CHECKS = (
    *(flag for flag in CHECK_FLAGS["traced"] if flag != "-fwrapv"),
    "-fsanitize=signed-integer-overflow,shift,float-cast-overflow,return",
    "-fsanitize-recover=all",
    "-fno-toplevel-reorder",  # See KP_VARIABLE.
)
_KERNELS_HEAP = ("malloc", "free", "_Znwm", "_Znam", "_ZdlPv", "_ZdaPv", "_ZdlPvm", "_ZdaPvm")


class ProgramBuilder:
    def __init__(self, request: BuildRequest) -> None:
        self._request = request
        self._compiler = Compiler()
        self.files: dict[str, None] = {}
        """The user's CUDA sources and their headers, once they are built."""

    @needing_disk()
    def build(self, output: Path) -> None:
        # Of an inline function the linker keeps the first copy, and kernels need the one that is checked.
        sources = sorted(self._request.sources, key=lambda source: self._request.language_of(source) != "cu")
        with tempfile.TemporaryDirectory(prefix="kernelproof-") as scratch:
            with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
                objects = [
                    pool.submit(self._compile, source, Path(scratch, str(number)))
                    for number, source in enumerate(sources)
                ]
                objects += [
                    pool.submit(
                        self._compiler.own_library, files, [*_OWN_FLAGS, *flags], contextlib.nullcontext
                    )
                    for files, flags in _OWN_PARTS
                ]
            paths = [str(one.result()) for one in objects]
            answer = self._compiler.build(
                *paths, *self._request.linking, "-pthread", "-ldl", "-Wl,-z,relro", "-o", str(output)
            )
        if answer.returncode:
            raise CompileError(f"the program does not link:\n{answer.stderr[:6000].rstrip()}")

    def _compile(self, source: str, stem: Path) -> Path:
        language, result = self._request.language_of(source), stem.with_suffix(".o")
        flags = [*COMMON_FLAGS, *self._short_paths(), *[f"-std={self._request.standard}"] * (language != "c")]
        if language != "cu":
            self._run(
                source, *flags, *self._search(), "-O1", "-g1", "-x", language, "-c", source, "-o", result
            )
            return result
        flags += [*KERNEL_FLAGS, *_CHECKS, *self._compiler.saturating_casts(), "-x", "c++"]
        text, checked = stem.with_suffix(".cpp"), stem.with_suffix(".checked")
        files = self._translate(source, flags, text)
        self._run(source, *flags, "-c", text, "-o", checked, files=files)
        self._run(source, *_OBJECT, *(f"-Wl,--wrap={name}" for name in _KERNELS_HEAP), checked, "-o", result)
        return result

    def _translate(self, source: str, flags: list[str], result: Path) -> list[str]:
        """The preprocessor goes first, so that CUDA in macros and headers is like any other."""
        flags = [*flags, "-E", "-D__NVCC__", "-include", str(INCLUDE_FOLDER / "kp" / "program.h")]
        flags += [*self._search(), *["-ftrack-macro-expansion=0"] * (not self._compiler.is_clang)]
        self._run(source, *flags, source, "-o", result)
        text = result.read_text("utf-8", "surrogateescape")
        macros = self._run(source, *flags, "-dM", os.devnull).splitlines()
        ours = "\n".join(line for line in macros if line.startswith("#define KP_"))
        result.write_text(
            f"{ours}{PRELUDE}{translated(text, str(INCLUDE_FOLDER))}", "utf-8", "surrogateescape"
        )
        files = users_files(text, str(INCLUDE_FOLDER))
        self.files |= dict.fromkeys(files)
        return files

    def _search(self) -> list[str]:
        """The toolkit's own headers would clash with ours."""
        folders = [one for one in self._request.folders if not Path(one, "crt", "host_config.h").exists()]
        return [
            *(f"-I{folder}" for folder in [*filter(None, folders), INCLUDE_FOLDER]),
            *self._request.preprocessing,
        ]

    def _short_paths(self) -> list[str]:
        """Reports name files as the command line does. The last map that fits is the one that counts."""
        given = [Path(path) for path in (*self._request.sources, *self._request.folders)]
        kept = ["/usr/", INCLUDE_FOLDER, *(path.parent for path in given if path.is_absolute())]
        if Path.cwd() == Path("/") or "=" in f"{Path.cwd()}{kept}":
            return []
        outside = [folder for folder in kept if Path(folder) not in (Path.cwd(), *Path.cwd().parents)]
        return [f"-fdebug-prefix-map={Path.cwd()}=.", *(f"-fdebug-prefix-map={one}={one}" for one in outside)]

    def _run(self, source: str, *arguments: str | Path, files: list[str] | None = None) -> str:
        answer = self._compiler.build(*map(str, arguments))
        if answer.returncode:
            raise explain(source, files, answer.stderr)
        return answer.stdout
