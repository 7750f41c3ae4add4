"""The Jinja environment of the pages."""

from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined

from ..core.printable import printable
from ..core.results import VERDICTS, counts_text
from ..core.text import clip, some_of
from . import accepting, commands, families, matrix, wording

_SIGNS = {
    **dict.fromkeys(["passed", "fix", "faster"], "✓"),
    **dict.fromkeys(["failed", "regression", "slower"], "✕"),
    **dict.fromkeys(["disputed", "inconclusive"], "?"),
    **dict.fromkeys(["known", "accepted", "incomplete"], "!"),
    "declined": "\N{EN DASH}",
    "not run": "○",
    "not judged": "~",
    "empty": "·",
    "same": "=",
    "oracle": "◆",
}

_environment = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_environment.globals.update(VERDICTS=VERDICTS, SIGNS=_SIGNS, HOW_TO_ACCEPT=accepting.HOW_TO_ACCEPT)
_environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
_environment.filters.update(
    clip=clip,
    also_in=wording.also_in,
    cell_title=matrix.cell_title,
    commands=commands.commands_of,
    kernels_text=wording.kernels_text,
    link=lambda anchor: f"#{quote(printable(anchor))}",
    matrices=matrix.matrices,
    number="{:,}".format,
    plural=wording.plural,
    regression_entries=accepting.regression_entries,
    share=wording.share,
    slug=lambda name: name.replace(" ", "-"),
    some_of=some_of,
    tally=counts_text,
    unit=wording.unit,
    verdicts=families.verdicts_of,
    where=wording.where,
    worst_error=wording.worst_error,
)


def render(template: str, **context: object) -> str:
    return printable(_environment.get_template(f"{template}.html.j2").render(context))
