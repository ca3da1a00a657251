"""Ask the rules about a call, without making it."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import render

from agentic.accounts.members import active_members
from agentic.accounts.models import Member, Role
from agentic.approvals.decisions import why_barred
from agentic.approvals.models import Approval
from agentic.approvals.requests import Terms
from agentic.console.fields.schema_forms import SchemaForm
from agentic.console.middleware import MemberRequest
from agentic.console.site import site
from agentic.contracts.schemas import Schema
from agentic.definitions.models import Definition, agents_and_workflows
from agentic.policy.decisions import PolicyDecision
from agentic.policy.models import Decision
from agentic.policy.principal import RUN_START
from agentic.policy.what_if import what_would_happen
from agentic.tools.registry import TOOLS

VERDICTS = {
    Decision.ALLOW: "It would go ahead",
    Decision.REQUIRE_APPROVAL: "It would wait for approval",
    Decision.DENY: "It would be stopped",
}


class CallForm(SchemaForm):
    action = forms.ChoiceField()
    definition = forms.ChoiceField(
        label="Agent or workflow", required=False, help_text="The one that makes the call, or is started."
    )
    requester = forms.ChoiceField(label="On behalf of", help_text="The person who started the run.")

    def __init__(self, request: MemberRequest) -> None:
        definitions = agents_and_workflows().order_by("name")
        names = {str(key): name for key, name in definitions.values_list("id", "name")}
        members = active_members().order_by("user__email")
        self.members = {str(member.id): member for member in members}
        actions = {name: f"{TOOLS[name].title} ({name})" for name in sorted(TOOLS)}

        asked = request.POST or request.GET
        action = asked.get("action", next(iter(actions), RUN_START))
        chosen = asked.get("definition", "")
        self.starts = action not in TOOLS
        if self.starts:
            schema = _input_schema(definitions.get(pk=chosen)) if chosen in names else None
        else:
            schema = TOOLS[action].contract.input_schema
        super().__init__(request, schema)
        self.initial.update(action=RUN_START if self.starts else action, definition=chosen, requester=request.member.id)
        self.offer("action", {**actions, RUN_START: f"Start a run ({RUN_START})"})
        self.offer("definition", {"": "One that no rule names", **names})
        self.offer("requester", {key: f"{member} ({member.role})" for key, member in self.members.items()})

    def choices(self) -> list[forms.BoundField]:
        return [self[name] for name in self.declared_fields]

    def arguments(self) -> list[forms.BoundField]:
        return [field for field in self if field.name not in self.declared_fields]


def _input_schema(definition: Definition) -> Schema | None:
    """A draft's is not used, since it may be no schema at all."""
    return (definition.published_config or {}).get("input_schema")


def _approvers(decision: PolicyDecision, requester: Member, members: list[Member]) -> dict[str, Any]:
    terms = Terms.strictest(decision.reason, decision.rules)
    approval = Approval(
        approver_role=terms.approver_role,
        forbid_self_approval=terms.forbid_self_approval,
        requested_by_id=requester.user_id,
    )
    return {"terms": terms, "approvers": [member for member in members if not why_barred(member, approval)]}


@site.page("admin/rules/what-if/", "what_if", Role.ADMIN)
def what_if(request: MemberRequest) -> HttpResponse:
    def answer(data: dict[str, Any]) -> HttpResponse:
        requester = form.members[data["requester"]]
        decision, arguments = what_would_happen(requester, data["action"], form.value, data["definition"] or None)
        found = {"decision": decision, "verdict": VERDICTS[decision.decision], "arguments": arguments}
        if decision.decision == Decision.REQUIRE_APPROVAL:
            found |= _approvers(decision, requester, list(form.members.values()))
        return render(request, "console/what_if.html", context | found)

    form = CallForm(request)
    context = {"title": "What would happen to this call?", "up": "rules", "form": form}
    return form.submit(answer) or render(request, "console/what_if.html", context)
