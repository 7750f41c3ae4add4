"""What a target cannot see of a case has no place in a fault's predicate or in its witness."""

from dataclasses import replace

from ..core.case import Case, Placement
from ..core.predicates import Traits
from ..core.trial import Trial
from ..targets.spec import TargetSpec
from .settings import Settings

# Fields of a placement, each with the trait that shows it.
_BUFFERS = {"input_offset": "unaligned", "out_offset": "unaligned", "host_inputs": "host_inputs"}
_TUNING = {"max_blocks": "small_grid", "wide_indices": "wide_indices", "path": "forced_path"}
_SESSION = {"constant_inputs": "constant_inputs", "symbolic": "symbolic", "run_again": ""}


def _seen_by(spec: TargetSpec) -> set[str]:
    kinds = ((_BUFFERS, spec.uses_device), (_TUNING, spec.is_ours), (_SESSION, spec.prepares_models))
    return {name for fields, is_seen in kinds if is_seen for name in fields}


def _unseen(settings: Settings) -> dict[str, str]:
    seen = _seen_by(settings.target) | _seen_by(settings.base or settings.target)
    return {name: trait for name, trait in (_BUFFERS | _TUNING | _SESSION).items() if name not in seen}


def hidden_traits(settings: Settings) -> set[str]:
    """Under `--constants`, every case is given in one way, whatever was drawn."""
    return {*_unseen(settings).values(), *["constant_inputs", "host_inputs"] * settings.constants}


def visible(traits: Traits, hidden: set[str]) -> Traits:
    return {name: value for name, value in traits.items() if name not in hidden}


def as_seen(trial: Trial, settings: Settings) -> Trial:
    defaults = {name: getattr(Placement(), name) for name in _unseen(settings)}

    def plain(case: Case) -> Case:
        return case.with_placement(**defaults)

    parent, then = trial.parent and plain(trial.parent), tuple(map(plain, trial.then))
    return replace(trial, case=plain(trial.case), parent=parent, then=then)
