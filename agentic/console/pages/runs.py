from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render

from agentic.accounts.models import Role
from agentic.accounts.tenancy import find
from agentic.approvals.decisions import with_status
from agentic.approvals.models import Approval
from agentic.approvals.models import Status as ApprovalStatus
from agentic.console.approvals.cards import Card, for_cards
from agentic.console.builder.trial_replies import Row, data_of, suggested_rows
from agentic.console.display.refreshing import render_live
from agentic.console.explorer.failures import advice_on
from agentic.console.explorer.filters import RunFilters
from agentic.console.explorer.trees import deadlines_of, descendants_of
from agentic.console.explorer.watching import watch
from agentic.console.explorer.waterfall import HELD, WAS_HELD, metered_spans, state_of, title_of, waterfall_of
from agentic.console.forms import done, posted_id
from agentic.console.middleware import MemberRequest
from agentic.console.navigation import Menu, Section
from agentic.console.site import site
from agentic.context.refs import resolve
from agentic.contracts.outcomes import WaitingOn
from agentic.contracts.refs import ResourceRef
from agentic.contracts.refusals import Reason, Refusal
from agentic.contracts.values import require_storable
from agentic.definitions.models import Definition, Kind
from agentic.definitions.snapshot import Snapshot
from agentic.lifecycle import playing, run_manager
from agentic.memory.privacy import run_for, withhold_span
from agentic.observability.models import Span
from agentic.observability.usage import usage_of
from agentic.policy.models import EffectHold, Rule
from agentic.runs.models import Run, Status
from agentic.runtime.progress import node_stages
from agentic.triggers.models import Trigger

RUNS_PER_PAGE = 50
MOST_RECORDS = 100
MOST_APPROVALS = 50


@site.page(
    "admin/runs/", "runs", Role.VIEWER, methods=("GET", "HEAD"), menu=Menu(Section.WORK, "Runs", "play_circle", 3)
)
def index(request: MemberRequest) -> HttpResponse:
    filters = RunFilters(request)
    runs = list(filters.runs()[: RUNS_PER_PAGE + 1])
    context = {
        "title": "Runs",
        "filters": filters,
        "trials": filters.cleaned_data["trials"],
        "runs": runs[:RUNS_PER_PAGE],
        "last": runs[-2] if len(runs) > RUNS_PER_PAGE else None,
    }
    return render(request, "console/runs/list.html", context)


@site.page("admin/runs/<uuid:run_id>/", "run", Role.VIEWER)
def detail(request: MemberRequest, run_id: UUID) -> HttpResponseBase:
    if request.headers.get("Accept") == "text/event-stream":
        return watch(request, run_id)
    run = run_for(request.member.user_id, Run.objects.defer("snapshot", "principal").select_related("actor"), run_id)
    if request.method == "POST" and (played := _play(request, run)):
        return played

    plays = run.trial and request.member.role == Role.ADMIN
    asked = with_status(ApprovalStatus.PENDING, trials=True).filter(root_run_id=run.root_run_id)
    asked = for_cards(asked.filter(run__path__startswith=run.path)).order_by("created_at")[:MOST_APPROVALS]
    refs = [ResourceRef(**ref) for ref in run.result["refs"][:MOST_RECORDS]] if run.result else []
    tried = run.trial and Definition.with_trials.filter(pk=run.definition_id).values_list("trial_of_id").first()
    context = {
        "title": run.definition_name,
        "up": "runs",
        "run": run,
        "plays": plays,
        "definition_id": (tried and tried[0]) or run.definition_id,
        "advice": run.status == Status.FAILED and run.error and advice_on(run.error["code"]),
        "usage": usage_of(run),
        "cards": [Card(approval, request.member) for approval in asked],
        "held": run.waiting_on == WaitingOn.DELAY and EffectHold.objects.exists(),
        "waits": [(s, _reply_rows(request, run, s) if plays and s.event_type else []) for s in deadlines_of(run)],
        "records": [item for item in resolve(request.member.user_id, refs).values() if item.url],
        "descendants": descendants_of(run),
        "trigger": run.trigger_id and Trigger.objects.filter(pk=run.trigger_id).only("name").first(),
        "retry": Run.objects.filter(retry_of_id=run.id).only("status").first(),
        "waterfall": waterfall_of(request, run),
    }
    if run.kind == Kind.WORKFLOW and not run.pruned_at:
        context["workflow"] = Snapshot.model_validate(run.snapshot).own.source
        context["statuses"] = {name: stage.status for name, stage in node_stages(run).items()}
    return render_live(request, "console/runs/run.html", context)


def _typed_rows(request: MemberRequest) -> list[Row]:
    return list(zip(request.POST.getlist("name"), request.POST.getlist("value"), strict=False))


def _reply_rows(request: MemberRequest, run: Run, step: Any) -> list[Row]:
    if (request.POST.get("run"), request.POST.get("step")) == (str(step.waiting_run_id), step.step):
        return _typed_rows(request)
    return suggested_rows(step.step, step.correlation, run.snapshot["definitions"])


def _play(request: MemberRequest, run: Run) -> HttpResponse | None:
    """None if the move is refused. The page is then drawn with what was typed."""
    waiting, step = posted_id(request, "run"), request.POST.get("step", "")
    try:
        require_storable(step, "step")
        if request.POST.get("move") == "reply":
            playing.reply(request.member, waiting, step, data_of(_typed_rows(request)))
            return done(request, "The trial has your reply.", "run", run.id)
        playing.run_out_time(request.member, waiting, step)
        return done(request, "The time has run out.", "run", run.id)
    except Refusal as refusal:
        if refusal.reason in (Reason.NOT_FOUND, Reason.FORBIDDEN):
            raise
        messages.error(request, refusal.message)
        return None


@site.page("admin/runs/<uuid:run_id>/spans/<uuid:span_id>/", "span", Role.VIEWER)
def span_detail(request: MemberRequest, run_id: UUID, span_id: UUID) -> HttpResponse:
    run = run_for(request.member.user_id, Run.objects.only("definition_name", "root_run_id"), run_id)
    span = find(metered_spans(run).filter(run_id=run.id), span_id)
    policy = span.attributes.get("policy", {})
    rule_ids = policy.get("rule_ids", [])
    names = {str(key): name for key, name in Rule.objects.filter(pk__in=rule_ids).values_list("id", "name")}
    approval = _approval_of(span)
    context = {
        "title": title_of(span),
        "run": run,
        "span": withhold_span(span) if run.withheld else span,
        "state": state_of(span),
        "decision": policy.get("decision"),
        "rules": [(key, names.get(key)) for key in rule_ids],
        "card": approval and Card(approval, request.member),
    }
    return render_live(request, "console/runs/span.html", context)


def _approval_of(span: Span) -> Approval | None:
    """A span that asks is written before its approval, so it names only the step."""
    approvals = Approval.objects.filter(root_run_id=span.root_run_id).select_related("resolved_by")
    if (key := span.attributes.get("approval_id")) and state_of(span) not in (HELD, WAS_HELD):
        return approvals.filter(pk=key).first()
    later = approvals.filter(run_id=span.run_id, step=span.attributes.get("step", ""), created_at__gte=span.started_at)
    return later.order_by("created_at").first()


@site.command("admin/runs/<uuid:run_id>/cancel/", "run_cancel", Role.MEMBER)
def cancel(request: MemberRequest, run_id: UUID) -> str:
    run = run_manager.cancel(request.member, run_id)
    return "The run is cancelled." if run.status == Status.CANCELLED else f"The run had already {run.status}."


@site.command("admin/runs/<uuid:run_id>/retry/", "run_retry", Role.MEMBER)
def retry(request: MemberRequest, run_id: UUID) -> HttpResponse:
    started = run_manager.retry(request.member, run_id)
    news = "This is the retry." if started.outcome == "started" else "It had been retried already, as this run."
    return done(request, f"{news} It repeats nothing that had finished.", "run", started.run.id)
