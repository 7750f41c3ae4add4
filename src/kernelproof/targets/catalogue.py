"""Which operators a target says that it has, and which layouts that it takes."""

from collections.abc import Sequence
from typing import NamedTuple

from ..core.layout import LayoutClaims
from .spec import TargetSpec


class Catalogue(NamedTuple):
    operators: list[str] | None
    """None for a target that does not say. A module may list names that are not known."""
    claims: dict[str, LayoutClaims]


def runs_users_code(spec: TargetSpec) -> bool:
    """Whether `catalogue_of` does."""
    return spec.kind in ("cuda", "kernels", "python", "backend")


def catalogue_of(spec: TargetSpec, known: Sequence[str]) -> Catalogue:
    if spec.uses_device:
        from .loading import load_kernel_set

        kernels = load_kernel_set(spec, "host")
        has = list(filter(kernels.has, known))
        return Catalogue(has, {op: kernels.layout_claims(op) for op in has})
    if spec.kind in ("python", "backend"):
        from .python import claims_in, listed_in

        module = spec.argument.partition(":")[0]
        return Catalogue(listed_in(module), claims_in(module) if spec.kind == "python" else {})
    return Catalogue(None, {})
