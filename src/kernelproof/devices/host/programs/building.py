"""Builds a program. Everything of ours is linked into it, so it needs neither kernelproof nor the cache."""

import itertools
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ...cache import needing_disk
from ...errors import CompileError
from ..compiler import INCLUDE_FOLDER, Compiler
from ..flags import ARCHITECTURE, COMMON_FLAGS, KERNEL_FLAGS, KERNELS_HEAP, OBJECT_FLAGS, PROGRAM_CHECKS
from .complaints import explain
from .options import BuildRequest
from .preprocessed import Preprocessed
from .sides import BothSides
from .translation import PRELUDE, translated

_CHECKS = (*PROGRAM_CHECKS, "-fno-toplevel-reorder")  # See KP_VARIABLE.


class ProgramBuilder:
    def __init__(self, request: BuildRequest) -> None:
        self._request = request
        self._compiler = Compiler()
        self._threading = ["-pthread", *["-fopenmp"] * request.uses_openmp]
        self.overruled: dict[str, None] = {}
        """Once it is built: see `BothSides`."""

    @needing_disk()
    def build(self, output: Path) -> None:
        # Of an inline function the linker keeps the first copy, and kernels need the one that is checked.
        sources = sorted(self._request.sources, key=lambda source: self._request.language_of(source) != "cu")
        with (
            tempfile.TemporaryDirectory(prefix="kernelproof-") as scratch,
            ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool,
        ):
            stems = [Path(scratch, str(number)) for number in range(len(sources))]
            theirs = pool.map(self._compile, sources, stems)
            objects = [
                *map(
                    str,
                    itertools.chain(theirs, pool.map(self._compiler.own_part, ("core", "cudart", "runtime"))),
                )
            ]
            libraries = [*self._request.linking, *self._threading, "-ldl"]
            answer = self._compiler.build(*objects, *libraries, "-Wl,-z,relro", "-o", str(output))
        if answer.returncode:
            raise CompileError(f"the program does not link:\n{answer.stderr[:6000].rstrip()}")

    def _compile(self, source: str, stem: Path) -> Path:
        language, result = self._request.language_of(source), stem.with_suffix(".o")
        flags = [*COMMON_FLAGS, *self._threading, *self._short_paths(), *self._search()]
        flags += [f"-std={self._request.standard}"] * (language != "c")
        if language != "cu":
            flags += [*self._request.macros, *_including(*self._request.included_first)]
            self._run(source, *flags, "-O1", "-g1", "-x", language, "-c", source, "-o", result)
            return result
        flags += [*KERNEL_FLAGS, *_CHECKS, *self._compiler.saturating_casts(), "-x", "c++"]
        text, checked = stem.with_suffix(".cpp"), stem.with_suffix(".checked")
        files = self._translate(source, flags, text)
        self._run(source, *flags, "-c", text, "-o", checked, files=files)
        self._run(source, *OBJECT_FLAGS, *KERNELS_HEAP, checked, "-o", result)
        return result

    def _translate(self, source: str, flags: list[str], result: Path) -> list[str]:
        """The preprocessor goes first, so that CUDA in macros and headers is like any other."""
        # A macro such as N would break our headers. Those that steer a library have to precede them.
        early = [macro for macro in self._request.macros if macro[2:].startswith(("_", "NDEBUG"))]
        late = result.with_suffix(".h")
        _write(late, "".join(_directive(macro) for macro in self._request.macros if macro not in early))
        flags = [*flags, "-E", "-D__NVCC__", *early, *_including(INCLUDE_FOLDER / "kp" / "program.h")]
        flags += ["-ftrack-macro-expansion=0"] * (not self._compiler.is_clang)
        users = _including(late, *self._request.included_first)
        host = self._preprocess(source, *flags, *users, result=result)
        flags.append(f"-D__CUDA_ARCH__={ARCHITECTURE}0")
        device = self._preprocess(source, *flags, *users, result=result)
        if missing := [library for library in host.libraries() if not device.reads(library)]:
            device = self._preprocess(source, *flags, *_including(*missing), *users, result=result)
        sides = BothSides(device, host)
        self.overruled |= dict.fromkeys(sides.overruled)
        macros = self._run(source, *flags, "-dM", os.devnull).splitlines()
        ours = "\n".join(line for line in macros if line.startswith("#define KP_"))
        _write(result, ours + PRELUDE + translated(sides.joined))
        return sides.joined.users_files()

    def _preprocess(self, source: str, *flags: str, result: Path) -> Preprocessed:
        self._run(source, *flags, source, "-o", result)
        return Preprocessed(result.read_bytes().decode(errors="surrogateescape"))

    def _search(self) -> list[str]:
        """The toolkit's own headers would clash with ours."""
        folders = [one for one in self._request.folders if not Path(one, "crt", "host_config.h").exists()]
        return [f"-I{folder}" for folder in [*filter(None, folders), INCLUDE_FOLDER]]

    def _short_paths(self) -> list[str]:
        """Reports name files as the command line does. The last map that fits is the one that counts."""
        given = [Path(path) for path in (*self._request.sources, *self._request.folders)]
        kept = [Path("/usr"), INCLUDE_FOLDER, *(path.parent for path in given if path.is_absolute())]
        if Path.cwd() == Path("/") or "=" in f"{Path.cwd()}{kept}":
            return []
        outside = [folder for folder in kept if folder not in (Path.cwd(), *Path.cwd().parents)]
        return [f"-fdebug-prefix-map={Path.cwd()}=.", *(f"-fdebug-prefix-map={one}={one}" for one in outside)]

    def _run(self, source: str, *arguments: str | Path, files: list[str] | None = None) -> str:
        answer = self._compiler.build(*map(str, arguments))
        if answer.returncode:
            raise explain(source, files, answer.stderr)
        return answer.stdout


def _including(*headers: str | Path) -> list[str]:
    return [word for header in headers for word in ("-include", str(header))]


def _directive(macro: str) -> str:
    name, has_value, value = macro[2:].partition("=")
    return f"#undef {name}\n" if macro.startswith("-U") else f"#define {name} {value if has_value else 1}\n"


def _write(path: Path, text: str) -> None:
    path.write_bytes(text.encode(errors="surrogateescape"))
