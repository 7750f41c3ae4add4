"""`kernelproof ops`."""

from ..operators.registry import EVERYTHING, FAMILY_OF, OPERATORS, load_plugins, named
from ..report.terminal import plain_table, table_text
from ..run.scope import in_order
from ..run.settings import BUILTIN, Settings
from ..targets.catalogue import listed_operators


def ops(settings: Settings) -> int:
    load_plugins(settings.plugins)
    names = in_order(op for word in settings.ops or [EVERYTHING] for op in named(word))
    with_kernel = listed_operators(BUILTIN, names) or ()
    table = plain_table("operator", "family", "versions", "our kernel", left=4)
    for name in names:
        versions = ", ".join(map(str, OPERATORS[name].reference.versions))
        domain = OPERATORS[name].reference.domain
        table.add_row(
            name, FAMILY_OF[name], f"{domain} {versions}".strip(), "yes" if name in with_kernel else "no"
        )
    print(table_text(table))
    return 0
