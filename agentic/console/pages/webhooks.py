from typing import Any
from uuid import UUID

from django import forms
from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone

from agentic.accounts.models import Role
from agentic.accounts.tenancy import find
from agentic.console.display.event_samples import sample_of
from agentic.console.forms import Form, done
from agentic.console.listing import Listing
from agentic.console.middleware import MemberRequest
from agentic.console.navigation import Menu, Section
from agentic.console.site import site
from agentic.console.templatetags.console import badge
from agentic.events.models import Webhook
from agentic.events.types import PLATFORM_TYPES, WEBHOOK_PREFIX
from agentic.triggers import webhooks
from agentic.triggers.models import Trigger

ROUTE = "admin/webhooks/<uuid:webhook_id>/"


@site.listing("admin/webhooks/", "webhooks", Role.ADMIN, menu=Menu(Section.BUILD, "Webhooks", "webhook", 4))
class Webhooks(Listing):
    model = Webhook
    title = "Webhooks"
    intro = "A webhook is an address at which another system delivers events, for triggers and waiting runs."
    empty = "There are no webhooks yet."
    row_page, add_page = "webhook", "webhook_add"
    list_display = ("name", "state", "kind", "event_type", "created")
    ordering = ("name",)

    def state(self, webhook: Webhook) -> str:
        return badge("enabled" if webhook.enabled else "disabled")


def _secret_field() -> forms.CharField:
    return forms.CharField(
        label="The sender's signing secret",
        required=False,
        empty_value=None,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="Only if the sender of a signed webhook chooses it. Empty means that one is made for you.",
    )


class WebhookForm(Form):
    name = forms.CharField(help_text="What will send to it.")
    kind = forms.ChoiceField(choices=Webhook.Kind.choices, help_text="Choose a secret URL if the sender cannot sign.")
    event_type = forms.CharField()
    secret = _secret_field()

    def __init__(self, request: MemberRequest) -> None:
        super().__init__(request)
        advice = f"Each delivery becomes an event of this type, such as {WEBHOOK_PREFIX}signup."
        if signed := [name for name, known in PLATFORM_TYPES.items() if known.by_signed_webhook]:
            advice += f" A signed webhook may also deliver {' or '.join(signed)}."
        self.fields["event_type"].help_text = advice


class RotationForm(Form):
    keep_previous = forms.BooleanField(
        label="Keep the old secret working for a day",
        required=False,
        help_text="This gives you time to change the sender. Leave it off if the secret has leaked.",
    )
    secret = _secret_field()


@site.page("admin/webhooks/add/", "webhook_add", Role.ADMIN)
def add(request: MemberRequest) -> HttpResponse:
    form = WebhookForm(request)
    shown = form.submit(lambda data: _show_once(request, webhooks.create_webhook(request.member, **data)))
    return shown or render(request, "console/form.html", {"title": "Add a webhook", "form": form, "up": "webhooks"})


@site.page(f"{ROUTE}rotate/", "webhook_rotate", Role.ADMIN)
def rotate(request: MemberRequest, webhook_id: UUID) -> HttpResponse:
    def save(data: dict[str, Any]) -> HttpResponse:
        return _show_once(request, webhooks.rotate_webhook(request.member, webhook_id, **data))

    webhook = find(Webhook.objects, webhook_id)
    form = RotationForm(request)
    if webhook.kind == Webhook.Kind.FORM:
        del form.fields["secret"]
    context = {"title": f"Rotate the secret of “{webhook}”", "form": form, "up": "webhooks", "submit": "Rotate"}
    return form.submit(save) or render(request, "console/form.html", context)


def _show_once(request: MemberRequest, credentials: webhooks.Credentials) -> HttpResponse:
    """Not a redirect, which would have to keep the secret in a cookie or a session."""
    context = {"title": credentials.webhook, "up": "webhooks", "credentials": credentials}
    return render(request, "console/webhook_secret.html", context)


@site.page(ROUTE, "webhook", Role.ADMIN)
def detail(request: MemberRequest, webhook_id: UUID) -> HttpResponse:
    webhook = find(Webhook.objects, webhook_id)
    overlap_ends = webhook.previous_secret_expires_at
    context = {
        "title": webhook,
        "up": "webhooks",
        "webhook": webhook,
        "url": webhooks.public_url(webhook),
        "overlap_ends": overlap_ends if overlap_ends and overlap_ends > timezone.now() else None,
        "sample": sample_of(webhooks.last_delivery(webhook)),
        "triggers": Trigger.objects.filter(event_type=webhook.event_type).only("name").order_by("name"),
    }
    return render(request, "console/webhook.html", context)


@site.command(f"{ROUTE}enable/", "webhook_enable", Role.ADMIN)
def enable(request: MemberRequest, webhook_id: UUID) -> str:
    webhooks.switch_webhook(request.member, webhook_id, enabled=True)
    return "Enabled."


@site.command(f"{ROUTE}disable/", "webhook_disable", Role.ADMIN)
def disable(request: MemberRequest, webhook_id: UUID) -> str:
    webhooks.switch_webhook(request.member, webhook_id, enabled=False)
    return "Disabled. Deliveries are turned away."


@site.command(f"{ROUTE}delete/", "webhook_delete", Role.ADMIN)
def delete(request: MemberRequest, webhook_id: UUID) -> HttpResponse:
    webhooks.delete_webhook(request.member, webhook_id)
    return done(request, "The webhook is deleted.", "webhooks")
