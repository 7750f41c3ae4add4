"""The docs' generated tables say what the code does."""

import runpy

import pytest
from command_line import REPOSITORY
from onnx import defs

from kernelproof.operators.registry import OPERATORS

SCRIPT = runpy.run_path(str(REPOSITORY / "scripts" / "doc_tables.py"))


@pytest.mark.parametrize("page", ["operators.md", "numerics.md", "findings.md"])
def test_the_tables_are_current(page):
    if max(max(one.reference.versions) for one in OPERATORS.values()) > defs.onnx_opset_version():
        pytest.skip("the installed onnx lacks some reviewed versions")
    text = (REPOSITORY / "docs" / page).read_text()
    assert "<!-- generated: " in text
    assert SCRIPT["refreshed"](text) == text, "run scripts/doc_tables.py"


def test_every_ruling_says_what_it_is():
    rows = [line.split(" | ") for line in SCRIPT["rulings"]().splitlines()]
    assert all(ours for _, ours, *_ in rows)
    assert len({name for name, *_ in rows}) == len(rows)
