from agentic.tools import ToolInvocation, tool
from capabilities.mail.outgoing import sending
from capabilities.mail.shapes import Email, Sent


@tool(
    "email.send",
    title="Send an email",
    effect="send",
    repeatable=False,
    claims_late=True,
    timeout_seconds=150,
    summary=lambda email: f"Email {', '.join(email.to)}: {email.subject}",
    preview=lambda email: email.body,
    complete=sending.complete,
    look_up=sending.look_up,
    if_needless=sending.if_needless,
    if_happened=sending.confirm,
)
def send_email(call: ToolInvocation, email: Email) -> Sent:
    """Send one plain-text email to the given addresses. If the result says `skipped`, nothing was sent."""
    return sending.send(call, email)
