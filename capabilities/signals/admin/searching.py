from typing import Any

from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect, render

from agentic.accounts.models import Role
from agentic.console.chat.form_helper import FormHelper
from agentic.console.middleware import MemberRequest
from agentic.console.site import site
from agentic.contracts.refusals import parsed
from agentic.lifecycle import run_manager
from agentic.runs.models import Run
from capabilities.signals import saved_searches
from capabilities.signals.admin.search_form import SearchForm
from capabilities.signals.models import results_page
from capabilities.signals.schemas import PEOPLE_SIGNALS, SAVABLE, SIGNALS_SEARCH

RECENT_RUNS = 5


@site.page("admin/prospects/find/", "signals_search", Role.MEMBER)
def search(request: MemberRequest) -> HttpResponse:
    @transaction.atomic
    def begin(data: dict[str, Any]) -> HttpResponse:
        fields, member = form.saved_fields(), request.member
        key = form.key_for(fields)
        if fields["name"]:
            saved = saved_searches.create(member, capability_id, **fields)
            saved_searches.start(member, saved.id, key)
            return redirect(saved)
        run_input = form.run_input()
        parsed(SAVABLE[capability_id], run_input, "input")
        run = run_manager.start_capability(member, capability_id, run_input, key).run
        return redirect(results_page(run.id))

    capability_id = PEOPLE_SIGNALS if request.GET.get("for") == "people" else SIGNALS_SEARCH
    helper = FormHelper(request, capability_id)
    form = SearchForm(request, capability_id, helper.input)
    if asked := helper.respond(form.run_input() if form.is_bound else None):
        return asked
    recent = Run.objects.filter(capability_id=capability_id, parent_run_id=None).defer("snapshot", "principal")
    context = {"title": "Find prospects", "up": "prospects", "form": form, "helper": helper}
    return form.submit(begin) or render(
        request, "signals/search.html", {**context, "runs": recent.order_by("-created_at")[:RECENT_RUNS]}
    )
