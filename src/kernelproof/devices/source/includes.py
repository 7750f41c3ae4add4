"""The includes of an ordinary `.cu` file that are not its own: device code needs only some of them."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

from .text import blank, without_comments

OWN_INCLUDES = Path(__file__).with_name("include")
PRELUDE = "kp_standard.h"
"""It comes before an ordinary file."""
_OF_C = ("assert", "float", "inttypes", "limits", "math", "stddef", "stdint", "stdio", "stdlib", "string")
STANDARD_HEADERS = (
    *(f"{name}.h" for name in _OF_C),
    *(f"c{name}" for name in _OF_C),
    *("algorithm", "array", "limits", "type_traits", "utility", "cuda.h", "cuda_runtime.h"),
    *("cuda_runtime_api.h", "device_functions.h", "device_launch_parameters.h", "vector_types.h"),
)
"""What these give to device code, both devices provide."""
_FOR_DEVICE = re.compile(
    r"cuda_(?:fp\d+|bf16|pipeline\w*|awbarrier\w*)\.h|(?:cooperative_groups|math_constants|cuComplex|mma)\.h"
    r"|curand_kernel\.h|(?:cooperative_groups|cuda|nv|cub|cute|cutlass)/.*"
)
_LIBRARY = re.compile(
    r"cu(?:blas|dnn|fft|rand|sparse|solver|da_profiler)\w*\.h|[a-z_]+|(?:time|unistd|omp|sys/\w+)\.h"
    r"|(?:torch|ATen|c10|pybind11|thrust)/.*"
)
_BRINGS_NARROW_FLOATS = re.compile(r"cublas(?:_v2|Lt)\.h|(?:ATen|c10)/cuda/.*")
_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*(["<])([^">\n]+)[">]', re.MULTILINE)


def without_host_includes(text: str, is_own: Callable[[str], bool]) -> str:
    """A name in quotes that is not found stays, and is an error: the kernels may depend on it."""

    def sorted_out(found: re.Match[str]) -> str:
        name = found[2]
        if is_own(name) or name in STANDARD_HEADERS or _FOR_DEVICE.fullmatch(name):
            return found[0]
        if _BRINGS_NARROW_FLOATS.fullmatch(name):
            return "#include<cuda_bf16.h>".ljust(len(found[0]))
        return blank(found[0]) if found[1] == "<" or _LIBRARY.fullmatch(name) else found[0]

    return _INCLUDE.sub(sorted_out, text)


def cuda_headers_in(text: str) -> list[str]:
    """Those of CUDA's headers for device code that it includes."""
    names = (found[2] for found in _INCLUDE.finditer(text))
    return [name for name in names if _FOR_DEVICE.fullmatch(name) and ".." not in name]


def prelude_defines(texts: Iterable[str]) -> list[str]:
    code = "\n".join(map(without_comments, texts))
    signs = {
        "KP_USES_STD": r"(?<!cuda::)\bstd\b|\bcub\b|\bdefine\s+(?:min|max)\b",
        "KP_USES_PIPELINE": r"[\"<]cuda[_/](?:pipeline|(?:aw)?barrier)|/memcpy_async\.h",
        "KP_HAS_OWN_INTEGERS": r"\btypedef\b[^;{]*\bu?int\d+_t\s*;|\busing\s+u?int\d+_t\s*=",
    }
    return [f"-D{name}" for name, sign in signs.items() if re.search(sign, code)]
