from datetime import datetime
from typing import Any
from uuid import UUID

from ninja import Query

from agentic.accounts.tenancy import find
from agentic.api.edge import ApiRequest
from agentic.api.paging import Page, PageQuery, matching, page
from agentic.api.routers import api_router
from agentic.api.shapes import Shape
from agentic.provider_jobs.models import ProviderJob, Status

router = api_router("provider jobs")


class JobQuery(PageQuery):
    run_id: UUID | None = None
    provider: str | None = None
    status: Status | None = None


class JobRow(Shape):
    id: UUID
    run_id: UUID
    provider: str
    external_id: str
    status: Status
    error: str | None
    usage_id: UUID | None
    created_at: datetime
    next_poll_at: datetime | None
    ended_at: datetime | None


class JobDetail(JobRow):
    result: Any
    truncated: bool


@router.get("/provider-jobs", response=Page[JobRow])
def list_provider_jobs(request: ApiRequest, query: Query[JobQuery]) -> Any:
    """Newest first."""
    rows = matching(ProviderJob.objects.defer("result"), query, "run_id", "provider", "status")
    return page(request, query, rows, "-created_at")


@router.get("/provider-jobs/{job_id}", response=JobDetail)
def get_provider_job(request: ApiRequest, job_id: UUID) -> ProviderJob:
    return find(ProviderJob.objects, job_id)
