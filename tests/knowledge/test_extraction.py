from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from agentic.knowledge.extraction import isolated
from agentic.knowledge.extraction.formats import extract, kind_of
from agentic.knowledge.extraction.sections import PASSAGE_LENGTH, Unreadable
from tests.support.documents import PICTURE, pdf


def read(kind, content):
    sections = extract(kind, content.encode() if isinstance(content, str) else content).sections
    return [(section.place or section.heading, section.text) for section in sections]


def word():
    document = docx.Document()
    document.add_paragraph("Before any heading.")
    document.add_heading("Leave", 1)
    document.add_heading("Sickness", 2)
    document.add_paragraph("Call by ")._p.extend(
        parse_xml(f"<w:{mark} {nsdecls('w')}><w:r><w:{tag}>{text}</w:{tag}></w:r></w:{mark}>")
        for mark, tag, text in [("del", "delText", "ten"), ("ins", "t", "nine")]
    )
    document.add_heading("Pay", 1)
    for cell, text in zip(document.add_table(2, 2)._cells, ["Grade", "Pay", "A", "30\n000"], strict=True):
        cell.text = text
    document.save(file := BytesIO())
    return file.getvalue()


def zipped(megabytes):
    with ZipFile(file := BytesIO(), "w", ZIP_DEFLATED, compresslevel=1) as archive, archive.open("a", "w") as part:
        for _ in range(megabytes):
            part.write(bytes(2**20))
    return file.getvalue()


def test_a_pdf_is_cited_by_page_and_says_which_pages_are_pictures():
    content = pdf("One", PICTURE, b"", "Four", password="")  # Locked against changes only.
    assert read("PDF", content) == [("page 1", "One"), ("page 4", "Four")]
    assert extract("PDF", content).warning == "These pages are pictures, and were left out: 2."


def test_word_is_cited_by_heading_with_its_tables_and_tracked_changes():
    assert read("Word", word()) == [
        ("", "Before any heading."),
        ("Leave > Sickness", "Call by nine"),
        ("Pay", "Grade | Pay\n\nA | 30 000"),
    ]


@pytest.mark.parametrize(
    "saved",
    [str.encode, lambda text: text.replace("\n", " \r\n").encode("utf-8-sig"), lambda text: text.encode("utf-16")],
)
def test_markdown_is_cited_by_heading(saved):
    text = "---\nowner: Zoë\n---\n# Setup\n```\n# no heading\n```\n## Alone\nUse\n===\nRun it.\n"
    assert read("Markdown", saved(text)) == [
        ("", "owner: Zoë"),
        ("Setup", "```\n# no heading\n```"),
        ("Setup > Alone", "Alone"),
        ("Use", "Run it."),
    ]


def test_html_is_cited_by_heading():
    assert read("HTML", "<nav>Home</nav><h1>Help</h1><h2>Returns</h2><p>Within 30 days.") == [
        ("Help > Returns", "Within 30 days.")
    ]


def test_csv_is_cited_by_rows_and_no_row_is_cut_or_lost():
    rows = "".join(f"Valve {n};{n},50;\r\n" for n in range(40))
    content = f"Item;Price in €;Note\r\n{rows}Pump;9;new;stray\r\nTotal;809;\r\n".encode("cp1252")

    (first_place, first), (last_place, last) = read("CSV", content)

    assert (first_place, last_place) == ("rows 2 to 25", "rows 26 to 43")
    assert first.startswith("Item: Valve 0; Price in €: 0,50\nItem: Valve 1;")
    assert last.endswith("Price in €: 39,50\nPump, 9, new, stray\nItem: Total; Price in €: 809")
    assert all(words in extract("CSV", content).warning for words in ("Western European", "row 42"))


def test_text_is_kept_as_people_type_it():
    assert read("text", "Cafe\u0301\xa0rules") == [("", "Caf\xe9 rules")]


def test_long_text_is_cut_between_sentences_and_loses_none():
    sentences = [f"Sentence number {n} says a little." for n in range(200)]
    passages = [text for _, text in read("text", " ".join(sentences))]

    assert all(len(text) <= PASSAGE_LENGTH and text.startswith("Sentence") and text.endswith(".") for text in passages)
    assert all(any(sentence in text for text in passages) for sentence in sentences)


@pytest.mark.parametrize(
    ("kind", "make", "says"),
    [
        ("PDF", lambda: pdf(PICTURE, PICTURE), "text recognition"),
        ("PDF", lambda: pdf("Secret", password="open sesame"), "protected by a password"),
        ("PDF", lambda: pdf("Cut short")[:300], "damaged, or is not a PDF"),
        ("PDF", lambda: pdf(b""), "holds no text"),
        ("PDF", lambda: pdf(b" " * 80_000_000), "unpacks to more"),
        ("PDF", lambda: pdf(*[b""] * 2001), "2,001 pages"),
        ("Word", lambda: b"\xd0\xcf\x11\xe0" + bytes(500), "password, or in Word's old format"),
        ("Word", lambda: word()[:5000], "damaged, or is not a Word"),
        ("Word", lambda: zipped(1), "damaged, or is not a Word"),
        ("Word", lambda: zipped(201), "unpacks to more"),
        ("HTML", lambda: "<div id=app></div><script>draw()</script>", "If a script draws the page"),
        ("HTML", lambda: "<div>" * 5000, "nested too deeply"),
        ("CSV", lambda: 'a,b\n1,"2\n', "Line 2 has a quotation mark"),
        ("Markdown", lambda: " \n\n", "holds no text"),
        ("text", lambda: bytes(range(256)), "not text"),
        ("text", lambda: "word " * 4_000_000, "limit of 20,000 passages"),
    ],
)
def test_what_cannot_be_read_names_the_cause(kind, make, says):
    with pytest.raises(Unreadable, match=says):
        read(kind, make())


@pytest.mark.parametrize(("limit", "value"), [("CPU_SECONDS", 1), ("MEMORY_BYTES", 150 * 2**20)])
def test_a_file_within_every_stated_size_is_stopped_by_time_or_memory(monkeypatch, limit, value):
    monkeypatch.setattr(f"agentic.contracts.confinement.{limit}", value)
    assert isolated.extract_isolated("PDF", pdf("Light")).sections[0].text == "Light"
    with pytest.raises(Unreadable, match="takes longer to read"):
        isolated.extract_isolated("PDF", pdf(b"[" + b"[]" * 20_000_000 + b"] TJ"))


def test_a_servers_type_counts_before_the_name_unless_it_says_little():
    assert kind_of("/terms.pdf", "text/html") == "HTML"
    assert kind_of("/README.MD", "text/plain") == "Markdown"
    assert kind_of("/terms.pdf", "application/octet-stream") == "PDF"
    assert kind_of("/logo", "image/png") is kind_of("Budget.xls") is None
