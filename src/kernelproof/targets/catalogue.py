"""Which operators a target says that it has."""

from collections.abc import Sequence

from .spec import TargetSpec


def runs_users_code(spec: TargetSpec) -> bool:
    """Whether `listed_operators` does."""
    return spec.kind in ("cuda", "kernels", "python", "backend")


def listed_operators(spec: TargetSpec, known: Sequence[str]) -> list[str] | None:
    """None for a target that does not say. A module may list names that are not `known`."""
    if spec.uses_device:
        from .loading import load_kernel_set

        return list(filter(load_kernel_set(spec, "host").has, known))
    if spec.kind in ("python", "backend"):
        from .python import listed_in

        return listed_in(spec.argument.partition(":")[0])
    return None
