"""What keeps a campaign from drafting and sending for now. Its enrollments keep their place."""

from capabilities.outreach.models import Campaign, Status, Stop

OWNER_GONE = "Its owner can no longer start runs in this organization, and its mail leaves from their mailbox."
NEEDS_AN_OWNER = f"The campaign cannot go on. {OWNER_GONE} An admin can take it over."


def why_held(campaign: Campaign) -> str | None:
    if Stop.objects.exists():
        return "An admin has stopped all campaigns."
    if campaign.status != Status.ACTIVE:
        return f"The campaign is {'not started yet' if campaign.status == Status.DRAFT else campaign.status}."
    return None
