"""A form made from an object's JSON Schema. It collects a value, and the domain judges it."""

import json
from functools import reduce
from typing import Any
from urllib.parse import quote

from django import forms
from django.http import HttpRequest
from django.utils.text import capfirst

from agentic.console.display.values import pretty
from agentic.console.fields.numbered_rows import NumberedRowsWidget, by_name
from agentic.console.forms import Form, TextField, read_json
from agentic.contracts.refusals import Issue
from agentic.contracts.schemas import Schema, violations

_EMPTY = object()


class _Control(TextField):
    """Edits one value as text. Left empty, it gives `_EMPTY`."""

    hint = ""

    def __init__(self, widget: forms.Widget | None = None) -> None:
        super().__init__(strip=False, widget=widget or forms.Textarea({"rows": 1}))

    def write(self, value: Any) -> str:
        return str(value)

    def read(self, text: str) -> Any:
        return text

    def shows(self, value: Any) -> bool:
        try:
            return pretty(self.read(self.write(value))) == pretty(value)
        except (forms.ValidationError, TypeError):
            return False

    def has_changed(self, initial: Any, data: Any) -> bool:
        return bool(self.to_python(initial) != self.to_python(data))

    def clean(self, value: Any) -> Any:
        return self.read(text) if (text := super().clean(value)) else _EMPTY


class _Formatted(_Control):
    """A browser empties such a control if its value is not of the format."""

    def __init__(self, kind: str) -> None:
        super().__init__(forms.TextInput({"type": kind}))
        self.kind = kind

    def shows(self, value: Any) -> bool:
        return not violations({"type": "string", "format": self.kind}, value, "")


class _Number(_Control):
    def __init__(self, *, whole: bool) -> None:
        super().__init__(forms.NumberInput({"step": 1 if whole else "any"}))

    def read(self, text: str) -> Any:
        number = forms.FloatField().clean(text)
        return int(text) if text.removeprefix("-").isdecimal() and len(text) < 19 else number


class _Choice(_Control):
    def __init__(self, options: list[Any]) -> None:
        self.options = {self.write(option): option for option in options}
        super().__init__(forms.Select(choices=[("", "Not chosen"), *((text, text) for text in self.options)]))

    def write(self, value: Any) -> str:
        if isinstance(value, bool):
            return "Yes" if value else "No"
        return value if isinstance(value, str) else json.dumps(value)

    def read(self, text: str) -> Any:
        if text not in self.options:
            raise forms.ValidationError("Choose one of those on offer.")
        return self.options[text]


class _Lines(_Control):
    hint = "One to a line."

    def write(self, value: Any) -> str:
        return "\n".join(value)

    def read(self, text: str) -> Any:
        return [line.strip() for line in text.splitlines() if line.strip()]


class _Json(_Control):
    hint = "Write this one as JSON."

    def __init__(self) -> None:
        super().__init__(forms.Textarea({"rows": 3, "class": "code", "spellcheck": "false"}))

    def write(self, value: Any) -> str:
        return pretty(value)

    def read(self, text: str) -> Any:
        return read_json(text)


class _NamedValuesWidget(NumberedRowsWidget):
    template_name = "console/widgets/named_values.html"
    columns = ("name", "value")


class _NamedValues(forms.Field):
    widget = _NamedValuesWidget

    def to_python(self, value: Any) -> dict[str, str]:
        return {name: TextField(strip=False).clean(row["value"]) for name, row in by_name(value).items()}


def _resolved(part: Any, root: Schema, depth: int = 0) -> Schema:
    """Look through a reference, and through "or null", which is how Pydantic says optional."""
    if not isinstance(part, dict) or depth > 5:
        return {}
    match part:
        case {"$ref": str(ref), **rest}:
            return {**_resolved(root.get("$defs", {}).get(ref.removeprefix("#/$defs/")), root, depth + 1), **rest}
        case {"anyOf": [one, {"type": "null"}] | [{"type": "null"}, one], **rest}:
            return {**_resolved(one, root, depth + 1), **rest}
        case {"type": [kind, "null"] | ["null", kind]}:
            return {**part, "type": kind}
    return part


def _control_for(part: Schema) -> _Control:
    match part:
        case {"enum": list(options)}:
            return _Choice(options)
        case {"type": "boolean"}:
            return _Choice([True, False])
        case {"type": "integer" | "number" as kind}:
            return _Number(whole=kind == "integer")
        case {"format": "email" | "date" as kind}:
            return _Formatted(kind)
        case {"type": "array", "items": {"type": "string"} | {"oneOf": [{"type": "string"}, *_]}}:
            return _Lines()
    # A part that says nothing of its value accepts text.
    return _Control() if part.get("type") == "string" or part.keys() <= {"title", "description"} else _Json()


def _field_name(name: str) -> str:
    return f"value-{quote(name, safe='')}"


class SchemaForm(Form):
    """One control for each property, named `value-<property>`. After `is_valid`, `value` is the object.

    In an empty form, a closed object inside it gives a control for each of its own properties.

    `values` fills it in, and whatever the person leaves alone comes back exactly as it was given. A schema that
    lists no properties gets rows of named texts. A subclass may declare more fields, which come last.
    """

    def __init__(self, request: HttpRequest, schema: Schema | None, values: dict[str, Any] | None = None) -> None:
        super().__init__(request)
        schema = schema or {}
        self.needed = {*schema.get("required", ())}
        listed = {**schema.get("properties", {})}
        names = dict.fromkeys([*listed, *schema.get("required", ()), *(values or ())])
        self.parts = {name: _resolved(listed.get(name), schema) for name in names}
        # The keys that lead to each control's value.
        self.trails = {name: [name] for name in names}
        self.needed_objects: list[list[str]] = []
        if values is None:
            self._open_objects(schema)
        defaults = {name: part["default"] for name, part in self.parts.items() if part.get("default") is not None}
        # An inner default is left to whoever reads the object, or it would make an object that nobody asked for.
        defaults = {name: value for name, value in defaults.items() if len(self.trails[name]) == 1}
        self.given = defaults if values is None else values

        declared = self.fields
        self.fields = {_field_name(name): self._control(name, part) for name, part in self.parts.items()}
        if schema.get("additionalProperties", not listed):
            hint = "Give each a name, such as company, and a text."
            self.fields["named"] = _NamedValues(label="Values", required=False, help_text=hint)
        self.fields.update(declared)

    def _open_objects(self, schema: Schema) -> None:
        closed, self.parts = list(self.parts.items()), {}
        while closed:
            name, part = closed.pop(0)
            trail = self.trails[name]
            if part.get("additionalProperties", True) or not part.get("properties") or len(trail) > 2:
                self.parts[name] = part
                continue
            closed[:0] = [(f"{name}.{key}", _resolved(inner, schema)) for key, inner in part["properties"].items()]
            self.trails |= {f"{name}.{key}": [*trail, key] for key in part["properties"]}
            if name in self.needed:
                self.needed |= {f"{name}.{key}" for key in part.get("required", ())}
                self.needed_objects.append(trail)

    def _control(self, name: str, part: Schema) -> _Control:
        control = _control_for(part)
        if (value := self.given.get(name)) is not None:
            control = next(each for each in (control, _Control(), _Json()) if each.shows(value))
            control.initial = control.write(value)
        # What was given empty may stay so.
        control.required = name in self.needed and (name not in self.given or bool(control.initial))
        control.label = part.get("title") or capfirst(self.trails[name][-1].replace("_", " "))
        hints = ["" if name in self.needed else "Optional.", part.get("description"), control.hint]
        control.help_text = " ".join(filter(None, hints))
        return control

    @property
    def value(self) -> dict[str, Any]:
        found: dict[str, Any] = {}

        def object_at(keys: list[str]) -> dict[str, Any]:
            return reduce(lambda outer, key: outer.setdefault(key, {}), keys, found)

        for name in self.parts:
            field, (*outer, key) = _field_name(name), self.trails[name]
            value = self.cleaned_data[field] if field in self.changed_data else self.given.get(name, _EMPTY)
            if value is not _EMPTY:
                object_at(outer)[key] = value
        for trail in self.needed_objects:
            object_at(trail)
        return {**found, **self.cleaned_data.get("named", {})}

    def place(self, issue: Issue) -> tuple[str | None, str]:
        """A path may start at the object, or at what the domain calls it."""
        for path in (issue.path.removeprefix("input.").removeprefix("arguments."), issue.path):
            for name in self.parts:
                if path == name:
                    return _field_name(name), issue.message
                if path.startswith(f"{name}."):
                    rest = path.removeprefix(f"{name}.")
                    where = f"Item {int(rest) + 1}" if rest.isdecimal() else rest
                    return _field_name(name), f"{where}: {issue.message}"
        return (None, issue.message) if issue.path in ("input", "arguments") else super().place(issue)
