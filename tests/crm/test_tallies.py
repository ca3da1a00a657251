from django.db import transaction

from agentic.accounts.tenancy import tenant
from agentic.db.bulk import store_rows
from capabilities.crm import records
from capabilities.crm.authors import Author
from capabilities.crm.models import Company, Person
from capabilities.crm.models.tallies import Tally, tally_of
from capabilities.crm.routes.common import Paging, newest
from tests.support.driving import in_background, statements


def add(actor, name):
    return records.create(Author.of(actor), Company, name=name)


def totals():
    return tuple(newest(kind, Paging())["total"] for kind in ("company", "person"))


def test_the_total_follows_every_kind_of_write(admin, stranger):
    with tenant(stranger.organization_id):
        add(stranger, "Theirs")
    acme, beta = add(admin, "Acme"), add(admin, "Beta")
    records.create(Author.of(admin), Person, full_name="Ada", company_id=acme.id)
    assert totals() == (2, 1)
    records.delete(Author.of(admin), Company, acme.id, with_people=True)
    assert totals() == (1, 0)
    row = Company.objects.values().get()
    store_rows(Company, [row, row | {"id": Company().id}])  # As an import does: one is there already.
    assert totals() == (2, 0)
    Company.with_deleted.filter(pk__in=[acme.id, beta.id]).delete()
    assert totals() == (1, 0)
    assert Tally.objects.count() == 2


def test_writers_do_not_wait_for_each_other(admin):
    add(admin, "Acme")
    with transaction.atomic():
        add(admin, "Taken back")
        with in_background(lambda: add(admin, "Beta")) as other:
            other.result(timeout=20)
        assert tally_of(Company) == 3
        transaction.set_rollback(True)
    assert tally_of(Company) == 2


def test_a_filter_is_counted_and_an_empty_page_is_not_looked_for(admin):
    add(admin, "Acme")
    assert newest("company", Paging(), country="Peru")["total"] == 0
    assert len(statements(lambda: newest("company", Paging(), country="Peru"))) == 1
