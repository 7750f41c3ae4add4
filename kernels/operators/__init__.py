"""The operators, by ONNX name."""

from onnx import NodeProto

from ..errors import Unsupported
from ..schema import Node
from .base import Operator
from .constant_of_shape import ConstantOfShape
from .grid_sample import GridSample
from .one_hot import OneHot
from .pad import Pad
from .windows import BlackmanWindow, HammingWindow, HannWindow

OPERATORS: dict[str, type[Operator]] = {
    "ConstantOfShape": ConstantOfShape,
    "Pad": Pad,
    "OneHot": OneHot,
    "HannWindow": HannWindow,
    "HammingWindow": HammingWindow,
    "BlackmanWindow": BlackmanWindow,
    "GridSample": GridSample,
}


def operator_class(op: str) -> type[Operator]:
    if op not in OPERATORS:
        raise Unsupported(f"{op}: there is no such kernel; expected one of {', '.join(OPERATORS)}")
    return OPERATORS[op]


def operator_for(node: NodeProto, opset: int) -> Operator:
    if node.domain not in ("", "ai.onnx"):
        raise Unsupported(f"{node.op_type}: expected ONNX's default domain, not {node.domain!r}")
    kind = operator_class(node.op_type)
    return kind(Node(node, opset, kind.versions))
