"""Shows that the checks can fail. Two more runs have their guards and records broken, and must be found out."""

from uuid import uuid4

from agentic.accounts.tenancy import all_tenants
from agentic.idempotency.models import Claim
from agentic.observability.models import Span, Usage
from agentic.policy.models import Rule
from agentic.runs.models import Run
from tests.chaos.cases import Case
from tests.support.driving import eventually

CONTROLS = (-1, -2)


@all_tenants()
def sabotage(people):
    clerk, order = Case(CONTROLS[0], "clerk"), Case(CONTROLS[1], "order", paid=True)
    Rule.objects.update(enabled=False)  # The clerk sends with nobody's yes.
    people.take_on([clerk, order])
    eventually(
        lambda: order.run_id and Claim.objects.filter(run_id=order.run_id, step="post", state="done").delete()[0]
    )
    order.paid = False  # It goes on, and has forgotten its first effect.
    eventually(lambda: clerk.ending and order.ending, seconds=120)
    forgotten, doubled, *_ = Usage.objects.filter(run_id=clerk.run_id, estimated=False, model__contains=":")
    forgotten.delete()
    doubled.id = uuid4()
    doubled.save(force_insert=True)
    Span.objects.filter(run_id=clerk.run_id, kind="tool").update(status="running")
    Run.objects.filter(pk=order.run_id).delete()
