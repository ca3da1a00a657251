"""A search that is kept, to be run again by hand or by one of the platform's triggers."""

import hashlib
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import OuterRef, QuerySet, Subquery
from django.db.models.functions import JSONObject

from agentic.accounts.audit import audit
from agentic.accounts.editing import require_fresh, save_valid
from agentic.accounts.models import Member, Role
from agentic.accounts.tenancy import find
from agentic.contracts.keys import require_key
from agentic.contracts.limits import INPUT_BYTES
from agentic.contracts.refusals import Reason, Refusal, parsed, refuse_issues
from agentic.contracts.schemas import violations
from agentic.contracts.values import require_storable
from agentic.definitions.capabilities import binding
from agentic.definitions.declared import CAPABILITIES
from agentic.lifecycle import run_manager
from agentic.runs.models import LIVE, Run
from agentic.triggers import authoring
from agentic.triggers.models import Trigger
from capabilities.crm.models import Company, RecordList
from capabilities.crm.selecting import members
from capabilities.intelligence.given import MOST_COMPANIES
from capabilities.signals.models import SavedSearch
from capabilities.signals.news import tell_of_news
from capabilities.signals.schemas import SAVABLE


def runs_of(search_id: Any) -> QuerySet[Run]:
    return Run.objects.filter(owner_id=search_id, parent_run_id=None).order_by("-created_at")


def with_state() -> QuerySet[Any]:
    """Each with its `schedule`, and the id, time and status of its last run."""
    last = runs_of(OuterRef("id"))[:1]
    schedule = JSONObject(cron="cron", timezone="timezone", enabled="enabled", next_fire_at="next_fire_at")
    return SavedSearch.objects.annotate(
        schedule=Subquery(Trigger.objects.filter(owner_id=OuterRef("id")).values(found=schedule)),
        last_run_id=Subquery(last.values("id")),
        last_run_at=Subquery(last.values("created_at")),
        last_run_status=Subquery(last.values("status")),
    )


def input_of(search: SavedSearch) -> dict[str, Any]:
    """Each run reads a watched list anew, and looks at nothing outside it."""
    if not search.watch_list_id:
        return search.brief
    rest = {name: value for name, value in search.brief.items() if name not in ("source", "sources", "people")}
    return rest | {"companies": [{"kind": "crm.list", "id": str(search.watch_list_id)}]}


@transaction.atomic
def create(actor: Member, capability_id: str, **fields: Any) -> SavedSearch:
    actor.require(Role.MEMBER, "save searches")
    return _edit(actor, SavedSearch(organization_id=actor.organization_id, capability_id=capability_id), fields)


@transaction.atomic
def update(actor: Member, search_id: UUID, expected_updated_at: str, **fields: Any) -> SavedSearch:
    """Whoever edits a scheduled search takes the schedule over: nobody acts in a colleague's name."""
    search = _locked(actor, search_id)
    require_fresh(search, expected_updated_at)
    _edit(actor, search, fields)
    if Trigger.objects.filter(owner_id=search.id).exists():
        _schedule(actor, search, enable=False)
    return search


@transaction.atomic
def delete(actor: Member, search_id: UUID) -> None:
    """Its prospects stay, and a run that has begun goes on."""
    search = _locked(actor, search_id)
    authoring.clear_schedule(actor, search.id)
    audit(actor, "saved_search.deleted", search)
    search.delete()


@transaction.atomic
def start(actor: Member, search_id: UUID, key: str) -> run_manager.StartRunResult:
    """It is refused while a run is under way, since a second would pay for the same answers."""
    search = _locked(actor, search_id)
    require_key(key)
    own_key = f"{search.id}/{hashlib.sha256(key.encode()).hexdigest()}"
    live = runs_of(search.id).filter(status__in=LIVE).exclude(idempotency_key=own_key).exists()
    started = run_manager.start_capability(
        actor, search.capability_id, input_of(search), own_key, owner=(tell_of_news, search.id)
    )
    if live and started.outcome == "started":
        raise Refusal(Reason.START_IN_PROGRESS, "This search is running already. Wait for it, or cancel that run.")
    return started


@transaction.atomic
def set_schedule(actor: Member, search_id: UUID, cron: str, timezone: str) -> None:
    _schedule(actor, _locked(actor, search_id), enable=True, cron=cron, timezone=timezone)


@transaction.atomic
def clear_schedule(actor: Member, search_id: UUID) -> None:
    authoring.clear_schedule(actor, _locked(actor, search_id).id)


def _locked(actor: Member, search_id: UUID) -> SavedSearch:
    actor.require(Role.MEMBER, "change or run saved searches")
    return find(SavedSearch.objects.select_for_update(no_key=True), search_id)


def _schedule(actor: Member, search: SavedSearch, **options: Any) -> None:
    authoring.set_schedule(
        actor,
        (tell_of_news, search.id),
        name=f"Saved search {search.name[:150]} ({search.id.hex[-6:]})",
        target_definition_id=binding(actor, search.capability_id).definition_id,
        input_config=input_of(search),
        **options,
    )


def _edit(actor: Member, search: SavedSearch, fields: dict[str, Any]) -> SavedSearch:
    vars(search).update(fields)
    search.name = search.name.strip()
    require_storable(search.brief, "brief", INPUT_BYTES)
    parsed(SAVABLE[search.capability_id], input_of(search), "brief")
    refuse_issues(violations(CAPABILITIES[search.capability_id].schemas["input_schema"], input_of(search), "brief"))
    if fields.get("watch_list_id"):
        _require_watchable(fields["watch_list_id"])
    save_valid(search)
    audit(actor, "saved_search.saved", search, fields=sorted(fields))
    return search


def _require_watchable(list_id: UUID) -> None:
    if not (watched := RecordList.objects.filter(pk=list_id).first()):
        raise Refusal.at("watch_list_id", "There is no such list.")
    if members(watched, Company)[MOST_COMPANIES:].exists():
        message = f"{watched} has more than {MOST_COMPANIES} companies. Split it into shorter lists."
        raise Refusal.at("watch_list_id", message)
