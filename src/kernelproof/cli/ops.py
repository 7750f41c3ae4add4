"""`kernelproof ops`."""

from ..operators.registry import FAMILY_OF, OPERATORS
from ..report.terminal import plain_table, table_text
from ..run.scope import chosen_without_target
from ..run.settings import BUILTIN, Settings
from ..targets.catalogue import catalogue_of


def ops(settings: Settings) -> int:
    names = chosen_without_target(settings, OPERATORS)
    with_kernel = catalogue_of(BUILTIN, names).operators or ()
    table = plain_table("operator", "family", "versions", "our kernel", left=4)
    for name in names:
        versions = ", ".join(map(str, OPERATORS[name].reference.versions))
        domain = OPERATORS[name].reference.domain
        table.add_row(
            name, FAMILY_OF[name], f"{domain} {versions}".strip(), "yes" if name in with_kernel else "no"
        )
    print(table_text(table))
    return 0
