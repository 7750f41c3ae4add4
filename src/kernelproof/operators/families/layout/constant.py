"""Constant."""

from dataclasses import replace

import numpy as np

from ....core.case import Attribute, Case
from ....core.dtypes import BY_NAME, dtype_name
from ....core.predicates import Traits
from ....references.families import REFERENCES
from ...choices import Choices
from ...defects import signature_of
from ...record import CaseKind, Operator
from ...tensors import FLOAT32, any_bits, counting, has_nan

_SHORT_FORMS = {"float32": "value_float", "int64": "value_int", "string": "value_string"}
_FORMS = ("tensor", "list", "scalar")
_TEXTS = ["", "two words", "é漢🙂"]


def _valid(choices: Choices, kind: CaseKind) -> Case:
    name = _SHORT_FORMS.get(dtype_name(kind.dtype))
    # The plain cases take turns, since few others are of strings.
    form = _FORMS[kind.version % 2] if choices.plain else choices.pick(["tensor", *_FORMS])
    if not name or kind.version < 12 or form == "tensor":
        return kind.case(value=any_bits(choices, kind.dtype, choices.usual_shape()))
    array = any_bits(choices, kind.dtype, (choices.length(300),))
    # A saved case has its attributes in JSON, where every number is finite.
    values = (np.where(np.isfinite(array), array, 0.1) if kind.dtype == FLOAT32 else array).tolist()
    if name == "value_string" and choices.one_in(2):
        values[0] = choices.pick(_TEXTS)
    given: dict[str, Attribute] = {name: values[0]} if form == "scalar" else {name + "s": values}
    return kind.case().with_attributes(**given)


def _traits(case: Case) -> Traits:
    ((name, value),) = case.attributes.items()
    return {"attribute": name, "nan_data": isinstance(value, np.ndarray) and has_nan(value)}


def _simpler(case: Case) -> list[Case]:
    ((name, value),) = case.attributes.items()
    if not isinstance(value, list | np.ndarray):
        return []
    flat = value.ravel() if isinstance(value, np.ndarray) else value
    parts = [flat[: len(flat) // 2], flat[len(flat) // 2 :]] if len(flat) > 1 else []
    return [case.with_attributes(**{name: part}) for part in parts]


def _value_of_a_later_type(choices: Choices, case: Case) -> Case | None:
    allowed = signature_of(case).outputs[0].dtypes
    later = [BY_NAME[name] for name in ("bfloat16", "float8_e4m3fn", "int4") if BY_NAME[name] not in allowed]
    return replace(case, attributes={"value": counting(choices.pick(later), (2,))}) if later else None


CONSTANT = Operator(
    REFERENCES["Constant"],
    _valid,
    traits=_traits,
    simpler=_simpler,
    defects={
        "no value": lambda _, case: replace(case, attributes={}),
        "two values": lambda _, case: (
            case.with_attributes(value_int=1) if case.opset >= 12 and "value" in case.attributes else None
        ),
        "value of a dtype that the opset lacks": _value_of_a_later_type,
    },
)
