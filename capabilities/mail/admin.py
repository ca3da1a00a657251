from typing import Any
from uuid import UUID

from django import forms
from django.contrib.admin import display
from django.db.models import Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string

from agentic.accounts.models import Role
from agentic.accounts.tenancy import find
from agentic.console.approvals.proposals import EMAIL_ACTIONS
from agentic.console.fields.addresses import AddressesField
from agentic.console.forms import Form, TextField, done
from agentic.console.listing import Listing, choice_filter
from agentic.console.middleware import MemberRequest
from agentic.console.navigation import Menu, Section
from agentic.console.site import site
from agentic.contracts.identities import normal_email
from capabilities.mail import suppression
from capabilities.mail.addresses import digest
from capabilities.mail.models import Kind, Message, OutboxMessage, Suppression
from capabilities.mail.outbox import mail_is_kept
from capabilities.mail.playing import PLAYABLE, play_answer

EMAIL_ACTIONS.add("email.send")


@site.listing("admin/outbox/", "outbox", Role.ADMIN, menu=Menu(Section.DATA, "Outbox", "outbox"), shown_if=mail_is_kept)
class Outbox(Listing):
    model = OutboxMessage
    title = "Outbox"
    intro = (
        "These emails went to nobody. Open one to play a reply. Connect a mailbox, or set EMAIL_URL, to send real mail."
    )
    empty = "No agent has sent an email yet."
    row_page = "outbox_message"
    list_display = ("subject", "to", "created")
    search_fields = ("subject", "to")


class AnswerForm(Form):
    kind = forms.ChoiceField(label="What comes back", choices=list(PLAYABLE.items()))
    text = TextField(label="What it says", required=True)


@site.page("admin/outbox/<uuid:message_id>/", "outbox_message", Role.ADMIN, shown_if=mail_is_kept)
def message(request: MemberRequest, message_id: UUID) -> HttpResponse:
    def play(data: dict[str, Any]) -> HttpResponse:
        assert sent
        play_answer(request.member, sent, **data)
        return done(request, "It has come in.", "outbox_message", kept.id)

    kept = find(OutboxMessage.objects, message_id)
    # The platform's own notices are kept here too, and they have no thread.
    sent = Message.objects.filter(kind=Kind.OUTGOING, message_id=kept.message_id).exclude(recipients=[]).first()
    email = {"sender": sent and sent.sender, "to": [kept.to], "subject": kept.subject, "body": kept.body}
    context: dict[str, Any] = {"title": kept, "up": "outbox", "email": email}
    if sent:
        context["form"] = form = AnswerForm(request)
        context["answers"] = Message.objects.filter(thread_id=sent.thread_id).exclude(kind=Kind.OUTGOING).order_by("id")
        if response := form.submit(play):
            return response
    return render(request, "mail/outbox_message.html", context)


@site.listing(
    "admin/suppressions/", "suppressions", Role.VIEWER, menu=Menu(Section.GOVERN, "Suppression list", "block")
)
class Suppressions(Listing):
    model = Suppression
    title = "Suppression list"
    intro = (
        "No agent or workflow sends email to these addresses. Opt-outs and hard bounces join the list by themselves."
    )
    empty = "Nobody has opted out, and nothing has bounced."
    add_page = "suppression_add"
    list_display = ("email", "reason", "remark", "created")
    list_filter = (choice_filter("reason", Suppression.Reason.choices),)
    search_fields = ("address",)

    def get_list_display(self, request: MemberRequest) -> tuple[str, ...]:
        return (*self.list_display, "lift") if request.member.role == Role.ADMIN else self.list_display

    def get_search_results(self, request: MemberRequest, rows: QuerySet, text: str) -> tuple[QuerySet, bool]:
        """A whole address also finds one that has been erased."""
        text = text.strip().replace("\0", "")
        return rows.filter(Q(address__icontains=text) | Q(digest=digest(normal_email(text)))) if text else rows, False

    @display(description="Address")
    def email(self, row: Suppression) -> str:
        return str(row)

    @display(description="Note")
    def remark(self, row: Suppression) -> str:
        return row.note or "—"

    @display(description="Allow again")
    def lift(self, row: Suppression) -> str:
        return render_to_string("mail/lift.html", {"row": row})


class _AddressLines(AddressesField):
    def to_python(self, value: Any) -> str:
        return ",".join((super().to_python(value) or "").splitlines())


class SuppressionForm(Form):
    addresses = _AddressLines(widget=forms.Textarea, help_text="One on each line, or separated by commas.")
    note = forms.CharField(required=False, help_text="Optional. Why they are not to be written to.")


@site.page("admin/suppressions/add/", "suppression_add", Role.MEMBER)
def add(request: MemberRequest) -> HttpResponse:
    def save(data: dict[str, Any]) -> HttpResponse:
        count = len(suppression.suppress_by_hand(request.member, **data))
        return done(request, f"{count} {'address is' if count == 1 else 'addresses are'} on the list.", "suppressions")

    form = SuppressionForm(request)
    context = {"title": "Add to the suppression list", "form": form, "up": "suppressions", "submit": "Add"}
    return form.submit(save) or render(request, "console/form.html", context)


@site.command("admin/suppressions/<uuid:suppression_id>/", "suppression_lift", Role.ADMIN)
def lift(request: MemberRequest, suppression_id: UUID) -> str:
    suppression.lift(request.member, suppression_id)
    return "The address is off the list."
