"""Forms collect what was typed. The domain judges it, and its refusals come back beside the fields."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any
from uuid import UUID, uuid4

import orjson
from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.utils.http import url_has_allowed_host_and_scheme

from agentic.accounts.editing import write_token
from agentic.contracts.keys import fingerprint
from agentic.contracts.refusals import Issue, Reason, Refusal, dotted
from agentic.contracts.values import clean
from agentic.contracts.yaml_text import Parsed, YamlFault
from agentic.tools.registry import TOOLS


class TextField(forms.CharField):
    def __init__(self, rows: int = 4, **options: Any) -> None:
        super().__init__(**{"widget": forms.Textarea({"rows": rows}), "required": False, **options})

    def to_python(self, value: Any) -> Any:
        return (super().to_python(value) or "").replace("\r\n", "\n")  # Browsers send line ends as CRLF.


def read_json(text: str) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise forms.ValidationError(f"This is not JSON: see line {error.lineno}, column {error.colno}.") from None


def read_yaml(text: str) -> Any:
    try:
        return Parsed(text).value
    except YamlFault as fault:
        raise forms.ValidationError(str(fault)) from None


class JsonField(TextField):
    """A JSON object, or None when empty. Its initial value is text, such as `pretty` makes."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.widget.attrs.update({"class": "code", "spellcheck": "false"})

    def to_python(self, value: Any) -> Any:
        if not (text := super().to_python(value)):
            return None
        if not isinstance(parsed := read_json(text), dict):
            raise forms.ValidationError("Write a JSON object, in curly brackets.")
        return parsed

    def has_changed(self, initial: Any, data: Any) -> bool:
        return TextField.to_python(self, data) != (initial or "")


class Form(forms.Form):
    # The fields whose names are not the first part of the domain's path for the same value.
    paths: dict[str, str] = {}

    def __init__(self, request: HttpRequest, initial: dict[str, Any] | None = None) -> None:
        super().__init__(request.POST.copy() if request.method == "POST" else None, initial=initial, label_suffix="")
        self.is_redraw = "redraw" in request.POST
        self.notes: dict[str | None, list[tuple[str, str]]] = defaultdict(list)

    def offer(self, name: str, labels: dict[Any, Any]) -> None:
        field = self.fields[name]
        assert isinstance(field, forms.ChoiceField)
        field.choices = list(labels.items())

    def offer_tools(self, field: str, names: Iterable[str]) -> None:
        label = "console/parts/tool.html"
        self.offer(field, {n: render_to_string(label, {"name": n, "tool": TOOLS.get(n)}) for n in sorted(names)})

    def submit(self, save: Callable[[dict[str, Any]], HttpResponse]) -> HttpResponse | None:
        """What `save` answers. None means that the form is to be shown: unsent, invalid or refused."""
        if self.is_redraw or not self.is_valid():
            return None
        try:
            return save(self.cleaned_data)
        except Refusal as refusal:
            if refusal.reason in (Reason.NOT_FOUND, Reason.FORBIDDEN) and not refusal.issues:
                raise
            self.refuse(refusal)
            return None

    def refuse(self, refusal: Refusal) -> None:
        path = "name" if refusal.reason == Reason.DUPLICATE_NAME else ""
        for issue in refusal.issues or [Issue(refusal.reason, path, refusal.message)]:
            self.add_error(*self.place(issue))

    def annotate(self, issues: Iterable[Issue], level: str) -> None:
        """Show issues with what is stored, which do not stop the form from being sent."""
        for field, text in map(self.place, issues):
            self.notes[field].append((level, text))

    def general_notes(self) -> list[tuple[str, str]]:
        return self.notes[None]

    def place(self, issue: Issue) -> tuple[str | None, str]:
        first, _, rest = issue.path.partition(".")
        if issue.path in self.paths:
            return self.paths[issue.path], issue.message
        if first in self.fields:
            return first, str(issue) if rest and isinstance(self.fields[first], JsonField) else issue.message
        return None, str(issue)


class KeyedForm(Form):
    """Starts something that must not happen twice. Its `key` is made anew each time that the page is opened."""

    key = forms.CharField(widget=forms.HiddenInput, initial=uuid4)

    def key_for(self, sent: Any) -> str:
        return idempotency_key(self.cleaned_data["key"], sent)


def idempotency_key(form_key: str, sent: Any) -> str:
    """The same form sent twice does its work once. Sent with other values, as after Back, it does it again."""
    return fingerprint(clean([form_key, sent]))


class GuardedForm(Form):
    """Edits a row that has a write token, or makes one if `row` is None."""

    expected_updated_at = forms.CharField(widget=forms.HiddenInput, required=False)

    def __init__(self, request: HttpRequest, row: Any, initial: dict[str, Any]) -> None:
        super().__init__(request, {**initial, "expected_updated_at": write_token(row) if row else ""})
        self.row = row
        self.stale = False

    def refuse(self, refusal: Refusal) -> None:
        if refusal.reason != Reason.STALE:
            return super().refuse(refusal)
        # The page now says what happened, so saving once more is a decision to overwrite.
        self.stale = True
        self.data["expected_updated_at"] = self.initial["expected_updated_at"]  # type: ignore[index]
        return None


def on_its_field(issue: Issue) -> Issue:
    """A schema blames the object for a missing value. A form shows that at the value's own field."""
    if lacking := re.fullmatch(r'"(.+)" is a required property', issue.message):
        return Issue(issue.code, dotted(issue.path, lacking[1]), "Give this a value.")
    return issue


def posted_id(request: HttpRequest, name: str) -> UUID:
    """The row that a button in a list names."""
    try:
        return UUID(request.POST.get(name, ""))
    except ValueError:
        raise Http404 from None


def own_path(address: str) -> str | None:
    """Where a request asks to be led back to, if that is a page of this site."""
    return address if address.startswith("/") and url_has_allowed_host_and_scheme(address, allowed_hosts=None) else None


def done(request: HttpRequest, message: str, page: str, *arguments: Any) -> HttpResponse:
    """Say that it worked, on the page of that name."""
    messages.success(request, message)
    return redirect(f"admin:{page}", *arguments)
