import pytest

from agencycore.scripted import Failure
from agentic.approvals.decisions import decide
from capabilities.outreach.enrollments import enroll_many, evaluate, exit_enrollment
from capabilities.outreach.models import Draft
from tests.outreach.desk import person, waiting
from tests.support.driving import settle


@pytest.fixture
def line(desk, monkeypatch):
    """Six people in a paused campaign that drafts two ahead."""
    monkeypatch.setattr("capabilities.outreach.pacing.DRAFTED_AHEAD", 2)
    desk.set_status("paused")
    people = [person(desk.owner, f"{name}@people.example", name).id for name in "abcdef"]
    enroll_many(desk.owner, desk.campaign.id, "crm.person", people)
    return list(desk.campaign.enrollments.order_by("enrolled_at", "id"))


def drafted(line):
    settle()
    having = set(Draft.objects.values_list("enrollment_id", flat=True))
    return [place for place, enrollment in enumerate(line) if enrollment.id in having]


def test_each_decision_brings_the_next_draft(desk, line):
    desk.set_status("active")
    assert drafted(line) == [0, 1]
    decide(desk.owner, waiting()[0].id, approve=True)
    assert drafted(line) == [0, 1, 2]
    decide(desk.owner, waiting()[0].id, approve=False)
    assert drafted(line) == [0, 1, 2, 3]

    desk.set_status("paused")
    exit_enrollment(desk.owner, line[2].id)
    assert drafted(line) == [0, 1, 2, 3]
    desk.set_status("active")
    assert drafted(line) == [0, 1, 2, 3, 4]
    evaluate(desk.owner, line[5].id)
    assert drafted(line) == [0, 1, 2, 3, 4, 5]


def test_a_model_that_is_down_is_not_tried_for_everyone(desk, line, model):
    working, model.script = model.script, lambda prompt: Failure(400)
    desk.set_status("active")
    assert drafted(line) == [0, 1]
    assert not waiting()
    model.script = working
    desk.wait(hours=1, minutes=1)
    assert (drafted(line), len(waiting())) == ([0, 1], 2)
