"""onnxruntime, as a target and as the second opinion."""

import re
import traceback
from abc import abstractmethod
from functools import cached_property
from typing import Any

import onnxruntime
from onnx import ModelProto, parser
from onnxruntime.capi import onnxruntime_pybind11_state as status

from ..core.case import Array, Call, OutputSpec
from ..core.errors import SetupError
from ..core.onnx_form import feeds, to_model
from ..core.outcomes import CaptureScript, Misbehaviour, NotRun, Outcome, Output, Refusal
from .base import TargetInfo
from .device_faults import device_fault, unless_fault
from .ort_graphs import GRAPH_OPTION, GraphRun, captures_graphs, obstacle_to_capture
from .ort_values import CPU, plain_options, to_array, to_value
from .prepared import ModelTarget, Prepared, Spoiled, for_graph

ANY_MODEL = '<ir_version: 8, opset_import: ["" : 17]> any (float[1] x) => (float[1] y) { y = Relu(x) }'
NO_FALLBACK = "session.disable_cpu_ep_fallback"
# The file, line and C++ signature that onnxruntime puts before its reason.
_SOURCE_PLACE = re.compile(
    r"/\S+\.(?:cc|h):\d+ [^(]*\((?:[^()]|\([^()]*\))*\)(?: const)?(?: \[with [^]]*\])? "
)
_UNCLAIMED = re.compile(
    "NOT_IMPLEMENTED : Could not find an implementation for|fallback to CPU EP has been explicitly disabled"
)
_CPU_FAILS = re.compile(r"Provider type for \S+ node with name '' is not set|InsertedPrecisionFreeCast")
"""onnxruntime fails to fit an unclaimed node to the CPU before it notices that this is ruled out."""
STATUS_ERRORS = (
    status.Fail,
    status.InvalidArgument,
    status.InvalidGraph,
    status.InvalidProtobuf,
    status.NotImplemented,
    status.RuntimeException,
    status.EPFail,
)


class SessionTarget(ModelTarget):
    """One of onnxruntime's providers."""

    prepares_models = True
    _has_own_memory = True
    """Whether it computes in a GPU's memory."""

    @abstractmethod
    def session(self, model: ModelProto, provider_options: dict[str, str] | None = None) -> Any: ...

    def prepare(self, model: ModelProto) -> Prepared:
        session = self.session(model)

        def run(inputs: dict[str, Array]) -> list[Array | None]:
            values = {name: to_value(array) for name, array in inputs.items()}
            # A provider may leave an output out, and still report success.
            outputs = session.run_with_ort_values(None, values)
            return [to_array(value) if value.has_value() else None for value in outputs]

        return run

    def meaning_of(self, error: Exception) -> Refusal | Misbehaviour:
        name, message = type(error).__name__, self._reason(error)
        if isinstance(error, STATUS_ERRORS):
            ran_nothing = bool(_UNCLAIMED.search(message))
            return unless_fault(Refusal("unspecified", message, name, ran_nothing=ran_nothing))
        stray = Misbehaviour("stray exception", "".join(traceback.format_exception(error)), fatal=True)
        return device_fault(message) or stray

    def capture(self, script: CaptureScript) -> Outcome:
        if not self._offers_graphs:
            return NotRun("the provider offers no CUDA graphs: it does not act on enable_cuda_graph")
        script = for_graph(script)
        if obstacle := obstacle_to_capture(script.final):
            return NotRun(obstacle)
        eager = self.run(script.final)
        if not isinstance(eager, Output):
            return eager
        if tuple(OutputSpec(array.shape, array.dtype) for array in eager.arrays) != script.final.outputs:
            return NotRun("the outputs have another form than a graph's buffers would", output=eager)
        try:
            session = self.session(to_model(script.final), GRAPH_OPTION)
        except STATUS_ERRORS as error:
            return NotRun(f"onnxruntime refuses to capture the model: {self._reason(error)}")
        return self._replayed(GraphRun(session, script.final, self._has_own_memory), script.earlier)

    def _replayed(self, graph: GraphRun, earlier: Call) -> Outcome:
        if graph.obstacle:
            return NotRun(graph.obstacle)
        try:
            graph.record(feeds(earlier.case))
        except (*STATUS_ERRORS, RuntimeError) as error:
            self._broken_graph = graph  # It may abort the process as it is destroyed.
            reason = self._reason(error)
            # CUDA reports what cannot be recorded in the words of any other failed call.
            fault = None if "captur" in reason.lower() else device_fault(reason)
            return fault or Spoiled(f"the provider cannot capture the node: {reason}")
        try:
            return graph.replayed()
        except (*STATUS_ERRORS, RuntimeError) as error:
            reason = self._reason(error)
            return device_fault(reason) or Misbehaviour("reported an error on replay", reason, fatal=True)

    def _reason(self, error: Exception) -> str:
        return reason_of(error)

    @cached_property
    def _offers_graphs(self) -> bool:
        return captures_graphs(lambda model: self.session(model, GRAPH_OPTION))


class OrtTarget(SessionTarget):
    def __init__(self, provider: str = "") -> None:
        available = onnxruntime.get_available_providers()
        named = [name for name in available if provider.lower() in (name.lower(), _short(name))]
        if provider and not named:
            raise SetupError(
                f"this onnxruntime has no provider {provider!r}, only {', '.join(available)}: "
                "install the build that holds it"
            )
        self._provider = named[0] if provider else CPU
        onnxruntime.set_default_logger_severity(4)
        self._options = plain_options()
        if self._provider != CPU:
            self._require_provider()
            self._options.add_session_config_entry(NO_FALLBACK, "1")

    def info(self) -> TargetInfo:
        # Its distribution has another name for each provider, such as onnxruntime-gpu.
        versions = {"onnxruntime": onnxruntime.__version__}
        return TargetInfo(_short(self._provider), f"onnxruntime's {self._provider}", versions)

    def session(self, model: ModelProto, provider_options: dict[str, str] | None = None) -> Any:
        provider = (self._provider, provider_options) if provider_options else self._provider
        session = onnxruntime.InferenceSession(
            model.SerializeToString(), self._options, [provider], enable_fallback=0
        )
        if session.get_providers()[0] != self._provider:
            raise self._does_not_load("onnxruntime fell back to the CPU")
        return session

    def _require_provider(self) -> None:
        """Once the CPU is ruled out, a provider that is not there looks like one that refuses every node."""
        try:
            self.session(parser.parse_model(ANY_MODEL))
        except (*STATUS_ERRORS, RuntimeError, ValueError) as error:
            raise self._does_not_load(str(error)) from error

    def _does_not_load(self, cause: str) -> SetupError:
        return SetupError(
            f"{self._provider} does not load ({cause}): check that its device is there, and that the "
            "libraries that it needs, such as CUDA and cuDNN, are installed and on LD_LIBRARY_PATH"
        )


def is_unclaimed(error: Exception) -> bool:
    """Whether making a session failed because the provider has no kernel for the node."""
    return bool(_UNCLAIMED.search(str(error)) or _CPU_FAILS.search(str(error)))


def reason_of(error: Exception) -> str:
    return _SOURCE_PLACE.sub("", str(error))


def _short(provider: str) -> str:
    return provider.removesuffix("ExecutionProvider").lower()
