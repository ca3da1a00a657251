"""The CRM at size: an import from the file's bytes to its last row, and search as the tool and the page do it."""

import gc
import random
import resource
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from statistics import quantiles

from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection

from agentic.tables.uploads import store_upload
from agentic.tables.writing import Format, download
from benchmarks.ours import web
from benchmarks.ours.client import Client
from benchmarks.rig import Measure, Sample
from benchmarks.sizes import Sizes
from benchmarks.timing import require_equal
from capabilities.crm.importing.imports import ImportPlan, start_import
from capabilities.crm.importing.work import import_rows
from capabilities.crm.models import Company, Person
from capabilities.crm.routes.common import Paging, newest
from capabilities.crm.searching import best
from capabilities.crm.selecting import select

HEADINGS = ["Record ID", "First Name", "Last Name", "Email", "Phone Number", "Job Title", "Company", "Website", "City"]
SYLLABLES = [first + second for first in "bcdfghklmnprstvz" for second in "aeiou"]
INDUSTRIES = ["Software"] * 4 + ["Fintech"] * 3 + ["Retail", "Healthcare", "Logistics"]
SUFFIXES = ["Ltd", "Ltd", "Ltd", "Group", "Labs", "GmbH", "Partners"]
LISTS = 5
SEARCHES = 60


def _word(number: int, syllables: int) -> str:
    return "".join(SYLLABLES[number // len(SYLLABLES) ** place % len(SYLLABLES)] for place in range(syllables))


def _people(count: int) -> Iterator[list[object]]:
    """Five to a company. One row in twenty repeats an earlier person."""
    for row in range(count):
        n = row // 2 // 20 * 20 if row % 20 == 19 else row
        first, last, firm = _word(n * 7, 2).title(), _word(n * 13, 3).title(), _word(n // 5, 4)
        email = f"{first}.{last}@{firm}.example"
        yield [n, first, last, email, f"+44 7700 {n:06}", "Head of Sales", f"{firm} Ltd", f"{firm}.example", "Leeds"]


def people_file(count: int, file_format: Format) -> bytes:
    return b"".join(download("people", file_format, HEADINGS, _people(count)).streaming_content)


@contextmanager
def importing(sizes: Sizes, file_format: Format) -> Iterator[Measure]:
    client = Client()
    content = people_file(sizes.imported_rows, file_format)
    gc.freeze()  # As the web and worker processes do once they have started.

    def measure() -> Sample:
        with client.request():
            began = time.perf_counter()
            upload = store_upload(client.admin, SimpleUploadedFile("people", content))
            uploaded = time.perf_counter()
            started = start_import(client.admin, ImportPlan(upload.id, "person", list_name="Imported"))
            while import_rows.work(client.admin.organization_id):
                pass
            ended = time.perf_counter()
            started.refresh_from_db()
            repeats = sizes.imported_rows // 20
            require_equal(
                "People", (Person.objects.count(), started.unchanged), (sizes.imported_rows - repeats, repeats)
            )
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
        return {"seconds in all": ended - began, "seconds to upload": uploaded - began, "peak MB of the process": peak}

    yield measure


def _load(client: Client, count: int) -> None:
    """Each name has a rare word, a word that one company in 6,400 shares, and a common suffix."""
    with client.request():
        seed = Company.objects.create(organization_id=client.admin.organization_id, name="Seed")
    own = {
        "id": "(lpad(to_hex(n), 12, '0') || '70008000000000000000')::uuid",
        "name": "initcap(rare || ' ' || s[n * 7 %% 80 + 1] || s[n / 80 %% 80 + 1]) || 'x ' || suffixes[n %% 7 + 1]",
        "website": "rare || '.example'",
        "domain": "rare || '.example'",
        "industry": "industries[n / 7 %% 10 + 1]",
        "created_at": "created_at + n * interval '1 ms'",
    }
    names = [field.attname for field in Company._meta.concrete_fields if field.name != "words"]
    with connection.cursor() as cursor:
        cursor.execute("SET statement_timeout = 0")
        cursor.execute(
            f"""
            INSERT INTO crm_companies ({", ".join(names)}) SELECT {", ".join(own.get(name, name) for name in names)}
            FROM crm_companies, (SELECT %s::text[] AS s, %s::text[] AS suffixes, %s::text[] AS industries) AS parts,
                generate_series(1, %s) AS n,
                LATERAL (SELECT s[n %% 80 + 1] || s[n / 80 %% 80 + 1]
                    || s[n / 6400 %% 80 + 1] || s[n / 512000 + 1]) AS r(rare)
            WHERE id = %s
            """,
            [SYLLABLES, SUFFIXES, INDUSTRIES, count, seed.id],
        )
        cursor.execute("VACUUM ANALYZE crm_companies")


@contextmanager
def searching(sizes: Sizes, count: int) -> Iterator[Measure]:
    client, chance = Client(), random.Random(0)
    _load(client, count)

    def some() -> int:
        return chance.randrange(1, count)

    queries: dict[str, Callable[[], str]] = {
        "a rare word": lambda: _word(some(), 4),
        "a word of 1 in 6,400": lambda: f"{_word((n := some()) * 7, 1)}{_word(n // 80, 1)}x",
        "a common word": lambda: chance.choice([*INDUSTRIES, *SUFFIXES]),
        "two common words": lambda: f"{chance.choice(INDUSTRIES)} {chance.choice(SUFFIXES)}",
        "a rare and a common word": lambda: f"{_word(n := some(), 4)} {SUFFIXES[n % 7]}",
        "a website": lambda: f"https://{_word(some(), 4)}.example",
        "a word's beginning": lambda: _word(some(), 2)[:3],
    }
    ways: dict[str, Callable[[str], list[Company]]] = {
        "tool": lambda text: best(Company.objects.all(), text, 10),
        "page": lambda text: list(select("company", search=text).order_by("-created_at", "-id")[:51]),
    }

    def milliseconds(search: Callable[[str], list[Company]], text: str) -> float:
        began = time.perf_counter()
        require_equal(f"Something found for {text}", bool(search(text)), True)
        return (time.perf_counter() - began) * 1000

    def p95(search: Callable[[str], list[Company]], text: Callable[[], str]) -> float:
        return quantiles([milliseconds(search, text()) for _ in range(SEARCHES)], n=20)[-1]

    def listing(**filters: str) -> float:
        """As the API does, with the total."""
        return web.milliseconds(lambda: newest("company", Paging(), **filters), LISTS)

    def measure() -> Sample:
        with client.request():
            require_equal("The total", newest("company", Paging())["total"], count + 1)
            return {
                **{f"{way}, {kind}, ms at p95": p95(ways[way], queries[kind]) for way in ways for kind in queries},
                "list of all, ms": listing(),
                "list of one industry, ms": listing(industry=INDUSTRIES[0]),
            }

    yield measure
