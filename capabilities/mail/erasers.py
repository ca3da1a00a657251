from django.db.models import Q
from django.db.models.functions import Lower
from django.db.models.lookups import In

from agentic.connections.models import Connection
from agentic.erasure.registry import eraser
from agentic.erasure.rows import mentioning, strike_rows
from agentic.erasure.subjects import ERASED, Subject
from capabilities.mail.addresses import digest
from capabilities.mail.mailboxes import MAILBOX
from capabilities.mail.models import Kind, Message, OutboxMessage, Suppression


@eraser("Emails")
def erase_messages(subject: Subject) -> int:
    """The rows stay, so that a thread is still known to have had its reply and an unsubscribe link still works."""
    addresses = list(subject.addresses)
    theirs = Message.objects.filter(Q(In(Lower("sender"), addresses)) | Q(recipients__overlap=addresses))
    threads = Message.objects.filter(thread_id__in=list(theirs.values_list("thread_id", flat=True)))
    rows = list(theirs | threads.filter(kind=Kind.BOUNCE).exclude(body=ERASED))
    for row in rows:
        row.sender, row.subject, row.body = subject.scrub(row.sender), ERASED, ERASED
        row.recipients = [address for address in row.recipients if not subject.is_in(address)]
    Message.objects.bulk_update(rows, ["sender", "recipients", "subject", "body"], batch_size=500)
    return len(rows) + strike_rows(subject, Message.objects.all(), "subject", "body")


@eraser("Outbox")
def erase_outbox(subject: Subject) -> int:
    ids = [row.pk for row in mentioning(subject, OutboxMessage.objects.all(), "to", "subject", "body")]
    return OutboxMessage.objects.filter(pk__in=ids).delete()[0]


@eraser("Suppression list")
def erase_suppressions(subject: Subject) -> int:
    """The digest stays, and goes on stopping mail to them."""
    listed = Suppression.objects.filter(digest__in=list(map(digest, subject.addresses)), address__isnull=False)
    return listed.update(address=None, note="") + strike_rows(subject, Suppression.objects.all(), "note")


@eraser("Revoked mailboxes")
def erase_mailboxes(subject: Subject) -> int:
    """One that is connected stays, as its owner's login does."""
    revoked = Connection.objects.filter(kind=MAILBOX, display_name__in=subject.addresses, revoked_at__isnull=False)
    return revoked.update(display_name=ERASED, details={}, fault="")
