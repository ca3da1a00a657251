"""An object's JSON Schema, edited as rows of fields."""

from collections.abc import Container, Mapping
from typing import Any

from django import forms

from agentic.console.display.values import pretty
from agentic.console.fields.numbered_rows import NumberedRowsWidget, Row, by_name
from agentic.console.forms import JsonField
from agentic.contracts.schemas import Schema, properties_of

TYPES: dict[str, tuple[str, Schema]] = {
    "text": ("Text", {"type": "string"}),
    "filled": ("Text, never empty", {"type": "string", "minLength": 1}),
    "email": ("Email address", {"type": "string", "format": "email"}),
    "number": ("Number", {"type": "number"}),
    "integer": ("Whole number", {"type": "integer"}),
    "boolean": ("Yes or no", {"type": "boolean"}),
    "date": ("Date", {"type": "string", "format": "date"}),
    "choice": ("Choice", {"type": "string"}),
    "texts": ("List of texts", {"type": "array", "items": {"type": "string"}}),
}


def schema_of(rows: list[Row]) -> Schema | None:
    if not (named := by_name(rows)):
        return None
    schema = {"type": "object", "properties": {name: _property_of(name, row) for name, row in named.items()}}
    required = [name for name, row in named.items() if row["required"]]
    return {**schema, "required": required} if required else schema


def _property_of(name: str, row: Row) -> Schema:
    if row["type"] not in TYPES:
        raise forms.ValidationError(f"Choose a type for “{name}”.")
    made = dict(TYPES[row["type"]][1])
    if row["type"] == "choice":
        made["enum"] = list(dict.fromkeys(filter(None, map(str.strip, row["choices"].split(",")))))
        if not made["enum"]:
            raise forms.ValidationError(f"List the choices for “{name}”, with commas between them.")
    return {**made, "description": row["description"]} if row["description"] else made


def rows_of(schema: Any) -> list[Row] | None:
    """None unless the rows would give back the same schema, so that they can lose nothing."""
    if schema is None:
        return []
    try:
        rows = [_row_of(name, part, schema.get("required", ())) for name, part in schema["properties"].items()]
        same = _comparable(schema_of(rows) or {}) == _comparable(schema)
    except (AttributeError, KeyError, TypeError, forms.ValidationError):  # A draft may hold any JSON.
        return None
    # A browser drops the line ends from a one-line control.
    return rows if same and all(text.isprintable() for row in rows for text in row.values()) else None


def _row_of(name: str, part: Schema, required: Any) -> Row:
    bare = {key: value for key, value in part.items() if key != "description"}
    return {
        "name": name,
        "type": next((key for key, (_, shape) in TYPES.items() if shape == bare), "choice"),
        "required": "on" if name in required else "",
        "description": "" + part.get("description", ""),
        "choices": ", ".join(part.get("enum", ())),
    }


def _comparable(schema: Schema) -> Schema:
    required = schema.get("required", [])
    return {**schema, "required": sorted(required) if isinstance(required, list) else required}


class _SchemaWidget(NumberedRowsWidget):
    """Its value is rows, or the text of a schema that rows cannot express."""

    template_name = "console/widgets/schema.html"
    columns = ("name", "type", "required", "description", "choices")
    preset = ("type", "required")

    def value_from_datadict(self, data: Mapping[str, Any], files: Any, name: str) -> Any:
        return data[name] if name in data else super().value_from_datadict(data, files, name)

    def get_context(self, name: str, value: Any, attrs: Any) -> dict[str, Any]:
        labels = {key: label for key, (label, _) in TYPES.items()}
        return {**super().get_context(name, value, attrs), "types": labels, "as_json": value and isinstance(value, str)}


class SchemaField(forms.Field):
    """Its initial and cleaned values are a schema, or None for no schema."""

    widget = _SchemaWidget
    stored_names: Container[str] = ()

    def __init__(self, **options: Any) -> None:
        super().__init__(**{"required": False, **options})

    def get_bound_field(self, form: forms.BaseForm, field_name: str) -> forms.BoundField:
        self.stored_names = properties_of(form.get_initial_for_field(self, field_name)).keys()
        return super().get_bound_field(form, field_name)

    def clean(self, value: Any) -> Any:
        schema = super().clean(value)
        # A stored name may stay, or a definition that has one could not be saved at all.
        for name in properties_of(schema) if isinstance(value, list) else ():
            if name not in self.stored_names and set(name) & set(".{}"):
                raise forms.ValidationError(f"Rename “{name}”: steps cannot pick a field with a dot or a brace in it.")
        return schema

    def prepare_value(self, value: Any) -> Any:
        if isinstance(value, str | list):  # As it was sent.
            return value
        return pretty(value) if (rows := rows_of(value)) is None else rows

    def to_python(self, value: Any) -> Schema | None:
        return JsonField().clean(value) if isinstance(value, str) else schema_of(value or [])

    def has_changed(self, initial: Any, data: Any) -> bool:
        try:
            return bool(self.prepare_value(self.to_python(data)) != self.prepare_value(initial))
        except forms.ValidationError:
            return True
