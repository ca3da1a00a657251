"""The real web process, with little memory to spare, refuses what is past a limit and goes on serving."""

import io
import re
import resource
import socket
import sys
import zipfile
from functools import reduce
from pathlib import Path

import pytest
from django.db import connection

from agencycore import postgres
from agencycore.dev.local_settings import free_port
from agentic.contracts.limits import HEADERS_BYTES
from tests.api.calling import access_token, client
from tests.settings import DATA_DIR
from tests.support import nodes
from tests.support.processes import Process, manage
from tests.tables.test_reading import saved, workbook

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps a process's memory")

MIB = 2**20
SPARE_BYTES = 192 * MIB


@pytest.fixture(scope="module")
def port(database, tmp_path_factory):
    name, port = connection.settings_dict["NAME"], free_port()
    environment = {
        "DJANGO_SETTINGS_MODULE": "agencycore.settings",
        "DATABASE_URL": postgres.database_url(DATA_DIR).replace("/agencycore?", f"/{name}?"),
        "MALLOC_ARENA_MAX": "1",  # Or each thread would set 64 MiB of addresses aside.
        "OPENAI_BASE_URL": "unset://",
    }
    web = Process(manage("web", f"--port={port}"), environment, tmp_path_factory.mktemp("web") / "log")
    web.start("Serving on")
    try:
        cap = int(Path(f"/proc/{web.pid}/statm").read_text().split()[0]) * resource.getpagesize() + SPARE_BYTES
        resource.prlimit(web.pid, resource.RLIMIT_AS, (cap, cap))
        yield port
    finally:
        web.stop()


@pytest.fixture
def api(port, admin):
    with client(f"http://127.0.0.1:{port}", access_token(admin)) as api:
        yield api
        assert api.get("/runs").status_code == 200


def assert_refused(response, cause):
    assert (response.is_client_error, cause in response.text) == (True, True), response.text[:500]
    assert len(response.content) < 2 * MIB


@pytest.mark.parametrize(("size", "status"), [(HEADERS_BYTES, b"200"), (HEADERS_BYTES + 1, b"400")])
def test_headers(port, size, status):
    request = b"GET /health HTTP/1.1\r\nHost: localhost\r\nCookie: ".ljust(size - 4, b"a") + b"\r\n\r\n"
    with socket.create_connection(("127.0.0.1", port), timeout=60) as caller:
        caller.sendall(request)
        assert caller.recv(100).split()[1] == status


def sheet_of(*pieces):
    """A workbook whose one sheet has these rows, in XML."""
    with zipfile.ZipFile(io.BytesIO(saved(workbook()))) as empty:
        parts = {name: empty.read(name) for name in empty.namelist()}
    before, after = re.split(rb"<sheetData ?/>|<sheetData></sheetData>", parts.pop("xl/worksheets/sheet1.xml"))
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        for name, content in parts.items():
            book.writestr(name, content)
        with book.open("xl/worksheets/sheet1.xml", "w") as sheet:
            sheet.writelines([before, b"<sheetData>", *pieces, b"</sheetData>", after])
    return file.getvalue()


TABLES = {
    "holds at most 52,428,800 bytes": lambda: b"a" * 51 * MIB,
    "Line 1 holds more than": lambda: b"a," * 20 * MIB,
    "unpacks to at most": lambda: sheet_of(*[b" " * MIB] * 251),
    "With its empty ones": lambda: sheet_of(b'<row><c r="XFD1"/></row>' * 2000),
    "it is damaged": lambda: sheet_of(b'<row r="9000000000"><c><v>1</v></c></row>'),
    "more memory or time": lambda: sheet_of(b"<row>", *[b'<c s="0"/>' * 100_000] * 50, b"</row>"),
}


@pytest.mark.parametrize("cause", TABLES)
def test_a_table(api, cause):
    assert_refused(api.post("/tables/upload", files={"file": ("table", TABLES[cause]())}), cause)


def nested(wrap, core, depth):
    return reduce(wrap, range(depth), core)


def files(*texts):
    return "/definition-files/diff", {"files": {str(number): text for number, text in enumerate(texts)}}


def rule(conditions):
    return "/policies", {"name": "A", "action": "*", "decision": "deny", "conditions": conditions}


BODIES = {
    "the limit is 204,800": ("/events", {"type": "a.b", "data": {"a" * 400_000: [[]] * 100_000}}),
    "the limit is 16,384": rule({"all": [{}] * 100_000}),
    "at most 8 levels": rule(nested(lambda inner, _: {"not": inner}, {}, 50)),
    "at most 64 levels": files("[" * 1_000_000),
    "at most 10,000 items": files(f"? {'k' * 500_000}\n: [{'1,' * 200_000}]"),
    "at most 10,000 files": files(*[""] * 60_000),
    "Aliases and tags are not read": files("a: &a [1, 1]\nb: [*a, *a]"),
}


@pytest.mark.parametrize("cause", BODIES)
def test_a_body(api, cause):
    path, body = BODIES[cause]
    assert_refused(api.post(path, json=body, headers={"Idempotency-Key": "key"}), cause)


def reading(**definitions):
    schema = {"type": "object", "properties": {"a": {"$ref": "#/$defs/d0"}}, "$defs": definitions}
    return {"root": nodes.company("a", "{{ input.a.b }}"), "input_schema": schema}


def twice(number):
    return {"anyOf": [{"$ref": f"#/$defs/d{number}"}] * 2}


WORKFLOWS = {
    "500": {"root": nodes.sequence("all", *(nodes.company(f"n{number}") for number in range(1000)))},
    "16": {"root": nested(lambda inner, level: nodes.sequence(f"s{level}", inner), nodes.company("a"), 28)},
    "A node is an object": {"root": nodes.sequence("all", *[{}] * 30_000)},
    "go in a circle": reading(d0=twice(0)),
    "over 10,000 checks": reading(**{f"d{number}": twice(number + 1) for number in range(40)}, d40={"type": "string"}),
}


@pytest.mark.parametrize("cause", WORKFLOWS)
def test_a_workflow(api, cause):
    draft = api.post("/definitions", json={"kind": "workflow", "name": "A", "config": WORKFLOWS[cause]}).json()
    response = api.post(f"/definitions/{draft['id']}/publish", json={"expected_updated_at": draft["updated_at"]})
    assert_refused(response, cause)
    assert cause in response.json()["detail"]["reason"]
