"""Start a published agent or workflow, or a trial of a draft, from a form made of its input schema."""

from collections.abc import Callable
from typing import Any
from uuid import UUID

from django.contrib.admin import display
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.html import format_html

from agentic.accounts.models import Role
from agentic.accounts.tenancy import find
from agentic.console.fields.schema_forms import SchemaForm
from agentic.console.forms import KeyedForm
from agentic.console.listing import Listing
from agentic.console.middleware import MemberRequest
from agentic.console.navigation import Menu, Section
from agentic.console.site import site
from agentic.definitions.models import Definition, State, agents_and_workflows
from agentic.definitions.references import drafts_needed_by
from agentic.definitions.validation import draft_of, validate
from agentic.lifecycle import run_manager
from agentic.runs.models import Run


class StartForm(SchemaForm, KeyedForm):
    def start(self, begin: Callable[[dict[str, Any], str], Run]) -> HttpResponse | None:
        return self.submit(lambda _: redirect("admin:run", begin(self.value, self.key_for(self.value)).id))


@site.listing("admin/start/", "start", Role.MEMBER, menu=Menu(Section.WORK, "Start a run", "rocket_launch", 3))
class Startable(Listing):
    model = Definition
    title = "Start a run"
    intro = "These agents and workflows are published and ready."
    empty = "Nothing is ready to run. Once an admin publishes an agent or a workflow, it shows here."
    row_page = "definition_run"
    list_display = ("name", "kind", "asks_for", "start")
    ordering = ("name",)
    search_fields = ("name",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Definition]:
        return agents_and_workflows().filter(state=State.ACTIVE).defer("draft_config")

    def asks_for(self, definition: Any) -> str:
        return ", ".join((definition.published_config.get("input_schema") or {}).get("properties", ())) or "Anything"

    @display(description="Start")
    def start(self, definition: Definition) -> str:
        address = reverse("admin:definition_run", args=[definition.id])
        return format_html('<a class="button" href="{}" aria-label="Run {}">Run</a>', address, definition.name)


@site.page("admin/start/<uuid:definition_id>/", "definition_run", Role.MEMBER)
def run(request: MemberRequest, definition_id: UUID) -> HttpResponse:
    def begin(run_input: dict[str, Any], key: str) -> Run:
        return run_manager.start(run_manager.StartRunCommand(request.member, definition_id, run_input, key)).run

    definition: Any = find(agents_and_workflows().exclude(state=State.DRAFT), definition_id)
    form = StartForm(request, definition.published_config.get("input_schema"))
    context = {"title": f"Run {definition}", "up": "start", "definition": definition, "form": form}
    return form.start(begin) or render(request, "console/start.html", context)


@site.page("admin/definitions/<uuid:definition_id>/try/", "definition_try", Role.ADMIN)
def try_it(request: MemberRequest, definition_id: UUID) -> HttpResponse:
    definition = find(agents_and_workflows(), definition_id)
    context: dict[str, Any] = {"title": f"Try {definition}", "definition": definition}
    if issues := validate(draft_of(definition), alone=True).issues:
        return render(request, "console/try.html", {**context, "issues": issues, "needs": drafts_needed_by(definition)})
    form = StartForm(request, definition.draft_config.get("input_schema"))
    started = form.start(lambda run_input, key: run_manager.try_out(request.member, definition_id, run_input, key))
    return started or render(request, "console/try.html", {**context, "form": form})
