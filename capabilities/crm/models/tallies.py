"""How many companies and people an organization has, kept by the database, so that no list has to count them all."""

import pgtrigger
from django.db import models

from agentic.accounts.tenancy import BusyTenantModel


class Tally(BusyTenantModel):
    """The sum of these is the number of undeleted rows in a table."""

    table_name = models.CharField()
    part = models.BigIntegerField()

    class Meta:
        db_table = "crm_tallies"
        indexes = [models.Index(fields=["organization", "table_name"], name="crm_tallies_by_table")]


def tally_of(model: type[models.Model]) -> int:
    parts = Tally.objects.filter(table_name=model._meta.db_table)
    return int(parts.aggregate(total=models.Sum("part", default=0))["total"])


def tallying() -> list[pgtrigger.Trigger]:
    return [
        _tally("tally_added", pgtrigger.Insert, new="added"),
        _tally("tally_changed", pgtrigger.Update, old="removed", new="added"),
        _tally("tally_removed", pgtrigger.Delete, old="removed"),
    ]


def _tally(name: str, operation: pgtrigger.Operation, **tables: str) -> pgtrigger.Trigger:
    """A writer folds the parts that nobody holds into its own, so there are few of them and no writer waits."""
    signed = " UNION ALL ".join(
        f"SELECT organization_id, {1 if side == 'new' else -1} AS part FROM {table} WHERE deleted_at IS NULL"
        for side, table in tables.items()
    )
    return pgtrigger.Trigger(
        name=name,
        level=pgtrigger.Statement,
        when=pgtrigger.After,
        operation=operation,
        referencing=pgtrigger.Referencing(**tables),
        func=f"""
            WITH changes AS (
                SELECT organization_id, sum(part) AS part FROM ({signed}) AS signed GROUP BY 1 HAVING sum(part) <> 0
            ), folded AS (
                DELETE FROM crm_tallies WHERE id = ANY(ARRAY(
                    SELECT id FROM crm_tallies WHERE table_name = TG_TABLE_NAME::text COLLATE "default"
                        AND organization_id = ANY(ARRAY(SELECT organization_id FROM changes))
                    FOR UPDATE SKIP LOCKED
                )) RETURNING organization_id, part
            )
            INSERT INTO crm_tallies (organization_id, table_name, part)
            SELECT organization_id, TG_TABLE_NAME, sum(part) FROM (TABLE changes UNION ALL TABLE folded) AS parts
            GROUP BY 1;
            RETURN NULL;
        """,
    )
