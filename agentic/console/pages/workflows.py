from typing import Any
from urllib.parse import urlencode
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from agentic.accounts.models import Role
from agentic.accounts.tenancy import find
from agentic.console.builder.differences import Difference, differences
from agentic.console.forms import Form, done
from agentic.console.middleware import MemberRequest
from agentic.console.site import site
from agentic.console.workflow_editor.node_panels import PANELS
from agentic.console.workflow_editor.panels import AddPanel, Panel, SettingsPanel
from agentic.console.workflow_editor.workspace import Workspace
from agentic.console.workflow_editor.yaml_form import YamlForm
from agentic.contracts.refusals import Reason, Refusal
from agentic.definitions import authoring
from agentic.definitions.models import Definition, Kind
from agentic.definitions.workflow.drafting import Draft

ROUTE = "admin/definitions/<uuid:workflow_id>/"


def _workflow(workflow_id: UUID) -> Definition:
    return find(Definition.objects.filter(kind=Kind.WORKFLOW), workflow_id)


class NameForm(Form):
    name = forms.CharField(help_text="Next, you add its steps.")


def new_workflow(request: MemberRequest) -> HttpResponse:
    def save(data: dict[str, Any]) -> HttpResponse:
        return redirect("admin:workflow_steps", authoring.create(request.member, Kind.WORKFLOW, data["name"], {}).id)

    form = NameForm(request)
    context = {"title": "New workflow", "up": "definitions", "form": form, "submit": "Create"}
    return form.submit(save) or render(request, "console/form.html", context)


@site.page(f"{ROUTE}steps/", "workflow_steps", Role.ADMIN)
def steps(request: MemberRequest, workflow_id: UUID) -> HttpResponse:
    def save(data: dict[str, Any]) -> HttpResponse:
        draft = Draft(workspace.draft.config)
        shown = panel.apply(draft)
        workspace.save(request.member, data["expected_updated_at"], draft, data.get("name"))
        messages.success(request, "The draft is saved.")
        return redirect(f"{request.path}?{urlencode({'step': shown})}" if shown else request.path)

    workspace = Workspace(_workflow(workflow_id))
    if workspace.draft.faults():
        if request.method == "POST":
            return _not_saved(request, workspace.definition)
        return redirect("admin:workflow_yaml", workflow_id)
    if not (found := _panel(request, workspace)):
        return _not_saved(request, workspace.definition) if request.method == "POST" else redirect(request.path)
    panel = found
    if saved := panel.submit(save):
        return saved
    context = {"form": panel, "box": workspace.picture(), "conflict": panel.stale and _conflict(workspace, panel)}
    return render(request, "console/workflow/editor.html", {**_about(workspace.definition), **context})


def _conflict(workspace: Workspace, panel: Panel) -> list[Difference]:
    """What saving again would do to the other person's version."""
    mine = Draft(workspace.draft.config)
    panel.apply(mine)
    return differences(workspace.draft.config, mine.config)


def _panel(request: MemberRequest, workspace: Workspace) -> Panel | None:
    """None if the node has gone, or has become another since its form was opened."""
    if "add" in request.GET:
        return AddPanel(request, workspace, request.GET["add"])
    if "step" not in request.GET:
        return SettingsPanel(request, workspace)
    if not (at := workspace.draft.place_of(request.GET["step"])):
        return None
    panel = PANELS[workspace.draft.get(at)["type"]](request, workspace, at)
    return panel if request.POST.get("shape", panel.shape()) == panel.shape() else None


def _not_saved(request: MemberRequest, workflow: Definition) -> HttpResponse:
    """No form can hold what was typed any more, so it is listed for its author to copy."""
    plumbing = ("csrfmiddlewaretoken", "expected_updated_at", "shape", "slot", "do")
    typed = [(name, text) for name, texts in request.POST.lists() for text in texts if text and name not in plumbing]
    return render(request, "console/workflow/not_saved.html", {**_about(workflow), "typed": typed})


def _about(workflow: Definition) -> dict[str, Any]:
    return {"title": workflow, "up": "definitions", "definition": workflow}


@site.command(f"{ROUTE}steps/remove/", "workflow_step_remove", Role.ADMIN)
def remove_step(request: MemberRequest, workflow_id: UUID) -> str:
    workspace = Workspace(_workflow(workflow_id))
    if workspace.draft.faults() or not (at := workspace.draft.place_of(request.POST.get("step", ""))):
        raise Refusal(Reason.STALE, "That step is not in the workflow any more.")
    workspace.draft.remove(at)
    workspace.save(request.member, request.POST.get("expected_updated_at", ""), workspace.draft)
    return "The step is deleted."


@site.page(f"{ROUTE}yaml/", "workflow_yaml", Role.ADMIN)
def yaml(request: MemberRequest, workflow_id: UUID) -> HttpResponse:
    def save(data: dict[str, Any]) -> HttpResponse:
        authoring.replace_draft(request.member, workflow, data["config"], data["expected_updated_at"])
        return done(request, "The draft is saved.", "workflow_yaml", workflow_id)

    workflow = _workflow(workflow_id)
    form = YamlForm(request, workflow)
    context = {**_about(workflow), "form": form, "text_only": bool(Draft(workflow.draft_config).faults())}
    return form.submit(save) or render(request, "console/workflow/yaml.html", context)
