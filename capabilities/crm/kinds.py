"""The five kinds of record, so that what is true of them all is written once."""

from dataclasses import dataclass
from typing import Any

from agentic.contracts.refusals import parsed
from agentic.tools import Arguments
from capabilities.crm import fields, shapes
from capabilities.crm.models import Activity, Company, Party, Person, Record, RecordList, Signal


@dataclass(frozen=True)
class Kind:
    model: type[Record]
    fields: type[Arguments]
    data: type[shapes.RecordData]
    # A record needs one field of each group.
    required: tuple[tuple[str, ...], ...]

    def checked(self, values: dict[str, Any]) -> dict[str, Any]:
        """The values as they are stored. None clears a field."""
        checked = parsed(self.fields, values).model_dump()
        return {name: self._empty(name) if checked[name] is None else checked[name] for name in values}

    def _empty(self, name: str) -> Any:
        field: Any = self.model._meta.get_field(name)
        return field.get_default()


KINDS = {
    kind.model.KIND: kind
    for kind in (
        Kind(Company, fields.CompanyFields, shapes.CompanyData, (("name",),)),
        Kind(Person, fields.PersonFields, shapes.PersonData, (("full_name", "email", "linkedin_url"),)),
        Kind(RecordList, fields.ListFields, shapes.ListData, (("name",),)),
        Kind(Activity, fields.ActivityFields, shapes.ActivityData, (("title",),)),
        Kind(
            Signal,
            fields.SignalFields,
            shapes.SignalData,
            (("signal_type",), ("description",), ("company_id", "person_id")),
        ),
    )
}
PARTIES: dict[str, type[Party]] = {"company": Company, "person": Person}


def data_of(record: Record) -> Any:
    return KINDS[record.KIND].data.model_validate(record)
