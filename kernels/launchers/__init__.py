"""The launchers, by ONNX name."""

from onnx import NodeProto

from ..errors import Unsupported
from ..schema import Node
from .base import Launcher
from .constant_of_shape import ConstantOfShape
from .grid_sample import GridSample
from .one_hot import OneHot
from .pad import Pad
from .windows import BlackmanWindow, HammingWindow, HannWindow

LAUNCHERS: dict[str, type[Launcher]] = {
    "ConstantOfShape": ConstantOfShape,
    "Pad": Pad,
    "OneHot": OneHot,
    "HannWindow": HannWindow,
    "HammingWindow": HammingWindow,
    "BlackmanWindow": BlackmanWindow,
    "GridSample": GridSample,
}


def launcher_class(op: str) -> type[Launcher]:
    if op not in LAUNCHERS:
        raise Unsupported(f"{op}: there is no such kernel; expected one of {', '.join(LAUNCHERS)}")
    return LAUNCHERS[op]


def launcher_for(node: NodeProto, opset: int) -> Launcher:
    if node.domain not in ("", "ai.onnx"):
        raise Unsupported(f"{node.op_type}: expected ONNX's default domain, not {node.domain!r}")
    kind = launcher_class(node.op_type)
    return kind(Node(node, opset, kind.versions))
