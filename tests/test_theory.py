"""docs/theory.md and docs/guards.md against the code."""

import inspect
import pkgutil
import re

import pytest

from tests.rigs import ROOT

PAGE = (ROOT / "docs/theory.md").read_text()
PAGES = PAGE + (ROOT / "docs/guards.md").read_text()
TABLES = re.findall(r"^\|.*\| Identifier \|\n((?:\|.*\n)+)", PAGES, re.M)
LAST_CELLS = [row.split("|")[-2] for table in TABLES for row in table.splitlines()[1:]]


def test_every_row_of_the_symbol_tables_names_an_identifier():
    assert len(LAST_CELLS) > 50
    assert all("`" in cell for cell in LAST_CELLS)


@pytest.mark.parametrize("path", sorted(set(re.findall(r"`([^`]+)`", " ".join(LAST_CELLS)))))
def test_each_identifier_exists(path):
    """As an attribute, as a declared field, or as one that the class assigns to its instances."""
    parent, _, name = f"edge.{path.removeprefix('edge.')}".rpartition(".")
    owner = pkgutil.resolve_name(parent)
    if not hasattr(owner, name) and name not in inspect.get_annotations(owner):
        assert inspect.isclass(owner)
        assert re.search(rf"self\.{name}\b[^=\n(]* = ", inspect.getsource(owner))
