"""docs/limits.md gives the figures that the code enforces."""

import csv
import re
from datetime import timedelta
from pathlib import Path

from django.conf import settings

from agentic.accounts import password_reset
from agentic.api import shapes
from agentic.api.paging import PageQuery
from agentic.batches import batches, results
from agentic.connections import lookup
from agentic.connections.providers import PROVIDERS
from agentic.context import builder
from agentic.contracts import confinement, limits, yaml_text
from agentic.contracts.context_policy import ContextPolicy
from agentic.conversations import gateway, reports, turns
from agentic.conversations.front_door import asking
from agentic.conversations.slack import delivery, rendering
from agentic.definition_files.entries import File
from agentic.definitions.configs import AgentConfig, AgentLimits
from agentic.erasure import requests
from agentic.fetching import fetcher
from agentic.knowledge import documents, reading, search, vectors
from agentic.knowledge.extraction import pdf, sections, word
from agentic.memory import memories
from agentic.policy.models import LONGEST_APPROVAL_SECONDS
from agentic.remote_tools import session
from agentic.runtime.agent.agno.runtime import LONGEST_SILENCE_SECONDS
from agentic.tables import xlsx_writing
from capabilities.crm import searching
from capabilities.crm.fields import CompanyFields
from capabilities.crm.routes.common import Paging
from capabilities.intelligence import given
from capabilities.mail import suppression
from capabilities.mail.content import quotes
from capabilities.mail.shapes import Email
from capabilities.mail.transports import port
from capabilities.outreach import briefing
from capabilities.outreach import models as outreach
from capabilities.outreach.admin import enrolling
from capabilities.people.searching import MOST_CRM_PEOPLE_COMPARED
from capabilities.vendors import calling, fan_out

PAGE = Path(__file__).parents[2] / "docs" / "limits.md"
UNITS = {"": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30, "million": 10**6}
MINUTE, DAY_SECONDS = timedelta(minutes=1), 86_400


def most(model, name):
    field = model.model_json_schema()["properties"][name]
    field = field.get("anyOf", [field])[0]
    return next(field[key] for key in ("maximum", "maxLength", "maxItems", "maxProperties") if key in field)


# How each row begins, and its figures in order.
ENFORCED = {
    "A request's address": [limits.HEADERS_BYTES],
    "A request's body": [settings.DATA_UPLOAD_MAX_MEMORY_SIZE, limits.UPLOAD_BYTES],
    "Fields of a query": [settings.DATA_UPLOAD_MAX_NUMBER_FIELDS, settings.DATA_UPLOAD_MAX_NUMBER_FILES],
    "Nesting of JSON": [limits.JSON_DEPTH],
    "A name; a": [limits.NAME_LENGTH, limits.NOTE_LENGTH, limits.KEY_LENGTH, limits.PATH_LENGTH],
    "A page of": [most(PageQuery, "limit"), most(Paging, "limit")],
    "Issues in one": [shapes.MOST_ISSUES],
    "Failed logins of": [settings.AXES_FAILURE_LIMIT, settings.AXES_COOLOFF_TIME / MINUTE],
    "Password reset mails": [1, password_reset.PAUSE / MINUTE],
    "One database statement": [settings.STATEMENT_SECONDS],
    "A definition's configuration": [limits.CONFIG_BYTES],
    "A run's snapshot": [limits.SNAPSHOT_BYTES],
    "Checks that a": [limits.SCHEMA_CHECKS],
    "Checks to find": [limits.FAULT_CHECKS],
    "Definition files applied": [limits.DEFINITION_FILES, limits.DEFINITION_FILES_CHARACTERS],
    "Entries in a": [most(File, "definitions"), limits.YAML_ITEMS],
    "YAML typed in": [yaml_text.LONGEST_TEXT],
    "A condition": [limits.CONDITION_DEPTH, limits.CONDITION_BYTES],
    "An agent's tools": [most(AgentConfig, "tool_ids"), most(AgentConfig, "skill_ids"), most(AgentLimits, "max_turns")],
    "`max_seconds`; `max_cost_cents`": [most(AgentLimits, "max_seconds"), most(AgentLimits, "max_cost_cents")],
    "An agent's context": [most(ContextPolicy, "max_tokens"), builder.MOST_ENTITIES],
    "A workflow's nodes": [limits.WORKFLOW_NODES, limits.WORKFLOW_NESTING, limits.PARALLEL_STEPS],
    "A wait; a": [limits.LONGEST_WAIT_SECONDS / DAY_SECONDS, LONGEST_APPROVAL_SECONDS / DAY_SECONDS],
    "Fields of a correlation": [limits.CORRELATION_FIELDS],
    "A run's input": [limits.INPUT_BYTES],
    "Runs in one": [limits.TREE_RUNS, limits.TREE_DEPTH],
    "Values filled in": [limits.BUILT_VALUE_BYTES],
    "Calls in one": [limits.CALLS_PER_TURN],
    "A call's arguments": [limits.ARGUMENTS_BYTES],
    "A tool's result": [limits.TOOL_RESULT_BYTES, limits.JOB_RESULT_BYTES],
    "A run's output": [limits.RUN_RESULT_BYTES],
    "A span's input": [limits.SPAN_PAYLOAD_BYTES],
    "A model's silence": [LONGEST_SILENCE_SECONDS],
    "A batch's rows": [limits.BATCH_ROWS, batches.HIGHEST_CAP_CENTS / 100],
    "Columns for a": [results.MOST_OUTPUT_COLUMNS],
    "An event's data": [limits.EVENT_BYTES],
    "A chain of": [limits.EVENT_DEPTH],
    "A webhook's deliveries": [limits.DELIVERIES_PER_MINUTE],
    "MCP servers of": [limits.REMOTE_SERVERS, limits.REMOTE_TOOLS],
    "An MCP tool's": [limits.REMOTE_TOOL_BYTES],
    "All that an": [limits.REMOTE_SESSION_BYTES, session.LIST_SECONDS, session.CALL_SECONDS],
    "A fetched page": [limits.FETCH_BYTES, fetcher.MOST_REDIRECTS, fetcher.fetch.__kwdefaults__["seconds"]],
    "A list of": [lookup.MOST_LISTED],
    "An email's recipients": [most(Email, "to"), most(Email, "subject"), most(Email, "body")],
    "A mailbox's emails": [*PROVIDERS["imap"].budgets["email.messages"].values()],
    "An incoming email": [port.MOST_BYTES, quotes.BODY_BYTES],
    "Addresses added to": [suppression.MOST_AT_ONCE],
    "A document, uploaded": [limits.UPLOAD_BYTES, reading.FETCH_SECONDS, documents.URL_LENGTH],
    "A document's passages": [sections.MOST_PASSAGES, pdf.MOST_PAGES, word.MOST_UNPACKED_BYTES],
    "Reading one document": [confinement.CPU_SECONDS, confinement.MEMORY_BYTES],
    "A knowledge search's": [search.QUERY_LENGTH, search.MOST_RESULTS],
    "Words matched in": [search.MOST_WORDS, memories.MOST_WORDS],
    "An embedding's dimensions": [vectors.MOST_DIMENSIONS],
    "A memory's text": [memories.TEXT_LENGTH, memories.MOST_REFS],
    "An erasure's extra": [requests.MOST_IDENTIFIERS],
    "A chat message": [gateway.TEXT_LENGTH, gateway.MOST_REFS, limits.INPUT_BYTES],
    "Unanswered messages in": [gateway.MOST_UNANSWERED],
    "A chat turn's": [asking.TIMEOUT_SECONDS, turns.MOST_ATTEMPTS],
    "A result in": [reports.PROSE_LENGTH, reports.MOST_LINES, rendering.SECTION_LENGTH * rendering.MOST_SECTIONS],
    "Private notices that": [delivery.MOST_WAITING_NOTICES],
    "A table's rows; columns": [limits.TABLE_ROWS, limits.TABLE_COLUMNS, limits.TABLE_CELLS, limits.TABLE_CHARACTERS],
    "A table's rows and": [limits.SHEET_ROWS, limits.SHEET_CELLS, limits.WORKBOOK_BYTES],
    "A table's row; a": [limits.ROW_CHARACTERS, csv.field_size_limit()],
    "Tables that one": [limits.UPLOADS_AT_ONCE],
    "An export of": [limits.TABLE_ROWS, xlsx_writing._LONGEST_CELL],
    "A CRM record's": [most(CompanyFields, "description"), most(CompanyFields, "tags"), most(CompanyFields, "custom")],
    "A CRM search": [searching._MOST_CHARACTERS, searching._MOST_WORDS],
    "Companies, and people": [given.MOST_COMPANIES, given.MOST_PEOPLE],
    "A research step's": [fan_out.FAN_OUT_SECONDS - 2 * calling.REQUEST_SECONDS, calling.REQUEST_SECONDS],
    "A worker's requests": [1 / calling.GAP_SECONDS],
    "CRM people whom": [MOST_CRM_PEOPLE_COMPARED],
    "Candidates of a": [given.MOST_COMPANIES],
    "A campaign's brief": [outreach.DESCRIPTION_LENGTH, outreach.MOST_TOUCHES, outreach.LONGEST_WAIT_DAYS],
    "Live enrollments in": [outreach.MOST_LIVE, enrolling.MOST_PASTED],
    "What a draft's": [briefing.LAST_EMAILS, briefing.EMAIL_BYTES, briefing.NOTES_BYTES],
}


def figures(text):
    found = re.findall(r"(\d[\d,]*) ?(KiB|MiB|GiB|million)?", re.sub(r"\b4\d\d \|$", "", text))
    return [int(number.replace(",", "")) * UNITS[unit] for number, unit in found]


def test_every_row_gives_the_figures_of_the_code():
    written = {}
    for what, rest in re.findall(r"^\| (.*?) \| (.*)", PAGE.read_text(), re.MULTILINE)[1:]:
        written[max(filter(what.startswith, ENFORCED), key=len, default=what)] = figures(rest)
    assert written == ENFORCED


def test_every_shared_limit_has_a_row():
    named = set(re.findall(r"\blimits\.([A-Z_]+)", Path(__file__).read_text()))
    assert named == set(filter(str.isupper, vars(limits))) - {"KIB"}
