"""docs/invariants.md names a holder for each invariant, and none that does not exist."""

import re
import tomllib
from pathlib import Path

from django.db import connection

ROOT = Path(__file__).parents[2]
ROWS = re.findall(r"^\| (\d+) \| .+ \| (.+) \|$", (ROOT / "docs/invariants.md").read_text(), re.MULTILINE)


def holders():
    """Every test, import contract and database guard, as the page spells them."""
    tests = {
        f"`{path.relative_to(ROOT / 'tests')}::{name}`"
        for path in (ROOT / "tests").rglob("test_*.py")
        for name in re.findall(r"^def (test_\w+)", path.read_text(), re.MULTILINE)
    }
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"]
    with connection.cursor() as cursor:
        cursor.execute(r"""
            SELECT conrelid::regclass::text, conname::text FROM pg_constraint
            UNION SELECT tgrelid::regclass::text, substring(tgname FROM '^pgtrigger_(.*)_\w{5}$') FROM pg_trigger
            WHERE tgenabled <> 'D'
        """)
        guards = {f"Database: `{table}.{name}`" for table, name in cursor.fetchall()}
    return tests | guards | {f"Imports: “{contract['name']}”" for contract in contracts}


def test_every_invariant_has_its_row():
    assert sorted(int(number) for number, _ in ROWS) == list(range(1, 46))


def test_every_holder_exists(db):
    assert {holder for _, held_by in ROWS for holder in held_by.split("<br>")} - holders() == set()
