import pytest
from django.db import IntegrityError, transaction

from agentic.erasure.requests import request_erasure
from capabilities.crm.models import Person
from capabilities.intelligence import models as intelligence
from capabilities.intelligence.findings import Finding
from capabilities.intelligence.recording import record
from capabilities.mail.suppression import suppress_by_hand
from capabilities.outreach import enrollments
from capabilities.outreach.campaigns import create_campaign
from capabilities.outreach.enrollments import enroll, enroll_many, exit_enrollment
from capabilities.outreach.models import Draft, Enrollment
from capabilities.signals.models import Prospect, ProspectPerson
from tests.outreach.desk import ADA, person, waiting
from tests.support.driving import in_background, settle, statements
from tests.support.refusals import refused


def at_a_prospect(admin, email, **fields):
    ours = {"organization": admin.organization}
    known = intelligence.Person.objects.create(**ours, full_name="Ada Example", email=email)
    prospect = Prospect.objects.create(**ours, person=known)
    return ProspectPerson.objects.create(**ours, prospect=prospect, person=known, persona_fit_score=50, **fields)


@pytest.mark.parametrize("same_by", ["address", "promotion"])
@pytest.mark.parametrize("order", [1, -1])
def test_a_crm_person_and_a_prospect_are_one_person(admin, same_by, order):
    in_crm = person(admin, ADA if same_by == "address" else "")
    prospect = at_a_prospect(admin, ADA, crm_person_id=in_crm.id if same_by == "promotion" else None)
    first, second = [("crm.person", in_crm.id), ("prospect.person", prospect.id)][::order]
    enrollment = enroll(admin, create_campaign(admin, name="Spring").id, *first)
    other = create_campaign(admin, name="Autumn")
    with refused("already_enrolled", "Spring"):
        enroll(admin, other.id, *second)
    exit_enrollment(admin, enrollment.id)
    assert enroll(admin, other.id, *second).campaign == other


def test_the_database_holds_it_against_a_request_alongside(admin, monkeypatch):
    ada, first, second = person(admin), create_campaign(admin, name="One"), create_campaign(admin, name="Two")
    look = enrollments.rivals

    def overtaken(*arguments):
        monkeypatch.undo()
        found = look(*arguments)
        with in_background(lambda: enroll(admin, first.id, "crm.person", ada.id)):
            return found

    monkeypatch.setattr(enrollments, "rivals", overtaken)
    with refused("already_enrolled", "One"):
        enroll(admin, second.id, "crm.person", ada.id)
    with pytest.raises(IntegrityError), transaction.atomic():
        Enrollment.objects.create(organization=admin.organization, campaign=second, email=ADA)


def test_a_prospect_is_written_to_and_an_address_found_later_cannot_double_them(desk):
    enroll(desk.owner, desk.campaign.id, "prospect.person", at_a_prospect(desk.owner, ADA).id)
    desk.enroll("")
    desk.decide()
    Person.objects.update(email=ADA)
    desk.wait(days=1, minutes=1)
    assert (desk.now.ended_reason, [email["To"] for email in desk.post.sent]) == ("duplicate", [ADA])


def twice_at_a_prospect(admin):
    """Ada's two contacts, the older first, and what shows them to be one."""
    clues = [{"linkedin_url": "https://www.linkedin.com/in/ada"}, {"email": ADA}]
    company = record(intelligence.Company, Finding(source="exa", values={"domain": "people.example"}))
    ours = {"organization": admin.organization}
    place = {**ours, "prospect": Prospect.objects.create(**ours, company=company), "persona_fit_score": 50}
    people = [record(intelligence.Person, Finding(source="exa", values=clue)) for clue in clues]
    links = [ProspectPerson.objects.create(**place, person=known) for known in people]
    return *links, lambda: record(intelligence.Person, Finding(source="exa", values=clues[0] | clues[1]))


@pytest.mark.parametrize("older_is_enrolled", [False, True])
def test_an_enrollment_goes_on_when_its_contact_is_merged_away(desk, older_is_enrolled):
    older, younger, merge = twice_at_a_prospect(desk.owner)
    if older_is_enrolled:
        enroll(desk.owner, desk.campaign.id, "prospect.person", older.id)
    desk.enrollment = enroll(desk.owner, desk.campaign.id, "prospect.person", younger.id)
    settle()
    desk.decide()

    merge()
    desk.wait(days=2, minutes=1)

    assert (desk.now.prospect_person_id, desk.drafts) == (older.id, [("first", "sent"), ("nudge", "proposed")])
    others = Enrollment.objects.exclude(pk=desk.enrollment.pk).values_list("ended_reason", flat=True)
    assert list(others) == ["duplicate"] * older_is_enrolled


def test_a_campaign_never_starts_over_with_someone_it_has_written_to(desk):
    exit_enrollment(desk.owner, desk.enroll().id)
    desk.enroll()
    desk.decide()
    exit_enrollment(desk.owner, desk.enrollment.id)
    with refused("already_enrolled", "already been written to"):
        desk.enroll()


def test_many_are_enrolled_in_a_fixed_number_of_queries_and_within_the_cap(admin, monkeypatch):
    campaign = create_campaign(admin, name="Spring")
    ids = [person(admin, f"p{n}@people.example", f"P {n}").id for n in range(12)]
    suppress_by_hand(admin, ["p0@people.example"])

    def add(some):
        return statements(lambda: enroll_many(admin, campaign.id, "crm.person", some))

    assert len(add(ids[:3])) == len(add(ids[:10]))
    monkeypatch.setattr(enrollments, "MOST_LIVE", 10)
    with refused("wrong_state", "room for 1 more"):
        add(ids)
    assert campaign.enrollments.count() == 9


def test_erasure_takes_the_enrollment_and_its_draft(desk):
    other = desk.enroll("bo@people.example", "Bo Example")
    desk.enroll()
    request_erasure(desk.owner, ADA, [])
    settle()
    assert (list(Enrollment.objects.all()), Draft.objects.count(), len(waiting())) == ([other], 1, 1)
