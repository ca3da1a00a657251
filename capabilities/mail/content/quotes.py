"""What is new in a reply: its text without the history that mail programs add."""

import re

_WROTE = "wrote|schrieb|a écrit|escribió|ha scritto|escreveu|schreef|skrev|kirjoitti|napisał|писал|写道|寫道"
_FROM = "From|Von|De|Da|Van|Från|Fra|Od|От|发件人|寄件者|差出人|보낸 사람"
# "On Monday, Ada <ada@example.com> wrote:", which is often wrapped once.
_ATTRIBUTION = re.compile(rf"(?=.*[\d@])(?=.*(?:{_WROTE}|<\s?\S+@\S+>)).*[:：]$", re.IGNORECASE)  # noqa: RUF001
_OPENER = re.compile(r"(On|Am|Le|El|Il|Em|Op|Den) .*\d")
# Outlook marks no lines, and puts the old message under a block of headers.
_OLD_HEADERS = re.compile(
    rf"^(?:-{{2,}} ?(?:Original Message|Ursprüngliche Nachricht|Message d'origine|Mensaje original) ?-{{2,}}"
    rf"|(?:_{{10,}}\n+)?\*?(?:{_FROM}) ?[:：].+\n(?:[^\n:：]{{2,20}}[:：].*\n){{2}})",  # noqa: RUF001
    re.IGNORECASE | re.MULTILINE,
)
LONGEST_ATTRIBUTION = 300
# Even with every character escaped, it leaves half of a run's input for the rest.
BODY_BYTES = 8000


def new_text(text: str) -> str:
    """Answers below a quotation, or between its lines, are kept."""
    lines = [line.rstrip() for line in _OLD_HEADERS.split(text + "\n", maxsplit=1)[0].split("\n")]
    kept: list[str] = []
    for line in lines:
        if not line.lstrip().startswith(">"):
            kept.append(line)
        else:
            _drop_attribution(kept)
    _drop_attribution(kept)
    return re.sub(r"\n{3,}", "\n\n", "\n".join(kept)).strip()


def excerpt(text: str) -> str:
    return text.encode()[:BODY_BYTES].decode(errors="ignore")


def _drop_attribution(kept: list[str]) -> None:
    while kept and not kept[-1]:
        kept.pop()
    is_wrapped = len(kept) > 1 and _OPENER.match(kept[-2]) and not _OPENER.match(kept[-1])
    count = 2 if is_wrapped else 1
    if len(last := " ".join(kept[-count:])) <= LONGEST_ATTRIBUTION and _ATTRIBUTION.match(last):
        del kept[-count:]
    kept.append("")
