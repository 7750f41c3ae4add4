"""Builds a program's kernels into a library that this process can load."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from ..base import Program
from ..cache import Patience, build_once, cache_path, needing_disk
from ..errors import DeviceUnavailable
from ..source.files import device_files, laid_out, search_flags
from ..source.headers import reachable_headers
from ..source.includes import OWN_INCLUDES, PRELUDE, STANDARD_HEADERS, cuda_headers_in, prelude_defines
from ..source.narrowing import narrowed
from .compiler import INCLUDE_FOLDER, Compiler
from .diagnosis import first_error
from .flags import (
    ARCHITECTURE,
    CHECK_FLAGS,
    COMMON_FLAGS,
    KERNEL_FLAGS,
    LIBRARY_FLAGS,
    LOADED_FLAGS,
    MODULE_FLAGS,
    Checks,
)
from .source import entry_table, translate

_STAND_INS = "kernelproof-stand-ins"


class ModuleSource:
    def __init__(self, compiler: Compiler, program: Program, alone: str | None = None) -> None:
        """With `alone`, all is left out that this entry does not need."""
        self._compiler, self._alone = compiler, alone
        self.program = program if alone is None else replace(program, entries=(alone,))
        self.files = device_files(program)
        self._main = str(Path(program.label).with_name("kernelproof-program.cpp"))

    def build(self, checks: Checks, patience: Patience) -> tuple[Path, str]:
        """The library, and the compiler's output if it failed. Both are kept in the cache."""
        return self.build_for(self._compiler.runtime, [*MODULE_FLAGS, *CHECK_FLAGS[checks]], patience)

    @needing_disk()
    def build_for(
        self, runtime: Callable[[Patience], Path], checks: list[str], patience: Patience
    ) -> tuple[Path, str]:
        """As `build`, for the library that `runtime` gives to launch them."""
        compiler, program = self._compiler, self.program
        flags = [*COMMON_FLAGS, *LIBRARY_FLAGS, *KERNEL_FLAGS, *LOADED_FLAGS, *checks]
        flags += compiler.saturating_casts()

        def build(partial: Path) -> str:
            linked = ("-o", str(partial), str(runtime(patience)), "-lm", "-lc", "-lgcc")
            with self._written() as root:
                source = self._narrowed(root, flags) or [*self._preprocessing(), self._main]
                answer = compiler.build(
                    *flags, f"-fdebug-prefix-map={root}=.", *source, *linked, folder=str(root)
                )
            if answer.returncode:
                partial.write_bytes(b"")
            return answer.stderr or "it gave no reason" if answer.returncode else ""

        key = [
            flags,
            search_flags(program),
            program.has_host_code,
            self._translated(),
            self._alone,
            _found_by_compiler(program),
        ]
        path = cache_path([*compiler.identity, *key], ".so")
        return path, build_once(path, build, patience)

    @needing_disk()
    def first_error(self) -> str:
        """Empty if all entries compile. It generates no code, which is most of a build."""
        flags = (*LIBRARY_FLAGS, "-fsyntax-only", "-w", "-Wno-narrowing", "-Wfatal-errors")
        with self._written() as root:
            answer = self._compiler.build(*flags, *self._preprocessing(), self._main, folder=str(root))
        if answer.returncode and not first_error(answer.stderr):
            raise DeviceUnavailable(
                f"the C++ compiler ended with status {answer.returncode}: {answer.stderr[-500:]}"
            )
        return first_error(answer.stderr) if answer.returncode else ""

    def _preprocessing(self) -> list[str]:
        flags = [
            *search_flags(self.program),
            f"-I{INCLUDE_FOLDER}",
            "-idirafter",
            _STAND_INS,
            "-include",
            "kp/cuda.h",
        ]
        if self.program.has_host_code:
            flags += ["-include", str(OWN_INCLUDES / PRELUDE), *prelude_defines(self.files.values())]
            # It is written for nvcc, so its code for the device may lie under this name alone.
            flags.append(f"-D__CUDA_ARCH__={ARCHITECTURE}0")
        return flags

    def _translated(self) -> dict[str, str]:
        files = {name: translate(name, text) for name, text in self.files.items()}
        return files | {self._main: files[self.program.label] + entry_table(self.program)}

    @contextmanager
    def _written(self) -> Iterator[Path]:
        with laid_out(self.program, self._translated() | self._stand_ins()) as root:
            yield root

    def _stand_ins(self) -> dict[str, str]:
        """For an entry alone, a header that the host lacks is empty, so that only what uses it fails."""
        texts = {}
        for name in cuda_headers_in("\n".join(self.files.values())):
            if (standard := name.removeprefix("cuda/std/")) in STANDARD_HEADERS:
                texts[name] = f'#include <{standard}>\n#include "kp/cuda_std.h"\n'
            elif self._alone:
                texts[name] = ""
        return {f"{_STAND_INS}/{name}": text for name, text in texts.items()}

    def _narrowed(self, root: Path, flags: list[str]) -> list[str]:
        """Empty for a whole program, and for one that cannot be preprocessed."""
        if self._alone is None:
            return []
        answer = self._compiler.build(*flags, *self._preprocessing(), "-E", self._main, folder=str(root))
        if answer.returncode:
            return []
        text = narrowed(answer.stdout, self._alone, lambda name: re.sub(r"\\(.)", r"\1", name) in self.files)
        (root / "kernelproof-program.ii").write_text(text, "utf-8")
        return ["kernelproof-program.ii"]


def _found_by_compiler(program: Program) -> list[bytes]:
    variables = (os.environ.get(name, "") for name in ("CPATH", "CPLUS_INCLUDE_PATH"))
    searched = [Path(folder) for value in variables for folder in value.split(":") if folder]
    return list(reachable_headers(program, searched).values()) if searched else []
