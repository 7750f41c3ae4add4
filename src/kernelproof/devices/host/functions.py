"""From a program to its loaded entry points."""

from weakref import WeakKeyDictionary

from ..base import Parameter, Program
from ..cache import Patience
from ..errors import CannotRunOnHost, CompileError
from .compiler import Compiler
from .diagnosis import diagnose
from .flags import Checks
from .modules import ModuleSource
from .native import NativeEntry, Runtime

_MAX_PARAMETER_BYTES = 4096


class HostFunction:
    starts_early = False
    """Whether a GPU would leave it to the kernel to wait for the one before."""

    def __init__(self, program: Program, entry: str, native: NativeEntry, runtime: Runtime) -> None:
        self.entry = entry
        self.name = f"{entry} of {program.label}"
        self.native, self.runtime = native, runtime
        self.parameters: tuple[Parameter, ...] = native.parameters
        self.sizes = [parameter.size for parameter in self.parameters]
        if sum(self.sizes) > _MAX_PARAMETER_BYTES:
            raise CompileError(f"{self.name} takes more than {_MAX_PARAMETER_BYTES} bytes of parameters")


class Functions:
    """A program is built whole. If it holds CUDA that the host lacks, each entry is built by itself."""

    def __init__(self, compiler: Compiler) -> None:
        self._compiler = compiler
        self._runtime: Runtime | None = None
        self._built: WeakKeyDictionary[Program, dict[str, HostFunction | str]] = WeakKeyDictionary()
        """Or why an entry cannot run."""

    def get(self, program: Program, entry: str, checks: Checks, patience: Patience) -> HostFunction:
        built = self._built.get(program)
        if built is None or entry not in built:
            if entry not in program.entries:
                raise CompileError(f"{entry} is not among the entries listed for {program.label}")
            if built is None:
                whole = self._load(program, entry, False, checks, patience)
                built = self._built[program] = {} if isinstance(whole, str) else dict(whole)
            if entry not in built:
                alone = self._load(program, entry, True, checks, patience)
                built[entry] = alone if isinstance(alone, str) else alone[entry]
        if isinstance(function := built[entry], str):
            raise CannotRunOnHost(function)
        return function

    def _load(
        self, program: Program, entry: str, alone: bool, checks: Checks, patience: Patience
    ) -> dict[str, HostFunction] | str:
        runtime = self._runtime = self._runtime or Runtime(self._compiler.runtime(patience))
        source = ModuleSource(self._compiler, program, entry if alone else None)
        library, output = source.build(checks, patience)
        if not output:
            try:
                natives = zip(source.program.entries, runtime.load(library, source.program), strict=True)
            except CompileError as error:
                output = str(error).replace(f"{library}: ", "error: ")
            else:
                return {name: HostFunction(program, name, native, runtime) for name, native in natives}
        with patience():
            problem = diagnose(program, entry, source.files, output)
        if isinstance(problem, CompileError):
            raise problem
        return str(problem)
