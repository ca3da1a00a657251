"""An organization's own Slack app: its manifest, its credentials, and the signature on what it sends."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from uuid import UUID

from django.conf import settings

from agentic.connections.models import Connection
from agentic.connections.providers import Account
from agentic.contracts.refusals import Reason, Refusal

if TYPE_CHECKING:
    from slack_sdk import WebClient

SLACK = "slack"
SCOPES = ("app_mentions:read", "chat:write", "im:history")
TIMEOUT_SECONDS = 15


def manifest(organization_id: UUID) -> dict[str, Any]:
    address = f"{settings.PUBLIC_URL}/api/v1/agentic/slack/{organization_id}"
    return {
        "display_information": {"name": "AgencyCore", "description": "Ask questions, start work and approve it."},
        "features": {
            "app_home": {"messages_tab_enabled": True, "messages_tab_read_only_enabled": False},
            "bot_user": {"display_name": "AgencyCore", "always_online": True},
        },
        "oauth_config": {"scopes": {"bot": list(SCOPES)}},
        "settings": {
            "event_subscriptions": {"request_url": f"{address}/events", "bot_events": ["app_mention", "message.im"]},
            "interactivity": {"is_enabled": True, "request_url": f"{address}/actions"},
        },
    }


def client(bot_token: str) -> "WebClient":
    from slack_sdk import WebClient

    # Retries are ours, so that they are durable and hold no thread.
    return WebClient(bot_token, settings.SLACK_API_URL, timeout=TIMEOUT_SECONDS, retry_handlers=[])


def header(headers: Mapping[str, str], name: str) -> str:
    return next((value for key, value in headers.items() if key.lower() == name), "")


def code_of(error: Any) -> str:
    status = error.response.status_code
    return f"HTTP {status}" if status >= 500 else str(error.response.get("error"))[:100]


def verify(values: dict[str, Any]) -> Account:
    from slack_sdk.errors import SlackApiError

    if not re.fullmatch(r"xoxb-[!-~]+", values["bot_token"]):
        raise Refusal.at("bot_token", "Give the Bot User OAuth Token, which begins with xoxb-.")
    try:
        found = client(values["bot_token"]).auth_test()
    except SlackApiError as error:
        raise Refusal.at("bot_token", f"Slack refused this token: {code_of(error)}.") from None
    except OSError as error:
        raise Refusal(Reason.UNAVAILABLE, f"Slack could not be reached: {error}") from None
    granted = header(found.headers, "x-oauth-scopes").replace(" ", "").split(",")
    if lacking := [scope for scope in SCOPES if scope not in granted]:
        raise Refusal.at(
            "bot_token",
            f"The app lacks {', '.join(lacking)}. Add that under OAuth & Permissions, and reinstall the app.",
        )
    return Account(found["team"], found["team_id"], {"bot_user_id": found["user_id"]})


def require_signature(connection: Connection | None, headers: Mapping[str, str], body: bytes) -> Connection:
    """The signature covers a timestamp, and one that is over five minutes off is refused."""
    from slack_sdk.signature import SignatureVerifier

    if connection and (secret := connection.secrets().get("signing_secret")):
        with suppress(ValueError, TypeError, OverflowError):  # The SDK trips on headers or bodies that are not Slack's.
            if SignatureVerifier(secret).is_valid_request(body, headers):
                return connection
    raise Refusal(Reason.UNAUTHENTICATED, "This is not signed by the Slack app that is connected here.")
