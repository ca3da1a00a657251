from agentic.erasure.requests import request_erasure
from tests.support.driving import eventually


def is_erased(erasure):
    erasure.refresh_from_db()
    return erasure.status == "erased"


def test_a_job_is_delivered_even_if_its_wakeup_is_lost(admin, deployment):
    first = request_erasure(admin, "ada@example.com")
    eventually(lambda: is_erased(first))

    deployment.crash()
    second = request_erasure(admin, "bo@example.com")
    deployment.start()
    eventually(lambda: is_erased(second))
