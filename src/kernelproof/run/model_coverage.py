"""Which nodes of the user's models were judged, and why the others were not."""

from collections import Counter, defaultdict

from ..core.coverage import ModelCoverage, SkippedNodes
from ..core.results import NodeResult, Section, deciding
from ..core.shard import Shard
from .outline import NodeOutline, Outline


def model_coverage(outline: Outline, sections: list[Section], shard: Shard | None) -> ModelCoverage | None:
    if not outline.nodes:
        return None
    results = {
        tuple(result.names): result
        for own in deciding(sections).values()
        for section in own
        for result in section.nodes
    }
    judged, reasons = 0, defaultdict[str, Counter[str]](Counter)
    for node in outline.nodes:
        result = results.get(tuple(node.names))
        if result and result.judged:
            judged += len(node.names)
        elif not node.obstacle and outline.is_elsewhere(node.op, shard):
            reasons[node.op]["the operator is in another shard"] += len(node.names)
        else:
            reasons[node.op][_why_not_judged(node, result)] += len(node.names)
    for op, others in outline.other_nodes.items():
        reasons[op][others.reason] += others.count
    commonest = sorted(reasons, key=lambda op: (-reasons[op].total(), op))
    skipped = {op: SkippedNodes(reasons[op].total(), _joined(reasons[op])) for op in commonest}
    return ModelCoverage(judged + sum(one.count for one in skipped.values()), judged, skipped)


def _why_not_judged(node: NodeOutline, result: NodeResult | None) -> str:
    if result is None:
        return node.obstacle or "no case was run"
    if node.is_always_empty:
        return "the model makes its output empty"
    fates = ("empty" if verdict == "passed" else verdict for verdict in result.counts)
    return f"its cases were all {' or '.join(fates)}"


def _joined(reasons: Counter[str]) -> str:
    if len(reasons) == 1:
        return next(iter(reasons))
    return "; ".join(f"{count:,}: {reason}" for reason, count in reasons.most_common())
