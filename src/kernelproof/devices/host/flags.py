"""How CUDA source is compiled for the host."""

from collections.abc import Iterable
from typing import Literal

Checks = Literal["plain", "address", "traced"]
"""What a build watches for as it runs. In a `traced` one, every load and store calls the runtime."""

ARCHITECTURE = 90
"""The GPU that the host device stands for."""

COMMON_FLAGS = (
    *("-fPIC", "-pipe", "-w", "-fvisibility=hidden", "-fno-strict-aliasing", "-fno-stack-protector"),
    *("-U_FORTIFY_SOURCE", "-fno-omit-frame-pointer"),  # The runtime walks the stack to find a fault's line.
)
LIBRARY_FLAGS = ("-std=c++17", "-shared", "-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics")
"""For a library that needs nothing of C++'s own."""
OBJECT_FLAGS = ("-r", "-nostdlib")
KERNEL_FLAGS = (
    *("-O1", "-fsigned-char", "-ffp-contract=off", "-fno-math-errno", "-Wno-narrowing", "-fno-plt"),
    # CUDA is written for a compiler that inlines and unrolls. These gain what -O2 does, and build sooner.
    *("-finline-functions", "-finline-small-functions", "-fpeel-loops"),
    *("-gdwarf-4", "-g1"),  # With DWARF 5, binutils 2.40 names the wrong file for some lines.
    "--param=max-jump-thread-duplication-stmts=0",  # Two copies of an __activemask would split its lanes.
)
# Without the default libraries, the checks link to our handlers and not to libubsan's.
LOADED_FLAGS = ("-fno-asynchronous-unwind-tables", "-nodefaultlibs", "-Wl,-Bsymbolic")
"""For kernels that are loaded into a running process."""
MODULE_FLAGS = ("-DKP_MODULE", "-fno-sanitize-recover=all")
"""For those of them that Python launches."""
CHECK_FLAGS: dict[Checks, tuple[str, ...]] = {
    "plain": ("-fwrapv", "-fsanitize=alignment,bounds"),
    "address": (
        *("-DKP_SANITIZE", "-fsanitize=address,alignment,null,float-cast-overflow"),
        "-fsanitize=signed-integer-overflow,integer-divide-by-zero,shift,bounds,bool,enum,return",
    ),
    "traced": (
        *("-fwrapv", "-DKP_TRACED", "-fsanitize=alignment,bounds,thread"),
        *("--param=tsan-distinguish-volatile=1", "--param=tsan-instrument-func-entry-exit=0"),
        *("-fno-builtin-memcpy", "-fno-builtin-memmove", "-fno-builtin-memset"),
        "-fno-tree-loop-im",  # It would move a load out of its condition, into threads that never make it.
    ),
}
PROGRAM_CHECKS = (
    *(flag for flag in CHECK_FLAGS["traced"] if flag != "-fwrapv"),
    "-fsanitize=signed-integer-overflow,integer-divide-by-zero,shift,float-cast-overflow,return",
    "-fsanitize-recover=all",
)
"""For kernels that run on the core. One build serves with and without --sanitize: see kernel_support.cpp."""
KERNELS_HEAP = tuple(
    f"-Wl,--wrap={name}"
    for name in ("malloc", "free", "_Znwm", "_Znam", "_ZdlPv", "_ZdaPv", "_ZdlPvm", "_ZdaPvm")
)
"""For the linking of such kernels."""
_CLANG_FLAGS = {
    # Lanes may pass an unset value to a shuffle that does not read them.
    "-O1": ("-O1", "-Xclang", "-no-enable-noundef-analysis"),
    "--param=max-jump-thread-duplication-stmts=0": ("-fconvergent-functions",),
    "--param=tsan-distinguish-volatile=1": ("-mllvm", "-tsan-distinguish-volatile"),
    "--param=tsan-instrument-func-entry-exit=0": ("-mllvm", "-tsan-instrument-func-entry-exit=0"),
    "-fno-tree-loop-im": (
        "-mllvm",
        "-disable-licm-promotion",
        "-mllvm",
        "-tsan-instrument-read-before-write",
    ),
}


def for_clang(arguments: Iterable[str]) -> list[str]:
    """The flags above are GCC's."""
    return [word for argument in arguments for word in _CLANG_FLAGS.get(argument, [argument])]
