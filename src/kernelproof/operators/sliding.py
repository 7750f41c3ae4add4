"""Drawing the attributes of a sliding window, and images that it fits."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from ..core.case import Attribute, Case
from ..core.predicates import Traits
from ..core.signature import Signature
from ..references.node import CheckedNode
from ..references.sliding import AUTO_PADS, SlidingAxis, SlidingWindow
from .attributes import attribute_of
from .choices import Choices
from .defects import signature_of, with_attribute
from .model_node import KnownInput, ModelNode
from .record import Defect
from .tensors import Shape, counting

_MOST_TAPS = 130
_LEAST_ROOM = 16
_BULKY = 34_000


def free_lengths(choices: Choices, count: int, each: int, empty_one_in: int = 0) -> Shape:
    """Lengths that nothing fixes. They are multiplied by `each`, so beside large weights they are short."""
    if count and choices.rarely(30):
        lengths = list(choices.shape(count, _LEAST_ROOM, empty_one_in=0))
        lengths[choices.between(0, count - 1)] *= _BULKY // (max(each, 1) * math.prod(lengths)) + 1
        return tuple(lengths)
    return choices.shape(count, max(choices.room() // max(each, 1), _LEAST_ROOM), empty_one_in)


def spatial_rank(choices: Choices) -> int:
    return 2 if choices.plain else 4 if choices.rarely(60) else choices.rank(3, 5) - 2


def window_attributes(choices: Choices, signature: Signature, rank: int) -> dict[str, Any]:
    """Half of the lists are the same on each axis, since kernels have fast paths for that."""

    def listed(count: int, *options: tuple[int, int]) -> list[int]:
        if choices.one_in(2):
            return [choices.weighted(*options) for _ in range(count)]
        return [choices.weighted(*options)] * count

    unusual = int(rank <= 2 and choices.rarely(3))
    kernel = listed(rank, (2, 3), (3, 5), (1, 2), (4, 3 * unusual), (5, 4 * unusual), (7, 3 * unusual))
    if choices.rarely(12):
        place = choices.between(0, rank - 1)
        kernel[place] = choices.length(_MOST_TAPS * kernel[place] // math.prod(kernel))
    if rank == 1 and choices.rarely(25):
        kernel = [choices.pick([257, 1025])]
    drawn: dict[str, Any] = {"kernel_shape": kernel}
    if choices.one_in(2):
        drawn["strides"] = listed(rank, (2, 5), (1, 2), (3, 2), (4, 1))
    if "dilations" in signature.attribute_types and choices.one_in(3):
        drawn["dilations"] = listed(rank, (2, 4), (1, 2), (3, 1))
    padding = choices.weighted(("none", 2), ("pads", 5), ("auto_pad", 3))
    if padding == "auto_pad":
        drawn["auto_pad"] = choices.pick([*AUTO_PADS, *AUTO_PADS[2:]])
    elif padding == "pads":
        # Beyond the kernel's length, a window may hold nothing but padding.
        beyond, pads = 2 * choices.rarely(10), listed(2 * rank, (1, 4), (0, 2), (2, 2), (3, 1))
        drawn["pads"] = [min(pad, length - 1 + beyond) for pad, length in zip(pads, 2 * kernel, strict=True)]
    return drawn


def axes_of(attributes: Mapping[str, Any], kernel: Sequence[int]) -> list[SlidingAxis]:
    """With the explicit pads, and no length yet."""
    rank = len(kernel)
    strides, dilations = (attributes.get(name, [1] * rank) for name in ("strides", "dilations"))
    pads = attributes.get("pads", [0] * 2 * rank)
    every = zip(kernel, strides, dilations, pads[:rank], pads[rank:], strict=True)
    return [SlidingAxis(0, *own) for own in every]


def least_length(node: ModelNode, axis: SlidingAxis) -> int:
    """Of an image with room for one window."""
    is_same = attribute_of(node, "auto_pad").startswith("SAME")
    return 1 if is_same else max(1, axis.extent - axis.begin - axis.end)


def image_shape(choices: Choices, known: KnownInput, least: Sequence[int], each: int = 1) -> Shape:
    """The lengths that are known, and for the others `least` or more. `each` multiplies the work."""
    given = list(zip(known.shape or (None,) * len(least), least, strict=True))
    fixed = math.prod(lowest if length is None else length for length, lowest in given)
    free = [length for length, _ in given].count(None)
    drawn = iter(free_lengths(choices, free, each * math.isqrt(fixed)))
    shape = [lowest - 1 + next(drawn) if length is None else length for length, lowest in given]
    if given[0][0] is None and choices.rarely(30):
        shape[0] = 0
    return tuple(shape)


def checked(case: Case) -> CheckedNode:
    return CheckedNode(signature_of(case), case.attributes, case.inputs, case.outputs)


def window_traits(case: Case, window: SlidingWindow) -> Traits:
    axes = window.axes
    return {
        "spatial_axes": len(axes),
        "auto_pad": attribute_of(case, "auto_pad"),
        "strided": any(axis.stride > 1 for axis in axes),
        "dilated": any(axis.dilation > 1 for axis in axes),
        "padded": any(axis.begin or axis.end for axis in axes),
        "uneven_pads": any(axis.begin != axis.end for axis in axes),
    }


def _with_list(name: str, value: int, per_axis: int = 1, more: int = 0) -> Defect:
    def spoiled(_: Choices, case: Case) -> Case | None:
        if name not in signature_of(case).attribute_types or (
            name == "pads" and "auto_pad" in case.attributes
        ):
            return None
        return case.with_attributes(**{name: [value] * (per_axis * (case.given(0).ndim - 2) + more)})

    return spoiled


def _with_both_paddings(_: Choices, case: Case) -> Case:
    both: dict[str, Attribute] = {"auto_pad": "VALID", "pads": [1] * 2 * (case.given(0).ndim - 2)}
    return case.with_attributes(**both)


def without_channel_axis(_: Choices, case: Case) -> Case:
    return case.with_input(0, counting(case.given(0).dtype, (4,)))


WINDOW_DEFECTS: dict[str, Defect] = {
    "input of rank 1": without_channel_axis,
    "stride of 0": _with_list("strides", 0),
    "dilation of 0": _with_list("dilations", 0),
    "negative pads": _with_list("pads", -1, per_axis=2),
    "too many strides": _with_list("strides", 1, more=1),
    "too few pads": _with_list("pads", 0),
    "kernel_shape of another rank": _with_list("kernel_shape", 1, more=1),
    "unknown auto_pad": with_attribute("auto_pad", "SAME", "valid"),
    "pads with auto_pad": _with_both_paddings,
}
