"""Which nodes of the user's models were judged, and why the others were not."""

from collections import Counter, defaultdict

from ..core.coverage import ModelCoverage, SkippedNodes
from ..core.results import NodeResult, Section, deciding
from ..generate.node_cases import is_always_empty, obstacle
from ..operators.model_node import ModelNode
from ..operators.registry import OPERATORS, operator_of
from .scope import Scope

_LACKED = "the target lacks the operator"


def model_coverage(scope: Scope, sections: list[Section]) -> ModelCoverage | None:
    if not scope.settings.models:
        return None
    results = {
        tuple(result.names): result
        for own in deciding(sections).values()
        for section in own
        for result in section.nodes
    }
    judged, reasons = 0, defaultdict[str, Counter[str]](Counter)
    for node in scope.nodes:
        result = results.get(tuple(node.names))
        if result and result.judged:
            judged += len(node.names)
        else:
            reasons[operator_of(node).name][_why_not_judged(scope, node, result)] += len(node.names)
    for op, count in scope.other_nodes.items():
        reasons[op][_why_left_out(scope, op)] += count
    commonest = sorted(reasons, key=lambda op: (-reasons[op].total(), op))
    skipped = {op: SkippedNodes(reasons[op].total(), _joined(reasons[op])) for op in commonest}
    return ModelCoverage(judged + sum(one.count for one in skipped.values()), judged, skipped)


def _why_left_out(scope: Scope, op: str) -> str:
    if op not in OPERATORS:
        return "kernelproof has no reference for the operator"
    return _LACKED if scope.lack(op) else "the operator was not chosen with --op"


def _why_not_judged(scope: Scope, node: ModelNode, result: NodeResult | None) -> str:
    if scope.lack(operator_of(node).name):
        return _LACKED
    if result is None:
        return obstacle(node) or "no case was run"
    if is_always_empty(node):
        return "the model makes its output empty"
    fates = ("empty" if verdict == "passed" else verdict for verdict in result.counts)
    return f"its cases were all {' or '.join(fates)}"


def _joined(reasons: Counter[str]) -> str:
    if len(reasons) == 1:
        return next(iter(reasons))
    return "; ".join(f"{count:,}: {reason}" for reason, count in reasons.most_common())
