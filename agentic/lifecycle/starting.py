"""The one door into execution."""

from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import replace
from decimal import Decimal
from typing import Any
from uuid import UUID

from django.db import IntegrityError, ProgrammingError, connection, transaction

from agentic.accounts.audit import audit
from agentic.accounts.editing import lock_organization
from agentic.accounts.models import Member, Role
from agentic.accounts.tenancy import find
from agentic.contracts.keys import fingerprint, require_key
from agentic.contracts.refusals import Reason, Refusal, refuse_issues
from agentic.contracts.schemas import violations
from agentic.db.fields import new_id
from agentic.definitions.capabilities import binding
from agentic.definitions.catalog import Catalog, Entry, find_definition
from agentic.definitions.models import Definition, Kind, State, agents_and_workflows
from agentic.definitions.snapshot import Snapshot
from agentic.definitions.validation import draft_of, validate
from agentic.engine.port import Lane
from agentic.jobs.registry import JOBS
from agentic.lifecycle.admission import admit, new_run, require_input
from agentic.lifecycle.commands import StartRunCommand, StartRunResult
from agentic.policy.decisions import judge, over_budget
from agentic.policy.live import read_live
from agentic.policy.models import Decision
from agentic.policy.principal import RUN_START, Principal
from agentic.runs.models import Run, Source, Status


def start(command: StartRunCommand) -> StartRunResult:
    """Freeze a published definition and the actor's grant, ask policy, and queue the run.

    The same key with the same request gives the first run again. Anything else that stops a start is a
    `Refusal`, and leaves no row.
    """
    command.actor.require(Role.MEMBER, "start runs")
    require_key(command.idempotency_key)
    require_input(command.input)
    request_hash = fingerprint([command.definition_id, command.input])
    try:
        return StartRunResult("started", _insert(command, request_hash))
    except (Refusal, IntegrityError):
        # A repeat gets its first answer, even if the definition or the budget would refuse it now.
        earlier = _started_with(command.actor, command.source, command.idempotency_key)
        if earlier is None:
            raise
    if earlier.request_hash != request_hash:
        raise Refusal(Reason.IDEMPOTENCY_CONFLICT, "This Idempotency-Key was used for a different request.")
    return StartRunResult("duplicate", earlier)


def start_capability(actor: Member, capability_id: str, run_input: Any, key: str, **options: Any) -> StartRunResult:
    """Start the tenant's workflow for a capability. The options are those of `StartRunCommand`."""
    bound = binding(actor, capability_id)
    command = StartRunCommand(actor, bound.definition_id, run_input, key, **options)
    if bound.reason and not _started_with(actor, command.source, key):
        bound.require_available()
    return start(command)


def retry(
    actor: Member, run_id: UUID, *, by_owner: bool = False, max_cost_cents: Decimal | None = None
) -> StartRunResult:
    """A new run on the failed run's snapshot and journal, so that what is done is not done or paid for again."""
    actor.require(Role.MEMBER, "retry runs")
    with transaction.atomic():
        failed = find(Run.objects.select_for_update(no_key=True), run_id)  # Pruning takes the same lock.
        if earlier := Run.objects.filter(retry_of_id=failed.id).first():
            return StartRunResult("duplicate", earlier)
        if failed.parent_run_id or failed.trial or failed.status != Status.FAILED:
            raise Refusal(Reason.WRONG_STATE, "Only a root run that has failed, and is no trial, can be retried.")
        if not by_owner and failed.owner in JOBS and (instead := JOBS[failed.owner].no_retry):
            raise Refusal(Reason.WRONG_STATE, f"This run is not retried by hand. {instead}")
        if failed.pruned_at:
            raise Refusal(Reason.WRONG_STATE, "This run's journal has been pruned, so a retry could repeat effects.")
        runnable(failed.definition_id)
        run = _new_root(
            actor,
            Snapshot.load(failed.snapshot).spending_at_most(max_cost_cents),
            failed.principal["scopes"],
            earlier_user_ids=[*failed.principal["earlier_user_ids"], str(failed.actor_id)],
            input=failed.input,
            source=Source.API,
            idempotency_key=str(new_id()),
            retry_of_id=failed.id,
            journal_id=failed.journal_id,
            journal_began_at=failed.journal_began_at,
            event_depth=failed.event_depth,
            owner=failed.owner,
            owner_id=failed.owner_id,
            lane=Lane(failed.lane) if by_owner else None,
        )
        audit(actor, "run.retried", failed, retry_id=run.id)
    return StartRunResult("started", run)


@transaction.atomic
def try_out(actor: Member, definition_id: UUID, run_input: Any, key: str | None = None) -> Run:
    """Run a draft as a trial. A draft cannot run, so a hidden copy is published for the one start.

    The snapshot names the original, so that its rules cover the trial. The same key gives the first trial again.
    """
    actor.require(Role.ADMIN, "try definitions")
    if key is not None:
        require_key(key)
        lock_organization()  # So that a repeat waits for the first, and then finds it.
        if earlier := _started_with(actor, Source.API, key):
            return earlier
    original = find(agents_and_workflows(), definition_id)
    draft = draft_of(original)
    refuse_issues(validate(draft, alone=True).issues, Reason.INVALID_DEFINITION)
    require_input(run_input)
    snapshot = _frozen_for(draft, run_input)
    copy = Definition.objects.create(
        organization_id=actor.organization_id,
        trial_of_id=original.id,
        kind=original.kind,
        name=original.name,
        state=State.ACTIVE,
        published_config=original.draft_config,
    )
    fields = {"input": run_input, "source": Source.API, "idempotency_key": key or str(copy.id)}
    run = _new_root(actor, snapshot, [RUN_START, *snapshot.tools], definition_id=copy.id, trial=True, **fields)
    Definition.with_trials.filter(pk=copy.pk).update(state=State.DISABLED)
    return run


def _started_with(actor: Member, source: Source, key: str) -> Run | None:
    return Run.objects.filter(actor_id=actor.user_id, source=source, idempotency_key=key).first()


def _frozen_for(entry: Entry, run_input: Any) -> Snapshot:
    refuse_issues(violations(entry.config.input_schema, run_input, "input"))
    return Snapshot.freeze(Catalog(entry), entry.id)


def runnable(definition_id: UUID) -> Definition:
    definition = find_definition(definition_id)
    if definition.kind == Kind.SKILL:
        raise Refusal(Reason.NOT_RUNNABLE, "A skill does not run by itself. Give it to an agent.")
    if definition.state != State.ACTIVE:
        remedy = "a draft. Publish it" if definition.state == State.DRAFT else "disabled. Enable it"
        raise Refusal(Reason.NOT_RUNNABLE, f"“{definition.name}” is {remedy} first.")
    return definition


def _insert(command: StartRunCommand, request_hash: str) -> Run:
    snapshot = _frozen_for(Entry.published(runnable(command.definition_id)), command.input)
    return _new_root(
        command.actor,
        snapshot.spending_at_most(command.max_cost_cents),
        [RUN_START, *(name for name in snapshot.tools if command.scopes is None or name in command.scopes)],
        input=command.input,
        source=command.source,
        idempotency_key=command.idempotency_key,
        request_hash=request_hash,
        trigger_id=command.trigger_id,
        event_depth=command.event_depth,
        owner=command.owner and command.owner[0].name,
        owner_id=command.owner and command.owner[1],
        lane=command.lane,
    )


def _new_root(
    actor: Member,
    snapshot: Snapshot,
    wanted_scopes: Iterable[str],
    *,
    earlier_user_ids: Iterable[str] = (),
    lane: Lane | None = None,
    **fields: Any,
) -> Run:
    principal = replace(Principal.grant(actor, wanted_scopes), earlier_user_ids=tuple(earlier_user_ids))
    live = read_live(principal, None, action=RUN_START, spends=True)
    if spent := over_budget(live, {}):
        raise Refusal(Reason.BUDGET_DENIED, spent.message)

    run_id = new_id()
    lane = lane or (Lane.INTERACTIVE if fields["source"] in (Source.API, Source.FRONT_DOOR) else Lane.BATCH)
    run = new_run(principal, snapshot, id=run_id, root_run_id=run_id, lane=lane, **{"journal_id": run_id, **fields})
    decision = judge(principal, live, RUN_START, run.input, snapshot.lineage)
    # An allowed run is one insert. In a caller's transaction it still needs a savepoint, since its key may be taken.
    is_one_insert = decision.decision == Decision.ALLOW and not connection.in_atomic_block
    try:
        with nullcontext() if is_one_insert else transaction.atomic():
            admit(run, decision)
    except ProgrammingError as error:
        if "needs an active definition" not in str(error):
            raise
        raise Refusal(Reason.NOT_RUNNABLE, f"“{run.definition_name}” has just been disabled.") from None
    return run
