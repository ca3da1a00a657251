import django.db.models.deletion
import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0002_token_made_by"),
        ("crm", "0005_plain_names"),
    ]

    operations = [
        migrations.CreateModel(
            name="Tally",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("table_name", models.CharField()),
                ("part", models.BigIntegerField()),
            ],
            options={
                "db_table": "crm_tallies",
            },
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="company",
            trigger=pgtrigger.compiler.Trigger(
                name="tally_added",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func='\n            WITH changes AS (\n                SELECT organization_id, sum(part) AS part FROM (SELECT organization_id, 1 AS part FROM added WHERE deleted_at IS NULL) AS signed GROUP BY 1 HAVING sum(part) <> 0\n            ), folded AS (\n                DELETE FROM crm_tallies WHERE id = ANY(ARRAY(\n                    SELECT id FROM crm_tallies WHERE table_name = TG_TABLE_NAME::text COLLATE "default"\n                        AND organization_id = ANY(ARRAY(SELECT organization_id FROM changes))\n                    FOR UPDATE SKIP LOCKED\n                )) RETURNING organization_id, part\n            )\n            INSERT INTO crm_tallies (organization_id, table_name, part)\n            SELECT organization_id, TG_TABLE_NAME, sum(part) FROM (TABLE changes UNION ALL TABLE folded) AS parts\n            GROUP BY 1;\n            RETURN NULL;\n        ',
                    hash="be251ef60280f8f6af4a2f888f53228af8a005a5",
                    level="STATEMENT",
                    operation="INSERT",
                    pgid="pgtrigger_tally_added_7f742",
                    referencing="REFERENCING NEW TABLE AS added ",
                    table="crm_companies",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="company",
            trigger=pgtrigger.compiler.Trigger(
                name="tally_changed",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func='\n            WITH changes AS (\n                SELECT organization_id, sum(part) AS part FROM (SELECT organization_id, -1 AS part FROM removed WHERE deleted_at IS NULL UNION ALL SELECT organization_id, 1 AS part FROM added WHERE deleted_at IS NULL) AS signed GROUP BY 1 HAVING sum(part) <> 0\n            ), folded AS (\n                DELETE FROM crm_tallies WHERE id = ANY(ARRAY(\n                    SELECT id FROM crm_tallies WHERE table_name = TG_TABLE_NAME::text COLLATE "default"\n                        AND organization_id = ANY(ARRAY(SELECT organization_id FROM changes))\n                    FOR UPDATE SKIP LOCKED\n                )) RETURNING organization_id, part\n            )\n            INSERT INTO crm_tallies (organization_id, table_name, part)\n            SELECT organization_id, TG_TABLE_NAME, sum(part) FROM (TABLE changes UNION ALL TABLE folded) AS parts\n            GROUP BY 1;\n            RETURN NULL;\n        ',
                    hash="c8105b0e04dbb39144d7f31a6dc0185053596d10",
                    level="STATEMENT",
                    operation="UPDATE",
                    pgid="pgtrigger_tally_changed_12c86",
                    referencing="REFERENCING OLD TABLE AS removed  NEW TABLE AS added ",
                    table="crm_companies",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="company",
            trigger=pgtrigger.compiler.Trigger(
                name="tally_removed",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func='\n            WITH changes AS (\n                SELECT organization_id, sum(part) AS part FROM (SELECT organization_id, -1 AS part FROM removed WHERE deleted_at IS NULL) AS signed GROUP BY 1 HAVING sum(part) <> 0\n            ), folded AS (\n                DELETE FROM crm_tallies WHERE id = ANY(ARRAY(\n                    SELECT id FROM crm_tallies WHERE table_name = TG_TABLE_NAME::text COLLATE "default"\n                        AND organization_id = ANY(ARRAY(SELECT organization_id FROM changes))\n                    FOR UPDATE SKIP LOCKED\n                )) RETURNING organization_id, part\n            )\n            INSERT INTO crm_tallies (organization_id, table_name, part)\n            SELECT organization_id, TG_TABLE_NAME, sum(part) FROM (TABLE changes UNION ALL TABLE folded) AS parts\n            GROUP BY 1;\n            RETURN NULL;\n        ',
                    hash="b042f5892a834f769214392c0ce7b619e6d02bee",
                    level="STATEMENT",
                    operation="DELETE",
                    pgid="pgtrigger_tally_removed_4eecd",
                    referencing="REFERENCING OLD TABLE AS removed ",
                    table="crm_companies",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="person",
            trigger=pgtrigger.compiler.Trigger(
                name="tally_added",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func='\n            WITH changes AS (\n                SELECT organization_id, sum(part) AS part FROM (SELECT organization_id, 1 AS part FROM added WHERE deleted_at IS NULL) AS signed GROUP BY 1 HAVING sum(part) <> 0\n            ), folded AS (\n                DELETE FROM crm_tallies WHERE id = ANY(ARRAY(\n                    SELECT id FROM crm_tallies WHERE table_name = TG_TABLE_NAME::text COLLATE "default"\n                        AND organization_id = ANY(ARRAY(SELECT organization_id FROM changes))\n                    FOR UPDATE SKIP LOCKED\n                )) RETURNING organization_id, part\n            )\n            INSERT INTO crm_tallies (organization_id, table_name, part)\n            SELECT organization_id, TG_TABLE_NAME, sum(part) FROM (TABLE changes UNION ALL TABLE folded) AS parts\n            GROUP BY 1;\n            RETURN NULL;\n        ',
                    hash="fdf1cc7f90034ea626358cd552d738d1882db867",
                    level="STATEMENT",
                    operation="INSERT",
                    pgid="pgtrigger_tally_added_dc43c",
                    referencing="REFERENCING NEW TABLE AS added ",
                    table="crm_people",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="person",
            trigger=pgtrigger.compiler.Trigger(
                name="tally_changed",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func='\n            WITH changes AS (\n                SELECT organization_id, sum(part) AS part FROM (SELECT organization_id, -1 AS part FROM removed WHERE deleted_at IS NULL UNION ALL SELECT organization_id, 1 AS part FROM added WHERE deleted_at IS NULL) AS signed GROUP BY 1 HAVING sum(part) <> 0\n            ), folded AS (\n                DELETE FROM crm_tallies WHERE id = ANY(ARRAY(\n                    SELECT id FROM crm_tallies WHERE table_name = TG_TABLE_NAME::text COLLATE "default"\n                        AND organization_id = ANY(ARRAY(SELECT organization_id FROM changes))\n                    FOR UPDATE SKIP LOCKED\n                )) RETURNING organization_id, part\n            )\n            INSERT INTO crm_tallies (organization_id, table_name, part)\n            SELECT organization_id, TG_TABLE_NAME, sum(part) FROM (TABLE changes UNION ALL TABLE folded) AS parts\n            GROUP BY 1;\n            RETURN NULL;\n        ',
                    hash="6e17d129060d5026564ebda39efe47a6e69666da",
                    level="STATEMENT",
                    operation="UPDATE",
                    pgid="pgtrigger_tally_changed_2d165",
                    referencing="REFERENCING OLD TABLE AS removed  NEW TABLE AS added ",
                    table="crm_people",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="person",
            trigger=pgtrigger.compiler.Trigger(
                name="tally_removed",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func='\n            WITH changes AS (\n                SELECT organization_id, sum(part) AS part FROM (SELECT organization_id, -1 AS part FROM removed WHERE deleted_at IS NULL) AS signed GROUP BY 1 HAVING sum(part) <> 0\n            ), folded AS (\n                DELETE FROM crm_tallies WHERE id = ANY(ARRAY(\n                    SELECT id FROM crm_tallies WHERE table_name = TG_TABLE_NAME::text COLLATE "default"\n                        AND organization_id = ANY(ARRAY(SELECT organization_id FROM changes))\n                    FOR UPDATE SKIP LOCKED\n                )) RETURNING organization_id, part\n            )\n            INSERT INTO crm_tallies (organization_id, table_name, part)\n            SELECT organization_id, TG_TABLE_NAME, sum(part) FROM (TABLE changes UNION ALL TABLE folded) AS parts\n            GROUP BY 1;\n            RETURN NULL;\n        ',
                    hash="a2a4b8ddfe70a882ecb215a3dbe992eae0e8cbe3",
                    level="STATEMENT",
                    operation="DELETE",
                    pgid="pgtrigger_tally_removed_db2ee",
                    referencing="REFERENCING OLD TABLE AS removed ",
                    table="crm_people",
                    when="AFTER",
                ),
            ),
        ),
        migrations.AddField(
            model_name="tally",
            name="organization",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                editable=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="accounts.organization",
            ),
        ),
        migrations.AddIndex(
            model_name="tally",
            index=models.Index(fields=["organization", "table_name"], name="crm_tallies_by_table"),
        ),
        # Making the triggers has locked writers out, so no row is missed or counted twice.
        *(
            migrations.RunSQL(
                f"""
                INSERT INTO crm_tallies (organization_id, table_name, part)
                SELECT organization_id, '{table}', count(*) FROM {table} WHERE deleted_at IS NULL GROUP BY 1
                """,
                migrations.RunSQL.noop,
            )
            for table in ("crm_companies", "crm_people")
        ),
    ]
