from capabilities.crm.models.imports import Import, ImportProblem
from capabilities.crm.models.records import (
    Activity,
    Company,
    Entry,
    ListMember,
    Party,
    Person,
    Record,
    RecordList,
    Signal,
)

__all__ = [
    "Activity",
    "Company",
    "Entry",
    "Import",
    "ImportProblem",
    "ListMember",
    "Party",
    "Person",
    "Record",
    "RecordList",
    "Signal",
]
