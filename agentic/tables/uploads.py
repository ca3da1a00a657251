from datetime import timedelta
from threading import Semaphore

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction

from agentic.accounts.models import Member, Role
from agentic.contracts.limits import NAME_LENGTH, UPLOADS_AT_ONCE
from agentic.contracts.refusals import Reason, Refusal
from agentic.contracts.values import clean
from agentic.db.bulk import store_rows
from agentic.db.connection import release_connection
from agentic.tables.jobs import expire
from agentic.tables.models import Upload, UploadRow
from agentic.tables.parts import read_in_parts

KEPT_FOR = timedelta(days=3)
# Each may take a reader's whole allowance of memory. The others wait, with their files on disk.
_readers = Semaphore(UPLOADS_AT_ONCE)


def store_upload(actor: Member, file: UploadedFile, *, sheet: str = "", encoding: str = "") -> Upload:
    """All of the file is read now, so that nothing begins on one that turns out to be broken."""
    actor.require(Role.MEMBER, "upload tables")
    release_connection()
    with _readers:
        return _store(actor, file, sheet, encoding)


def _store(actor: Member, file: UploadedFile, sheet: str, encoding: str) -> Upload:
    parts = read_in_parts(file.read(), sheet, encoding)
    columns, notes = next(parts)
    name = clean(file.name or "Table")[:NAME_LENGTH]
    upload = Upload(organization_id=actor.organization_id, name=name, columns=columns, notes=notes)
    place = {"organization_id": upload.organization_id, "upload_id": upload.id}
    with transaction.atomic():
        for rows in parts:
            upload.row_count += len(rows)
            store_rows(UploadRow, [{**place, **row._asdict()} for row in rows])
        if not upload.row_count:
            raise Refusal(Reason.INVALID_INPUT, "The file has headings, and no rows under them.")
        upload.save()
        expire.enqueue(upload.id, at=upload.created_at + KEPT_FOR)
    return upload
