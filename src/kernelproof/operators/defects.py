"""Ways to spoil a valid case that follow from a signature, and parts for an operator's own."""

import math
from dataclasses import replace
from functools import cache, partial

from ..core.case import Attribute, Case, Flaw
from ..core.dtypes import BY_NAME
from ..core.signature import Signature, signature_at, signatures
from .choices import Choices
from .record import Defect, Operator
from .tensors import FLOAT32, INT64, cast, counting, int64

_STRANGERS = [BY_NAME[name] for name in ("float32", "int32", "uint8", "bool", "bfloat16", "float8_e4m3fn")]


@cache
def defects_of(operator: Operator) -> dict[str, Defect]:
    reviewed = operator.reference.signatures
    ports = [port for found in reviewed for port in found.inputs]
    first = signatures(operator.reference.op, operator.reference.domain)[:1]
    implied: dict[str, tuple[Defect, object]] = {
        "extra input": (_extra_input, not any(port.variadic for port in ports)),
        "missing input": (_missing_input, any(not port.optional for port in ports)),
        "wrong input dtype": (_wrong_dtype, any(set(_STRANGERS) - set(port.dtypes) for port in ports)),
        "wrong attribute type": (_wrong_attribute_type, any(found.attribute_types for found in reviewed)),
        "unknown attribute": (with_attribute("stride", 1), True),
        "non-contiguous out": (partial(_flawed, operator, "strided_out"), True),
        "out of the wrong shape": (partial(_flawed, operator, "out_shape"), True),
        "out of the wrong dtype": (partial(_flawed, operator, "out_dtype"), True),
        "out overlapping an input": (partial(_flawed, operator, "out_overlap"), ports),
        "non-contiguous input": (partial(_flawed, operator, "strided_input"), ports),
        "opset before the operator": (_too_early, any(found.version > 1 for found in first)),
    }
    every = {name: defect for name, (defect, applies) in implied.items() if applies} | dict(operator.defects)
    return {name: defect for name, defect in every.items() if defect} if reviewed else {}


def is_general(operator: Operator, defect: str) -> bool:
    """Whether a runtime would catch it by the signature, for all operators at once."""
    return defect not in operator.defects


def with_attribute(name: str, *values: Attribute) -> Defect:
    return lambda choices, case: case.with_attributes(**{name: choices.pick(values)})


def axis_out_of_range(choices: Choices, case: Case) -> Case:
    """For the attribute `axis`, which counts in the first input."""
    rank = case.given(0).ndim
    return case.with_attributes(axis=choices.pick([rank, -rank - 1, 2**32]))


def mixed_dtypes(choices: Choices, case: Case) -> Case | None:
    """Of the last input and an earlier one with its type variable."""
    ports = [signature_of(case).input(position) for position in range(len(case.inputs))]
    *earlier, last = [port for port in ports if port]
    array = case.given(len(earlier))
    others = [
        dtype for dtype in (FLOAT32, INT64, *last.dtypes) if dtype in last.dtypes and dtype != array.dtype
    ]
    if not others or all(port.variable != last.variable for port in earlier):
        return None
    return case.with_input(len(earlier), counting(others[0], array.shape))


def signature_of(case: Case) -> Signature:
    """Of a valid case."""
    found = signature_at(case.op, case.opset, case.domain)
    assert found is not None
    return found


def _extra_input(choices: Choices, case: Case) -> Case:
    return case.with_input(len(signature_of(case).inputs), int64([0]))


def _missing_input(choices: Choices, case: Case) -> Case | None:
    required = [position for position, port in enumerate(signature_of(case).inputs) if not port.optional]
    return replace(case, inputs=case.inputs[: required[-1]]) if required else None


def _wrong_dtype(choices: Choices, case: Case) -> Case | None:
    given = [index for index, array in enumerate(case.inputs) if array is not None]
    port = signature_of(case).input(index := choices.pick(given)) if given else None
    strangers = [dtype for dtype in _STRANGERS if port and dtype not in port.dtypes]
    if not strangers or case.given(index).dtype.kind in "cO":
        return None
    return case.with_input(index, cast(cast(case.given(index), FLOAT32), choices.pick(strangers)))


def _wrong_attribute_type(choices: Choices, case: Case) -> Case | None:
    types = signature_of(case).attribute_types
    if not types:
        return None
    name = choices.pick(sorted(types))
    return case.with_attributes(**{name: 1 if types[name] == "STRING" else "one"})


def _too_early(choices: Choices, case: Case) -> Case:
    return replace(case, opset=signatures(case.op, case.domain)[0].version - 1)


def _flawed(operator: Operator, flaw: Flaw, choices: Choices, case: Case) -> Case | None:
    out = operator.reference.solve(case.opset, case.attributes, case.inputs, case.outputs).results[0]
    first, least = case.input(0), 2 if flaw == "strided_input" else 1
    # A single element has no stride, and an empty tensor overlaps nothing.
    if math.prod(out.shape) < 2 or (case.inputs and (first is None or first.size < least)):
        return None
    return case.with_placement(flaw=flaw, host_inputs=())
