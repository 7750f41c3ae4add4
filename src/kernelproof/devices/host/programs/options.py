"""A compiler's command line, in nvcc's spelling or g++'s."""

import re
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

_LANGUAGES = {".cu": "cu", ".cpp": "c++", ".cc": "c++", ".cxx": "c++", ".c": "c"}
_SPELLINGS = {
    "-o": ("--output-file",),
    "-I": ("--include-path", "-isystem", "--system-include"),
    "-D": ("--define-macro",),
    "-U": ("--undefine-macro",),
    "-L": ("--library-path",),
    "-l": ("--library",),
    "-x": ("--x",),
    "-std": ("--std",),
    "-include": ("--pre-include",),
    "-Xcompiler": ("--compiler-options",),
    "ignored": (
        *("-arch", "--gpu-architecture", "-code", "--gpu-code", "-gencode", "--generate-code"),
        *("-ccbin", "--compiler-bindir", "-Xptxas", "--ptxas-options", "-Xcudafe", "-Xfatbin", "--optimize"),
        *("-maxrregcount", "--maxrregcount", "-rdc", "--relocatable-device-code", "-cudart", "--cudart"),
        *("-diag-suppress", "--diag-suppress", "--Werror", "-t", "--threads", "-fmad", "--fmad"),
    ),
}
_TAKES_VALUE = {spelling: name for name, others in _SPELLINGS.items() for spelling in (name, *others)}
_HARMLESS = re.compile(
    r"-O[0-3sg]?|-g\w*|-G|-w|-W(?![alp],)[\w=+-]+|-pedantic|-pipe|-m64|-m(?:arch|tune)=.*|-pthread"
    r"|-f(?:PI[CE]|pi[ce]|fast-math|unroll-loops|no-strict-aliasing|no-omit-frame-pointer)"
    r"|--?(?:lineinfo|generate-line-info|debug|device-debug|use_fast_math|res-usage|resource-usage|disable-warnings"
    r"|(?:expt-)?extended-lambda|expt-relaxed-constexpr|allow-unsupported-compiler"
    r"|forward-unknown-to-host-compiler|default-stream=(?:legacy|null))|all-warnings"
)
_BUILT_IN = ("cudart", "cudart_static", "cudadevrt", "cuda")
_CUDA_LIBRARY = re.compile(
    r"cu(?:blas|dnn|fft|rand|sparse|solver|tensor|file|pti)|nv(?:rtc|jpeg|Tools|infer)|npp|nccl"
)


@dataclass
class BuildRequest:
    sources: list[str] = field(default_factory=list)
    output: Path | None = None
    folders: list[str] = field(default_factory=list)
    macros: list[str] = field(default_factory=list)
    """As `-DNAME=VALUE` and `-UNAME`, in order."""
    included_first: list[str] = field(default_factory=list)
    uses_openmp: bool = False
    linking: list[str] = field(default_factory=list)
    standard: str = "gnu++17"
    language: str = ""
    """Of every source, if `-x` gives it."""
    problems: list[str] = field(default_factory=list)
    """The words are read to the end in spite of these, so that a stale output is known."""

    @classmethod
    def parse(cls, words: Sequence[str]) -> "BuildRequest":
        request = cls()
        request._read(deque(words))
        if not request.sources:
            request.problems.append("no source file was given")
        if not request.output:
            request.problems.append("name the program with -o PROGRAM")
        for source in request.sources:
            if not request.language_of(source):
                request.problems.append(f"{source} is not a source file ({', '.join(_LANGUAGES)})")
            elif not Path(source).is_file():
                request.problems.append(f"there is no file {source}")
        return request

    def language_of(self, source: str) -> str:
        return self.language or _LANGUAGES.get(Path(source).suffix, "")

    def _read(self, words: deque[str]) -> None:
        while words:
            word = words.popleft()
            name, has_value, value = word.partition("=")
            if not word.startswith("-") and not _HARMLESS.fullmatch(word):
                self.sources.append(word)
            elif name in _TAKES_VALUE and (has_value or words):
                self._take(_TAKES_VALUE[name], value if has_value else words.popleft())
            elif name in _TAKES_VALUE:
                self.problems.append(f"{word} needs a value")
            elif _HARMLESS.fullmatch(word):
                continue
            elif word == "-fopenmp":
                self.uses_openmp = True
            elif word.startswith("-Wl,"):
                self.linking.append(word)
            elif word[:2] in ("-o", "-I", "-D", "-U", "-L", "-l", "-x") and not word.startswith(
                ("-opt", "-lib")
            ):
                self._take(word[:2], word[2:])
            else:
                self.problems.append(f"the option {word} is not supported")

    def _take(self, name: str, value: str) -> None:
        match name:
            case "-o":
                self.output = Path(value)
            case "-I":
                self.folders += [value] if Path(value).is_dir() else value.split(",")
            case "-D":
                is_list = re.fullmatch(r"[^,]+(?:,[A-Za-z_]\w*(?:=[^,]*)?)+", value)
                self.macros += [f"-D{one}" for one in (value.split(",") if is_list else [value])]
            case "-U":
                self.macros.append(f"-U{value}")
            case "-include":
                self.included_first.append(value)
            case "-L":
                self.linking += [name, value]
            case "-l":
                self._link_to(value.split(","))
            case "-Xcompiler":
                self._read(deque(re.split(r"[,\s]+", value.strip())))
            case "-x" if value in _LANGUAGES.values():
                self.language = value
            case "-std" if found := re.fullmatch(r"(?:c|gnu)\+\+(11|14|17|1z|20|2a|23|2b)", value):
                self.standard = f"gnu++{max(found[1], '17')}"  # Our headers need C++17.
            case "-x" | "-std":
                self.problems.append(f"{name} {value} is not supported")

    def _link_to(self, libraries: list[str]) -> None:
        for library in libraries:
            if _CUDA_LIBRARY.match(library):
                self.problems.append(f"-l{library} is a CUDA library, and the host device has none of those")
            elif library not in _BUILT_IN:
                self.linking.append(f"-l{library}")
