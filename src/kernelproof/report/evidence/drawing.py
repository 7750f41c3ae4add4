"""Puts a fault's evidence together, and shares the page's bytes among the faults."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest
from typing import TypeVar

import numpy as np
from markupsafe import Markup

from ...core.case import Case
from ...core.results import Evidence, Fault
from ...core.text import asked_outputs, attribute_text, clip, input_name, placement_facts
from ...core.trial import Trial
from ...operators.figures import Curves, Figure, SamplePoints
from ...operators.registry import find
from ..templating import render
from ..wording import plural
from .comparison import Comparison
from .curves import charts
from .heat import HeatMap, heat_map
from .sampling import sampling
from .tables import Excerpt, Listing, listing, window_entries, windows, wrong_elements
from .values import Index

PAGE_BYTES = 7_000_000
_FAULT_BYTES = 300_000
_MAX_VIEWS = 48
_MOST_OUTPUTS = 4
_BYTES_PER_LISTED_ELEMENT = 500
"""Far more than one takes: most of a fault's share is kept for its outputs."""
Key = TypeVar("Key", bound=Hashable)


@dataclass
class FaultToDraw:
    fault: Fault
    target_name: str
    base: Sequence[Evidence] = ()


@dataclass
class _Call:
    title: str
    settings: dict[str, str]
    tensors: list[Listing]


@dataclass
class _View:
    window: Excerpt
    wrong: set[Index]
    html: Markup


def draw_all(subjects: Mapping[Key, FaultToDraw]) -> dict[Key, Markup]:
    """HTML for each subject, in order, until PAGE_BYTES are spent. The later ones are then missing."""
    drawings, room = {}, PAGE_BYTES
    for number, (key, subject) in enumerate(subjects.items()):
        if room <= 0:
            break
        try:
            with np.errstate(all="ignore"):
                drawings[key] = _draw(subject, min(_FAULT_BYTES, room // (len(subjects) - number)))
        except Exception as error:  # One figure must not cost a long run its whole report.
            drawings[key] = Markup('<p class="note undrawn">This could not be drawn: {}</p>').format(
                repr(error)
            )
        room -= len(drawings[key].encode())
    return drawings


def _draw(subject: FaultToDraw, allowance: int) -> Markup:
    trial = subject.fault.witness
    every = [
        Comparison(own or Evidence(), base) for own, base in zip_longest(subject.fault.evidence, subject.base)
    ]
    # The outputs that are wrong come first.
    outputs = sorted(
        (one for one in every if one.parties), key=lambda one: not (one.suspect or one.misshapen)
    )
    if not trial and not outputs:
        return Markup()
    listed = allowance // _BYTES_PER_LISTED_ELEMENT
    html = render(
        "inputs",
        trial=trial,
        call=_call(trial.case, listed) if trial else None,
        parent=_call(trial.parent, listed) if trial and trial.parent else None,
    )
    shown, figure = outputs[:_MOST_OUTPUTS] or [Comparison(Evidence())], _figure(trial)
    share = (allowance - len(html.encode())) // len(shown)
    html += "".join(
        _draw_output(one, figure, subject.target_name, share, listed // len(shown)) for one in shown
    )
    more = len(outputs) - len(shown)
    return Markup(html) + (
        Markup('<p class="note">{} left out.</p>').format(plural(more, "more output")) if more > 0 else ""
    )


def _draw_output(
    comparison: Comparison, figure: Figure | None, target_name: str, allowance: int, listed: int
) -> str:
    odd, opinion = comparison.odd_one_out(target_name)
    figures = render(
        "figures",
        comparison=comparison,
        wrong_elements=wrong_elements(comparison),
        charts=charts(comparison) if isinstance(figure, Curves) else [],
        sampling=sampling(figure, comparison.suspect) if isinstance(figure, SamplePoints) else None,
    )
    views = _views(comparison, odd, allowance - len(figures.encode()))
    unaligned = comparison.misshapen if views else comparison.parties
    outputs = render(
        "outputs",
        comparison=comparison,
        opinion=opinion,
        views=sorted(
            views, key=lambda view: (view.window.plane, view.window.rows[0], view.window.columns[0])
        ),
        first=views[0] if views else None,
        wrong_shown=len(set[Index]().union(*(view.wrong for view in views))),
        planes_shown=len({view.window.plane for view in views}),
        planes=math.prod(comparison.shape[:-2]),
        listings=[listing(party.name, party.values, listed) for party in unaligned],
    )
    return outputs + figures


def _figure(trial: Trial | None) -> Figure | None:
    operator = trial and find(trial.case.op, trial.case.domain)
    return (
        operator.figure(trial.case)
        if trial and trial.check != "rejection" and operator and operator.figure
        else None
    )


def _views(comparison: Comparison, odd: str, allowance: int) -> list[_View]:
    """The first window, and as many more as the allowance holds."""
    views: list[_View] = []
    heat_maps: dict[Index, HeatMap] = {}
    suspect = comparison.suspect
    for window in islice(windows(comparison), _MAX_VIEWS):
        if suspect and window.plane not in heat_maps:
            heat_maps[window.plane] = heat_map(comparison, suspect, window.plane)
        html = render(
            "view",
            comparison=comparison,
            odd=odd,
            window=window,
            grids=list(zip(comparison.aligned, window_entries(comparison.aligned, window), strict=True)),
            heat=heat_maps.get(window.plane),
        )
        allowance -= len(html.encode())
        if views and allowance < 0:
            break
        wrong = {index for index in window.indices if suspect and suspect.mark(index)}
        views.append(_View(window, wrong, Markup(html)))
    return views


def _call(case: Case, listed: int) -> _Call:
    call = _Call(f"{case.op}, opset {case.opset}", {}, [])
    for position, array in enumerate(case.inputs):
        if array is not None:
            call.tensors.append(listing(input_name(case, position), array, listed))
    for name, value in case.attributes.items():
        if isinstance(value, np.ndarray):
            call.tensors.append(listing(f"{name} (attribute)", value, listed))
        else:
            call.settings[name] = clip(value if isinstance(value, str) else attribute_text(value), 300)
    if not all(case.outputs):
        call.settings["outputs"] = asked_outputs(case)
    for name, setting in placement_facts(case).items():
        call.settings[f"launch {name}"] = str(setting)
    return call
