from datetime import datetime
from decimal import Decimal
from itertools import groupby
from typing import Any

from django import template
from django.conf import settings
from django.forms import BoundField
from django.urls import reverse
from django.utils.html import format_html

from agentic.console.display.values import pretty
from agentic.console.middleware import MemberRequest
from agentic.console.navigation import Section
from agentic.console.site import site
from agentic.contracts.redaction import redact

register = template.Library()
register.filter("redacted", redact)
register.filter("pretty", pretty)


@register.filter
def dollars(cents: Decimal | int) -> str:
    """To the cent, but with enough digits that a small cost never reads as nothing."""
    amount = Decimal(cents) / 100
    places = max(2, 2 - amount.adjusted()) if amount else 2
    whole, _, fraction = f"{amount:,.{places}f}".partition(".")
    return f"${whole}.{fraction.rstrip('0').ljust(2, '0')}"


@register.filter
def moment(when: datetime) -> str:
    return format_html('<time datetime="{}">{}</time>', when.isoformat(), f"{when.day} {when:%b %Y, %H:%M} UTC")


@register.filter
def badge(state: str) -> str:
    """The stylesheet gives each state its colour."""
    return format_html('<span class="badge" data-state="{}">{}</span>', state, state.replace("_", " "))


@register.filter
def notes(field: BoundField) -> list[tuple[str, str]]:
    return getattr(field.form, "notes", {}).get(field.name, [])


@register.simple_tag
def model_is_scripted() -> bool:
    return bool(settings.MODEL == settings.SCRIPTED_MODEL)


@register.simple_tag
def may_open(request: MemberRequest, name: str) -> bool:
    return any(route.name == name for route in site.routes_for(request.member))


@register.inclusion_tag("console/parts/navigation.html")
def navigation(request: MemberRequest) -> dict[str, Any]:
    entries = [(route.menu, reverse(f"admin:{route.name}")) for route in site.routes_for(request.member) if route.menu]
    entries.sort(key=lambda entry: (list(Section).index(entry[0].section), entry[0].position, entry[0].title))
    current = max((url for _, url in entries if request.path.startswith(url)), key=len, default=None)
    groups = [(section, list(group)) for section, group in groupby(entries, lambda entry: entry[0].section)]
    sections = [(section, group, any(url == current for _, url in group)) for section, group in groups]
    return {"sections": sections, "current": current}
