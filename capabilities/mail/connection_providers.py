from functools import partial
from typing import Any

from django import forms
from django.conf import settings
from django.core.validators import RegexValidator

from agentic.connections.models import Connection
from agentic.connections.providers import Account, SecretField, provider
from agentic.contracts.refusals import Reason, Refusal
from capabilities.mail.addresses import normalize
from capabilities.mail.incoming.reading import start_reading
from capabilities.mail.jobs import delete_grant, poll
from capabilities.mail.mailboxes import BUDGET_CLASS, MAILBOX, transport
from capabilities.mail.transports.port import MailboxDown

_ASCII = RegexValidator(r"^[ -~]*\Z", "Mail servers take only unaccented characters here. Use an app password.")
_HOST = RegexValidator(r"^[\w.-]+\Z", "Give only the server's name, such as mail.example.com.")
_ONE_LINE = RegexValidator(r"^[^\r\n]*\Z", "Give one line.")


class AddressField(forms.EmailField):
    def clean(self, value: Any) -> str:
        try:
            return normalize(super().clean(value))
        except ValueError as error:
            raise forms.ValidationError(str(error)) from None


def _verify(name: str, values: dict[str, Any]) -> Account:
    try:
        return transport(name).verify(values)
    except MailboxDown as fault:
        raise Refusal(Reason.INVALID_INPUT, str(fault)) from None


def _watch(mailbox: Connection) -> None:
    start_reading(mailbox)
    poll.enqueue(mailbox.id)


def _mailbox(name: str, title: str, description: str, **options: Any) -> None:
    budgets = {BUDGET_CLASS: {"day": 200, "week": 1000}}
    options |= {"verify": partial(_verify, name), "on_connect": _watch, "budgets": budgets}
    provider(name, title, description, kind=MAILBOX, personal=True, **options)


def _server(protocol: str, purpose: str, port: int, encryption: str) -> dict[str, forms.Field]:
    choices = [("tls", "TLS (ports 993 and 465)"), ("starttls", "STARTTLS (ports 143 and 587)")]
    name = protocol.upper()
    return {
        f"{protocol}_host": forms.CharField(
            label=f"{name} server", max_length=253, validators=[_HOST], help_text=f"For {purpose}."
        ),
        f"{protocol}_port": forms.IntegerField(label=f"{name} port", initial=port, min_value=1, max_value=65535),
        f"{protocol}_encryption": forms.ChoiceField(label=f"{name} encryption", choices=choices, initial=encryption),
    }


def _nylas_sign_in(state: str, return_url: str) -> str:
    from capabilities.mail.transports.nylas import sign_in_url

    return sign_in_url(state, return_url)


def _why_no_nylas() -> str:
    is_set_up = settings.NYLAS_API_KEY and settings.NYLAS_CLIENT_ID
    return "" if is_set_up else "Whoever runs this deployment must first set NYLAS_API_KEY and NYLAS_CLIENT_ID."


_mailbox(
    "imap",
    "Mailbox (SMTP and IMAP)",
    "Send from your own address and hear of replies, with any mail server.",
    fields={
        "address": AddressField(label="Email address"),
        "name": forms.CharField(
            label="Your name", max_length=100, required=False, validators=[_ONE_LINE], help_text="As recipients see it."
        ),
        "username": forms.CharField(
            label="User name",
            max_length=254,
            required=False,
            validators=[_ASCII],
            help_text="If it is not the address.",
        ),
        "password": SecretField(
            max_length=500, strip=False, validators=[_ASCII], help_text="With two-step sign-in, use an app password."
        ),
        **_server("imap", "reading replies", 993, "tls"),
        **_server("smtp", "sending", 587, "starttls"),
    },
)
_mailbox(
    "nylas",
    "Mailbox (Google, Microsoft and others)",
    "Send from your own address and hear of replies. You sign in at your provider, through Nylas.",
    sign_in_url=_nylas_sign_in,
    why_unavailable=_why_no_nylas,
    on_revoke=lambda mailbox: delete_grant.enqueue(mailbox.id),
)
