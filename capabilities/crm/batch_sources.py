"""A list's companies or people, as the rows of a batch."""

from functools import partial
from uuid import UUID

from django.db.models import Exists, OuterRef, Q

from agentic.accounts.tenancy import find
from agentic.batches.sources import SOURCES, RowSource
from agentic.contracts.values import encode
from agentic.tables.reading import Table
from capabilities.crm.exporting import table_of
from capabilities.crm.importing.columns import labels
from capabilities.crm.kinds import PARTIES
from capabilities.crm.models import ListMember, Party, RecordList
from capabilities.crm.selecting import members


def _read(model: type[Party], list_id: UUID) -> tuple[str, Table]:
    """The last column is a ref to the record, with which an agent is briefed on it."""
    record_list = find(RecordList.objects, list_id)
    table = table_of(members(record_list, model))
    place = list(labels(model.KIND)).index("id")
    rows = (
        row._replace(cells=[*row.cells, encode({"kind": f"crm.{model.KIND}", "id": row.cells[place]}).decode()])
        for row in table.rows
    )
    return _name(model, record_list), Table([*table.columns, "Record"], rows, [])


def _offer(model: type[Party]) -> dict[UUID, str]:
    has_some = Exists(ListMember.objects.filter(list=OuterRef("id"), **{f"{model.KIND}__isnull": False}))
    lists = RecordList.objects.filter(Q(has_some, type="static") | Q(type="dynamic", filters__kind=model.KIND))
    return {record_list.id: _name(model, record_list) for record_list in lists.order_by("-created_at")[:500]}


def _name(model: type[Party], record_list: RecordList) -> str:
    return f"{record_list} ({model._meta.verbose_name_plural})"


for _model in PARTIES.values():
    SOURCES[f"crm.{_model._meta.verbose_name_plural}"] = RowSource(partial(_read, _model), partial(_offer, _model))
