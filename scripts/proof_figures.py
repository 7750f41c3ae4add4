"""For each family, what the tests in tests/unit/proofs hold its references to.

PYTHONPATH=tests/unit python scripts/proof_figures.py
"""

from official_cases import official_cases
from proofs import FAMILIES, proof_of

from kernelproof.operators.registry import FAMILY_OF

SEEDS = range(5)
COLUMNS = (
    "Official cases",
    "of them excepted",
    "Plain kernels",
    "Planted faults",
    "caught on 5 seeds of 5",
    "caught by official cases",
)


def figures(family: str) -> list[int]:
    proof = proof_of(family)
    return [
        sum(FAMILY_OF[test.case.op] == family for test in official_cases()),
        len(proof.official),
        len(proof.sound),
        len(proof.planted),
        sum(all(map(kernel.is_caught_by_ci, SEEDS)) for kernel in proof.planted),
        sum(kernel.is_caught_by_official_cases() for kernel in proof.planted),
    ]


if __name__ == "__main__":
    rows = {f"`{family}`": figures(family) for family in FAMILIES}
    rows["All"] = list(map(sum, zip(*rows.values(), strict=True)))
    print(f"| Family | {' | '.join(COLUMNS)} |\n|---{'|--:' * len(COLUMNS)}|")
    for name, row in rows.items():
        print(f"| {name} | {' | '.join(f'{count:,}' for count in row)} |")
