from decimal import Decimal

from django.core.files.uploadedfile import SimpleUploadedFile

from agentic.batches.batches import BatchPlan, start_batch
from agentic.batches.models import BatchRow, RowStatus
from agentic.tables.uploads import store_upload
from tests.areas import FILE
from tests.support import factories

FOR_VIEWERS = {"batches", "batch"}
FOR_MEMBERS = {"batch_add", "batch_cancel", "batch_resume", "batch_retry", "batch_export"}

ROUTES = {
    "POST /tables/upload": ("member", FILE),
    "GET /batches": ("viewer", None),
    "POST /batches": (
        "member",
        {"definition_id": "{agent}", "source": {"kind": "upload", "id": "{upload}"}, "cap_cents": 1},
    ),
    "GET /batches/{batch}": ("viewer", None),
    "GET /batches/{batch}/rows": ("viewer", None),
    "GET /batches/{batch}/export": ("member", None),
    "POST /batches/{batch}/cancel": ("member", None),
    "POST /batches/{batch}/resume": ("member", {}),
    "POST /batches/{batch}/retry": ("member", None),
}


def upload(owner, content, name="table.csv", **options):
    file = SimpleUploadedFile(name, content.encode() if isinstance(content, str) else content)
    return store_upload(owner, file, **options)


def _batch(owner, mark):
    quoted = mark.replace('"', '""')
    agent, table = factories.agent(owner), upload(owner, f'"{quoted}"\n"{quoted} 1"', mark)
    batch = start_batch(owner, BatchPlan(agent.id, "upload", table.id, Decimal(1)), factories.unique("key"))
    batch.rows.update(status=RowStatus.FAILED, fault=mark)
    return {"agent": str(agent.id), "upload": str(table.id), "batch": str(batch.id)}


def furnish(owner, mark):
    return {"batch_id": _batch(owner, mark)["batch"]}


def owned(admin):
    names = _batch(admin, "Rows")
    BatchRow.objects.filter(batch_id=names["batch"]).update(run_id=names["batch"])  # So that there is one to retry.
    return names
