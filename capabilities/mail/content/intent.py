"""Whether a machine wrote an email, and whether a person asks for no more."""

import re

from capabilities.mail.content.parsing import Mail

_AUTOMATIC_SUBJECT = re.compile(
    r"(auto(matic|mated)?[ -]?(reply|response)|auto|out of (the )?office( auto ?reply| reply)?|automatische antwort"
    r"|abwesenheitsnotiz|réponse automatique|respuesta automática|risposta automatica|resposta automática"
    r"|automatisch antwoord|автоматический ответ|自动回复|自動応答) ?(:|$)",
    re.IGNORECASE,
)
_PREFIXES = re.compile(
    r"^((\[[^]]{1,30}\]|(re|aw|sv|vs|antw|odp|rif|res|r|fwd?|回复|答复)(\[\d+\])? ?:) ?)+", re.IGNORECASE
)
_ONE_WORD = re.compile(r"(please )?(unsubscribe|stop|remove|opt[ -]?out|abmelden|désinscription)\W*(please|thanks)?\W*")
# Each is a request only as a whole clause. A bare "unsubscribe" on a line of its own could be a footer's link.
_CLAUSE = re.compile(
    r"(^|[.!,;] |\n)(please )?(remove (me|us)|no more e-?mails|leave (me|us) alone)( please)? ?([.!,;]|$)"
    r"|(\A(hi|hello|hey|dear)\b[^\n]{0,30}\n+|[.!,;] )(please )?(unsubscribe|stop)( please)? ?([.!]|$)",
    re.MULTILINE,
)
_REQUEST = re.compile(
    r"(?<!n't )(?<!not )\b(unsubscribe (me|us)|please unsubscribe|opt (me|us) out"
    r"|(remove|take) (me|us|my (e-?mail|address|name)( address)?) (from|off) (of )?"
    r"(your|this|the|all) (\w+ )?(list|database|mailing)"
    r"|(stop|quit) (e-?mailing|contacting|messaging|spamming|writing to) (me|us)"
    r"|stop sending (me|us) (these |your )?e-?mails)"
    r"|\b(do not|don't|never) (e-?mail|contact|write to) (me|us)( again| anymore| any more| further|[.!]|$)",
    re.MULTILINE,
)
# A request comes early. Later words are likelier to be a footer of the sender's own.
OPENING_CHARACTERS = 400


def is_absence_notice(mail: Mail) -> bool:
    return bool(
        mail.header("Auto-Submitted").lower().startswith("auto-replied")
        or mail.header("X-Autoreply")
        or mail.header("X-Autorespond")
        or mail.header("Precedence").lower() == "auto_reply"
        or _AUTOMATIC_SUBJECT.match(mail.subject)
        # Exchange calls its notices auto-generated, and names the mailbox whose rule wrote them.
        or (is_generated(mail) and mail.header("X-MS-Exchange-Inbox-Rules-Loop").lower() == mail.sender != "")
    )


def is_receipt(mail: Mail) -> bool:
    return mail.root.get_content_type() == "multipart/report"


def is_generated(mail: Mail) -> bool:
    """Helpdesks say this of what their people write too, so within a thread it proves nothing."""
    return mail.header("Auto-Submitted").lower().startswith("auto")


def is_bulk(mail: Mail) -> bool:
    return bool(mail.header("List-Id") or mail.header("Precedence").lower() in ("bulk", "list"))


def topic(subject: str) -> str:
    """A subject without "Re:" and its like."""
    return _PREFIXES.sub("", subject).casefold()


def asks_to_stop(text: str) -> bool:
    opening = text[:OPENING_CHARACTERS].casefold().replace("\u2019", "'")
    is_one_word = _ONE_WORD.fullmatch(opening.partition("\n")[0].strip())
    return bool(is_one_word or _CLAUSE.search(opening) or _REQUEST.search(" ".join(opening.split())))
