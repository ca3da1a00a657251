"""The manual's pages, and their code blocks and commands."""

import re
import shlex
from contextlib import suppress

from tests.support.processes import ROOT

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]


def blocks(page, language=r"\w+", heading=None):
    text = (DOCS / page).read_text()
    if heading:
        [text] = [section for section in re.split(r"(?m)^## ", text) if section.startswith(heading)]
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", text)


def files(page):
    """The name and text of each block that opens with a file's name."""
    named = ((re.match(r"\{?# (\S+\.\w+)( #\})?\n", block), block) for block in blocks(page))
    return [(name[1], block) for name, block in named if name]


def commands(page, heading=None):
    """The words of each shell command, without the variables that are set in front of it."""
    for block in blocks(page, "sh", heading):
        begun = ""
        for line in block.replace("\\\n", "").splitlines(keepends=True):
            begun += line
            with suppress(ValueError):  # A quotation goes on in the next line.
                words, begun = shlex.split(begun, comments=True), ""
                while words and re.match(r"[A-Z_]+=", words[0]):
                    del words[0]
                if words:
                    yield words
