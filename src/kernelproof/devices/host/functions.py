"""From a program to its loaded entry points."""

from weakref import WeakKeyDictionary

from ..base import Program
from ..cache import Patience
from ..errors import CompileError
from .compiler import Compiler
from .flags import Checks
from .native import NativeEntry, Parameter, Runtime

_MAX_PARAMETER_BYTES = 4096


class HostFunction:
    def __init__(self, program: Program, entry: str, native: NativeEntry, runtime: Runtime) -> None:
        self.entry = entry
        self.name = f"{entry} of {program.label}"
        self.native, self.runtime = native, runtime
        self.parameters: tuple[Parameter, ...] = native.parameters
        self.sizes = [parameter.size for parameter in self.parameters]


class Functions:
    def __init__(self, compiler: Compiler) -> None:
        self._compiler = compiler
        self._runtime: Runtime | None = None
        self._built: WeakKeyDictionary[Program, dict[str, HostFunction]] = WeakKeyDictionary()

    def get(self, program: Program, entry: str, checks: Checks, patience: Patience) -> HostFunction:
        functions = self._built.get(program)
        if functions is None:
            functions = self._built[program] = self._build(program, checks, patience)
        if entry not in functions:
            raise CompileError(f"{entry} is not among the entries listed for {program.label}")
        return functions[entry]

    def _build(self, program: Program, checks: Checks, patience: Patience) -> dict[str, HostFunction]:
        runtime = self._runtime = self._runtime or Runtime(self._compiler.runtime(patience))
        library = self._compiler.library(program, checks, patience)
        natives = zip(program.entries, runtime.load(library, program), strict=True)
        functions = {entry: HostFunction(program, entry, native, runtime) for entry, native in natives}
        for function in functions.values():
            if sum(function.sizes) > _MAX_PARAMETER_BYTES:
                raise CompileError(
                    f"{function.name} takes more than {_MAX_PARAMETER_BYTES} bytes of parameters"
                )
        return functions
