"""Model instances for hand-written statements."""

from collections.abc import Mapping
from functools import cache
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS
from django.db.models import Model

from agentic.contracts.values import encode
from agentic.db.connection import query

Row = TypeVar("Row", bound=Model)


@cache
def columns_of(model: type[Model]) -> str:
    return ", ".join(field.attname for field in model._meta.concrete_fields)


def loaded(model: type[Row], row: Mapping[str, Any]) -> Row:
    """From a row of `columns_of` the model."""
    return model.from_db(DEFAULT_DB_ALIAS, list(row), list(row.values()))


@cache
def joined_columns(model: type[Model], *but: str) -> str:
    """For a statement that reads several tables. Each column is named with its table."""
    names = (f"{model._meta.db_table}.{f.attname}" for f in model._meta.concrete_fields if f.name not in but)
    return ", ".join(f'{name} AS "{name}"' for name in names)


def loaded_part(model: type[Row], row: Mapping[str, Any]) -> Row:
    """From a row that has the model's `joined_columns`."""
    table = f"{model._meta.db_table}."
    return loaded(model, {name.removeprefix(table): value for name, value in row.items() if name.startswith(table)})


def as_json(row: Model) -> str:
    """For `json_populate_record`."""
    return encode({**vars(row), "_state": None}).decode()


@cache
def insertion(model: type[Model], parameter: str, *, many: bool = False) -> str:
    """Inserts a JSON parameter. The columns are named, so that one which a newer release adds takes its default."""
    table, columns = model._meta.db_table, columns_of(model)
    rows = f"json_populate_record{'set' if many else ''}(NULL::{table}, %({parameter})s::json)"
    return f"INSERT INTO {table} ({columns}) SELECT {columns} FROM {rows}"


def insert(row: Model) -> None:
    query(insertion(type(row), "row"), {"row": as_json(row)})
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
