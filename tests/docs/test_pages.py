"""What can be checked of every page with no server: its links, its commands' options and its definitions."""

import json
import re

import pytest
from ac_cli.main import app
from django.core.management import get_commands, load_command_class
from typer.main import get_command

from agentic.definitions.installing import install_capabilities
from agentic.policy.rules import create_rule
from tests.docs.reading import DOCS, PAGES, ROOT, blocks, commands
from tests.support import factories as make

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def example(page):
    return json.loads(blocks(page, "json")[0])


@pytest.mark.parametrize(
    ("page", "kind"),
    [("definitions.md", "agent"), ("context.md", "agent"), ("memory.md", "agent"), ("workflows.md", "workflow")],
)
def test_an_example_definition_publishes(admin, page, kind):
    assert make.published(admin, kind, **example(page)).state == "active"


def test_the_example_node_calls_a_capability(admin):
    install_capabilities()
    assert make.workflow(admin, example("capabilities.md")).referenced_ids


def test_the_example_rule_is_accepted(admin):
    assert create_rule(admin, **example("policy.md")).enabled


@each_page
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", re.sub(r"(?s)```.*?```", "", path.read_text()), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\(docs/([\w-]+\.md)", (ROOT / "README.md").read_text()))
    assert listed == {page.name for page in DOCS.glob("*.md")}


def test_every_command_is_one_that_its_program_accepts():
    ac, targets = get_command(app), re.findall(r"(?m)^(\w+):", (ROOT / "Makefile").read_text())
    for program, *arguments in (words for page in PAGES for words in commands(page)):
        if program == "ac":
            command = ac
            while hasattr(command, "commands"):
                command = command.commands[arguments.pop(0)]
            command.make_context(command.name, arguments)
        elif program in ("./manage.py", "agencycore"):
            name, *options = arguments
            load_command_class(get_commands()[name], name).create_parser(program, name).parse_args(options)
        elif program == "make":
            assert arguments[0] in targets
