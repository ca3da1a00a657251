"""Run a definition for each row of a list or a file, and follow the results."""

from decimal import Decimal
from itertools import islice
from typing import Any
from urllib.parse import urlencode
from uuid import UUID

from django import forms
from django.contrib.admin import display
from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import redirect, render

from agentic.accounts.models import Role, outranks
from agentic.accounts.tenancy import find
from agentic.batches import batches, results
from agentic.batches.budget import spent_cents
from agentic.batches.inputs import guess_mapping, typed
from agentic.batches.models import Batch, RowStatus, Status
from agentic.batches.sources import SOURCES, read_source
from agentic.console.display.refreshing import render_live
from agentic.console.fields.tables import UploadForm, chosen_format
from agentic.console.forms import KeyedForm
from agentic.console.listing import Listing
from agentic.console.middleware import MemberRequest
from agentic.console.navigation import Menu, Section
from agentic.console.paging import page_of
from agentic.console.site import site
from agentic.console.templatetags.console import badge, dollars
from agentic.contracts.limits import BATCH_ROWS
from agentic.contracts.refusals import Reason, Refusal
from agentic.contracts.schemas import properties_of
from agentic.definitions.models import State, agents_and_workflows
from agentic.tables.reading import Row
from agentic.tables.writing import as_text


@site.listing("admin/batches/", "batches", Role.VIEWER, menu=Menu(Section.WORK, "Batches", "table_rows", 5))
class Batches(Listing):
    model = Batch
    title = "Batches"
    empty = "A batch runs an agent or a workflow once for each row of a list or a file, under one cost cap."
    row_page, add_page = "batch", "batch_add"
    list_display = ("name", "subject", "rows", "state", "cap", "created")

    def name(self, batch: Batch) -> str:
        return batch.definition_name

    @display(description="For each row of")
    def subject(self, batch: Batch) -> str:
        return batch.source_name

    @display(description="Rows")
    def rows(self, batch: Batch) -> str:
        return f"{batch.row_count:,}"

    @display(description="Status")
    def state(self, batch: Batch) -> str:
        return badge(batch.status)

    def cap(self, batch: Batch) -> str:
        return dollars(batch.cap_cents)


def _cap_field() -> forms.DecimalField:
    about = "For all of its runs together. The batch pauses there, and you can then raise it."
    return forms.DecimalField(label="Cost cap in US dollars", min_value=0, max_digits=12, initial=5, help_text=about)


class ChoiceForm(UploadForm):
    definition = forms.ChoiceField(label="Run")
    source = forms.ChoiceField(label="For each row of", required=False)
    field_order = ["definition", "source"]

    def __init__(self, request: MemberRequest) -> None:
        super().__init__(request)
        self.initial.update(request.GET.dict())
        self.fields["file"].required = False
        self.offer("definition", dict(_runnable().order_by("name").values_list("id", "name")))
        offered = {f"{kind}:{key}": name for kind, source in SOURCES.items() for key, name in source.offer().items()}
        self.offer("source", {"": "A file that I upload", **offered})


class MappingForm(KeyedForm):
    cap = _cap_field()

    def __init__(self, request: MemberRequest, schema: Any, columns: list[str], rows: list[Row]) -> None:
        super().__init__(request)
        self.inputs = {f"input_{place}": item for place, item in enumerate(properties_of(schema).items())}
        self.paths = {"cap_cents": "cap", **{f"mapping.{name}": field for field, (name, _) in self.inputs.items()}}
        first = dict(zip(columns, next((row.cells for row in rows if not row.fault), ()), strict=False))
        offered = [(name, f"{name} ({first[name][:40]})" if first.get(name) else name) for name in columns]
        guess = guess_mapping(schema, columns)
        for field, (name, part) in self.inputs.items():
            label = name if name in schema.get("required", ()) else f"{name} (optional)"
            about: dict[str, Any] = {
                "label": label,
                "help_text": part.get("description", "") if isinstance(part, dict) else "",
            }
            choices = [("", "No column"), *offered]
            self.fields[field] = forms.ChoiceField(choices=choices, initial=guess.get(name), required=False, **about)
            self.fields[f"{field}_fixed"] = forms.CharField(label=f"Or this {name} for every row", required=False)

    def pairs(self) -> list[list[Any]]:
        return [[self[field], self[f"{field}_fixed"]] for field in self.inputs]

    def choices(self) -> tuple[dict[str, str] | None, dict[str, Any]]:
        data, mapping, fixed = self.cleaned_data, {}, {}
        for field, (name, part) in self.inputs.items():
            if data[field]:
                mapping[name] = data[field]
            if text := data[f"{field}_fixed"]:
                fixed[name] = typed(text, part, name)
        return mapping if self.inputs else None, fixed


def _runnable() -> Any:
    return agents_and_workflows().filter(state=State.ACTIVE)


@site.page("admin/batches/upload/", "batch_add", Role.MEMBER)
def add(request: MemberRequest) -> HttpResponse:
    if "definition" in request.GET and "source" in request.GET:
        return _map(request, find(_runnable(), request.GET["definition"]), *request.GET["source"].partition(":")[::2])

    def choose(data: dict[str, Any]) -> HttpResponse:
        if not data["source"] and not data["file"]:
            raise Refusal.at("file", "Choose a file, or a list above.", "missing_field")
        source = data["source"] or f"upload:{form.store(request).id}"
        return redirect(f"{request.path}?{urlencode({'definition': data['definition'], 'source': source})}")

    form = ChoiceForm(request)
    intro = "Nothing runs yet. You will match the columns to its input and set a cost cap first."
    context = {"title": "Run for each row", "up": "batches", "form": form, "intro": intro}
    return form.submit(choose) or render(request, "console/batches/choose.html", context)


def _map(request: MemberRequest, definition: Any, kind: str, source_id: Any) -> HttpResponse:
    def start(data: dict[str, Any]) -> HttpResponse:
        plan = batches.BatchPlan(definition.id, kind, UUID(source_id), data["cap"] * 100, *form.choices())
        return redirect("admin:batch", batches.start_batch(request.member, plan, form.key_for(plan)).id)

    if kind not in SOURCES:
        raise Http404
    name, table = read_source(kind, source_id)
    rows = list(islice(table.rows, BATCH_ROWS + 1))
    form = MappingForm(request, definition.published_config.get("input_schema"), table.columns, rows)
    context = {"title": f"Run {definition} for each row", "up": "batches", "form": form, "name": name, "table": table}
    context |= {"count": len(rows), "most": BATCH_ROWS}
    return form.submit(start) or render(request, "console/batches/mapping.html", context)


@site.page("admin/batches/<uuid:batch_id>/", "batch", Role.VIEWER)
def show(request: MemberRequest, batch_id: UUID) -> HttpResponse:
    def texts(values: dict[str, Any]) -> list[tuple[str, str]]:
        return [(name, as_text(value)) for name, value in values.items() if value not in (None, "")][:5]

    batch, status = find(Batch.objects, batch_id), request.GET.get("status")
    rows = batch.rows.filter(status=status) if status in RowStatus.values else batch.rows
    page, counts = (
        page_of(request, results.with_runs(request.member, rows), 50),
        results.counts_of([batch.id])[batch.id],
    )
    shown = [
        (result, texts(result.input or dict(zip(batch.columns, result.cells, strict=False))), texts(result.outputs))
        for result in map(results.result_of, page.rows)
    ]
    context = {
        "title": batch,
        "up": "batches",
        "batch": batch,
        "counts": counts,
        "done": batch.row_count - counts["pending"] - counts["running"],
        "spent": spent_cents(batch),
        "cap": f"{(batch.cap_cents / 100).normalize():f}",
        "is_live": batch.status == Status.RUNNING or counts["running"],
        "may_edit": outranks(request.member.role, Role.MEMBER),
        "may_retry": batch.status != Status.CANCELLED and batches.retriable(batch).exists(),
        "page": page,
        "rows": shown,
    }
    return render_live(request, "console/batches/batch.html", context)


@site.command("admin/batches/<uuid:batch_id>/cancel/", "batch_cancel", Role.MEMBER)
def cancel(request: MemberRequest, batch_id: UUID) -> str:
    return f"The batch is {batches.cancel_batch(request.member, batch_id).status}."


@site.command("admin/batches/<uuid:batch_id>/resume/", "batch_resume", Role.MEMBER)
def resume(request: MemberRequest, batch_id: UUID) -> str:
    find(Batch.objects, batch_id)
    try:
        cap: Decimal = _cap_field().clean(request.POST.get("cap"))
    except forms.ValidationError:
        raise Refusal(Reason.INVALID_INPUT, "Give the cap as a number of dollars.") from None
    return f"It goes on, up to {dollars(batches.resume_batch(request.member, batch_id, cap * 100).cap_cents)}."


@site.command("admin/batches/<uuid:batch_id>/retry/", "batch_retry", Role.MEMBER)
def retry(request: MemberRequest, batch_id: UUID) -> str:
    batches.retry_failed(request.member, batch_id)
    return "Each failed run goes on from where it stopped."


@site.command("admin/batches/<uuid:batch_id>/export/", "batch_export", Role.MEMBER)
def export(request: MemberRequest, batch_id: UUID) -> FileResponse:
    return results.export_results(request.member, batch_id, chosen_format(request))
