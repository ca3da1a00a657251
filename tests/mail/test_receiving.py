"""Mail as real programs write it."""

import base64
import re
from datetime import timedelta

import pytest
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st
from imapclient import IMAPClient

from agencycore.scripted import Reply
from agentic.accounts.editing import write_token
from agentic.approvals.decisions import decide
from agentic.connections import connecting
from agentic.definitions.authoring import publish
from agentic.definitions.models import Definition
from agentic.definitions.templates import fork, templates
from agentic.triggers.webhooks import create_webhook
from capabilities.mail.content import bounces, intent
from capabilities.mail.content.parsing import Mail
from capabilities.mail.content.quotes import new_text
from capabilities.mail.models import Message
from capabilities.mail.suppression import suppression_of
from tests.engines.test_workflows import deliver
from tests.mail.conftest import heard, result
from tests.support import factories as make
from tests.support import letters
from tests.support.driving import drive, pending, run_jobs

ADA = "ada@acme.example"
HTML, PLAIN = "Content-Type: text/html; charset=utf-8\n\n", "Content-Type: text/plain; charset=utf-8\n\n"

WRITTEN = {
    "gmail": (
        PLAIN + "Yes, Tuesday.\n\nOn Mon, Jan 4, 2027 at 9:00 AM Sam Sender <\nsam@us.example> wrote:\n\n> Hi.\n>\n",
        "Yes, Tuesday.",
    ),
    "gmail in HTML": (
        HTML + '<div dir="ltr">Yes &amp; no.</div><br><div class="gmail_quote"><div class="gmail_attr">On Mon, Jan 4, '
        '2027, Sam &lt;<a href="mailto:s@us.example">s@us.example</a>&gt; wrote:<br></div><blockquote>Hi.<br>Sam'
        "</blockquote></div>",
        "Yes & no.",
    ),
    "outlook": (
        PLAIN + "Send a quote.\n\n________________________________\nFrom: Sam <sam@us.example>\n"
        "Sent: 04 January 2027 09:00\nTo: Ada\nSubject: Hello\n\nHi. Unsubscribe me is what you say to stop.",
        "Send a quote.",
    ),
    "outlook in HTML": (
        HTML + "<html><head><style>p{margin:0}</style></head><body><p>Gern.<o:p></o:p></p><p>&nbsp;</p><hr><div><b>Von:"
        "</b> Sam<br><b>Gesendet:</b> Montag<br><b>An:</b> Ada<br><b>Betreff:</b> Hello</div><p>Hi.</p></body></html>",
        "Gern.",
    ),
    "below and between": (
        PLAIN + "Le 04/01/2027 à 09:00, Sam a écrit :\n> Price?\nToo high.\n> Date?\nMay.",
        "Too high.\n\nMay.",
    ),
    "windows as latin-1": (
        "Content-Type: text/plain; charset=iso-8859-1\nContent-Transfer-Encoding: quoted-printable\n\n"
        "Gr=FC=DFe, 50 =80 =93netto=94",
        "Grüße, 50 € “netto”",
    ),
    **{
        label: (
            f"Content-Type: text/plain; charset={label}\nContent-Transfer-Encoding: base64\n\n"
            + base64.b64encode(text.encode(codec)).decode(),
            text,
        )
        for label, codec, text in [
            ("ISO-2022-JP", "iso2022_jp", "よろしくお願いします"),
            ("gb2312", "gbk", "谢谢,朱镕"),
            ("koi8-r", "koi8_r", "Спасибо"),
            ("ks_c_5601-1987", "cp949", "감사합니다"),
            ("x-unknown", "utf-8", "Tack så mycket"),
        ]
    },
    "no headers": ("\nJust text, née bytes.\0", "Just text, née bytes.\ufffd"),
    "empty plain part and an attachment": (
        'Content-Type: multipart/mixed; boundary=m\n\n--m\nContent-Type: multipart/alternative; boundary="a"\n\n--a\n'
        f"{PLAIN}\n--a\n{HTML}<p>See attached.</p>\n--a--\n--m\nContent-Disposition: attachment\n{PLAIN}Secret\n--m--",
        "See attached.",
    ),
    "a line that ends in a colon": (PLAIN + "Our 2 terms are:\n> net 30", "Our 2 terms are:"),
}


@pytest.mark.parametrize("program", WRITTEN)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_the_new_text_is_found(program, line_end):
    content, expected = WRITTEN[program]
    assert new_text(Mail(content.replace("\n", line_end).encode()).text) == expected


PIECES = [
    *(b"From: ", b"Subject: ", b"Date: ", b"Content-Type: multipart/report; boundary", b"Content-Type: text/html;"),
    *(b"*=", b"*0*=", b"*1=", b"=", b"idna''", b"charset", b"=?utf-8?b?", b"=?utf-7?q?+2AA-?=", b"?=", b"\n", b"\n\n"),
    *(
        b"Content-Type: message/delivery-status",
        b"Action: failed",
        b"--",
        b"(",
        b"<",
        b"@",
        b"\xff",
        b"\0",
        b";",
        b"9" * 30,
    ),
]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map(b"".join))
def test_no_mail_is_too_broken_to_read(content):
    mail = Mail(content)
    assert "\0" not in (mail.subject + mail.sender + mail.text).encode().decode()
    assert isinstance(
        [mail.date, bounces.failures(mail), bounces.is_report(mail), intent.is_absence_notice(mail)], list
    )


@pytest.mark.parametrize(
    ("text", "stops"),
    [
        ("UNSUBSCRIBE", True),
        ("Stop.\n\nSent from my phone", True),
        ("Hi Sam,\n\nNot for us. Please remove me from\nyour mailing list.", True),
        ("Don\u2019t contact me again", True),
        ("Not interested, please remove me.", True),
        ("Hi Sam,\n\nUnsubscribe\n\nAda", True),
        ("No thanks. Please stop.", True),
        ("No more emails please", True),
        ("Remove me from the invitation, Bo will come.", False),
        ("Sounds good.\n\nAcme News\nUnsubscribe", False),
        ("Stop by our booth on Tuesday!", False),
        ("Please don't unsubscribe me, I like these.", False),
        ("Don't email me before May, as I am travelling.", False),
        ("Sounds good.\n--\nAcme News. To unsubscribe, click here.", False),
    ],
)
def test_a_request_to_stop(text, stops):
    assert intent.asks_to_stop(text) == stops


def test_each_kind_of_answer_has_its_event(admin, post, send):
    mailbox = post.connect(admin)
    threads = [result(send(f"{name}@acme.example"))["thread_id"] for name in "abcde"]
    a, b, c, d, e = post.server.messages
    for content in [
        letters.reply(a, "Yes.\n\n> Hi.", From="=?iso-8859-1?q?M=FCller=2C_A?= <A@Acme.example>"),
        letters.letter(b["To"], b["From"], "Automatic reply: Hello", "Away.", Message_ID=None, Date=None),
        letters.bounce(c),
        letters.reply(d, "unsubscribe", From="alias@acme.example"),
        letters.letter(e["To"], e["From"], "AW: [EXT] RE: hello", "No headers.", Message_ID=None, Date=None),
        letters.letter("doctor@clinic.example", a["From"], "Re: Hello", "Your results.", In_Reply_To="<x@y.example>"),
        letters.letter(a["From"], a["To"], "Re: Hello", "The owner's own answer.", In_Reply_To=a["Message-ID"]),
        letters.letter(b["To"], b["From"], "Dinner", "Something private."),
    ]:
        post.deliver(mailbox, content)

    events = heard(mailbox)
    kinds = ["received", "auto_replied", "bounced", "opted_out", "received"]
    assert [(kind, data["thread_id"]) for kind, data in events] == [
        (f"email.{kind}", thread) for kind, thread in zip(kinds, threads, strict=True)
    ]
    assert (events[0][1]["from"], events[0][1]["body"], events[2][1]["status"]) == ("a@acme.example", "Yes.", "5.1.1")
    reasons = [getattr(suppression_of(f"{name}@acme.example"), "reason", None) for name in "abcde"]
    assert reasons == [None, None, "bounced", "opted_out", None]
    assert not re.search("results|private|Dinner|own answer|doctor", str(list(Message.objects.values())))
    assert heard(mailbox) == events


def test_a_bounce_in_a_servers_own_words(admin, nylas_post, send):
    mailbox = nylas_post.connect(admin)
    send(ADA, "bob@acme.example")
    text = f"Sorry.\n\n<{ADA}>:\nNo mailbox here. (#5.1.1)\n\n--- Below is a copy.\n\nTo: bob@acme.example"
    nylas_post.deliver(mailbox, letters.letter("MAILER-DAEMON", admin.user.email, "failure notice", text))
    [(kind, data)] = heard(mailbox)
    assert (kind, data["recipients"], suppression_of("bob@acme.example")) == ("email.bounced", [ADA], None)


def test_a_reply_to_an_id_that_the_provider_chose(admin, nylas_post, send):
    mailbox = nylas_post.connect(admin)
    nylas_post.server.rewrites_ids, nylas_post.server.page_size = True, 1
    thread = result(send())["thread_id"]
    [sent] = nylas_post.server.messages
    nylas_post.deliver(mailbox, letters.reply(sent, From="boss@acme.example", Subject="Pricing"))
    assert [data["thread_id"] for _, data in heard(mailbox)] == [thread] != [sent["Message-ID"]]


@pytest.mark.parametrize(
    ("provider", "folder"), [("google", "SPAM"), ("google", "TRASH"), ("microsoft", "Junk"), ("imap", "INBOX")]
)
def test_a_reply_is_found_behind_each_of_nylas_providers(admin, nylas_post, send, provider, folder):
    mailbox, nylas_post.server.provider = nylas_post.connect(admin), provider
    send()
    nylas_post.deliver(mailbox, letters.reply(nylas_post.server.messages[0], "Yes."), folder)
    assert [data["body"] for _, data in heard(mailbox)] == ["Yes."]


def test_a_folder_that_is_unavailable_holds_the_nudge(admin, imap_post, send, nudge, monkeypatch):
    def status(client, folder, what):
        if folder == "Archive":
            raise client.Error("status failed: [UNAVAILABLE] Try again later.")
        return real(client, folder, what)

    mailbox, real = imap_post.connect(admin), IMAPClient.folder_status
    first = send()
    imap_post.deliver(mailbox, letters.reply(imap_post.server.messages[0]), "Archive")
    monkeypatch.setattr(IMAPClient, "folder_status", status)
    assert (nudge(first).waiting_on, len(imap_post.server.messages)) == ("delay", 1)


def test_new_uids_lose_no_reply_and_repeat_none(admin, imap_post, send, clock):
    mailbox = imap_post.connect(admin)
    send()
    old, new = (letters.reply(imap_post.server.messages[0], text) for text in ("Old", "New"))
    with imap_post.client(mailbox) as client:
        client.create_folder("Leads")
        for content in [letters.letter("x@y.example", ADA, "Spam", "Spam")] * 2 + [old]:
            client.append("Leads", content)
        run_jobs()
        client.delete_folder("Leads")
        client.create_folder("Leads")
        client.append("Leads", new), client.append("Leads", old)
        clock.shift(61)
        run_jobs()
        client.select_folder("Leads")
        assert len(client.search("UNSEEN")) == 2
    assert list(Message.objects.filter(kind="reply").order_by("id").values_list("body", flat=True)) == ["Old", "New"]


@pytest.mark.parametrize("days", [5, 200])
def test_a_reply_that_came_between_two_connections_is_found(admin, post, send, nudge, clock, days):
    mailbox = post.connect(admin)
    first = send()
    post.deliver(mailbox, letters.reply(post.server.messages[0]))
    connecting.revoke(admin, mailbox.id)
    clock.shift(timedelta(days=days))
    post.connect(admin)
    assert result(nudge(first))["skipped"]


def test_mail_from_before_we_wrote_is_no_reply(admin, imap_post, send, nudge):
    mailbox, then = imap_post.connect(admin), timezone.now() - timedelta(days=3)
    first = send()
    with imap_post.client(mailbox) as client:  # As when its owner files an old email.
        client.append("Archive", letters.letter(ADA, admin.user.email, "Hello", "Old.", Date=None), msg_time=then)
    assert not result(nudge(first))["skipped"]


def forward(admin, sent, body):
    hook = create_webhook(admin, "Replies", "signed", "email.received")
    deliver(hook, {"thread_id": sent["Message-ID"], "body": body})


def test_an_opt_out_that_comes_by_webhook_is_kept(admin, smtp, send):
    send()
    forward(admin, smtp.messages[0], "Please unsubscribe me.\r\n\r\n> Hi.")
    assert (suppression_of(ADA).reason, result(send())["skipped"]) == ("opted_out", True)


@pytest.mark.parametrize("by_webhook", [False, True])
def test_the_sequence_template_answers_a_very_long_reply(admin, imap_post, model, by_webhook):
    mailbox = imap_post.connect(admin)
    model.script = lambda prompt: Reply('{"subject": "Hello", "body": "Hi."}')
    draft = fork(admin, templates().get(name="Email sequence").id)
    drafter = Definition.objects.get(name="Email drafter", organization=admin.organization)
    publish(admin, drafter.id, write_token(drafter))
    run = make.start(admin, publish(admin, draft.id, write_token(draft)), {"company": "Acme", "email": ADA})
    decide(admin, pending(drive(run))[0].id, approve=True)
    assert drive(run).waiting_on == "event"

    [sent], long = imap_post.server.messages, '"é"\n' * 50_000
    if by_webhook:
        forward(admin, sent, long)
    else:
        imap_post.deliver(mailbox, letters.reply(sent, long))
    assert heard(mailbox)[0][1]["truncated"]
    decide(admin, pending(drive(run))[0].id, approve=True)
    assert (result(drive(run)), len(imap_post.server.messages)) == ({"silent": False}, 2)
