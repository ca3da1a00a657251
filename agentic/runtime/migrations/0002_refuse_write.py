from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("runtime", "0001_initial")]

    operations = [
        # SQL has no RAISE, and a checkpoint needs one to stop the COMMIT that is sent along with it.
        migrations.RunSQL(
            """
            CREATE FUNCTION agent.refuse_write(reason text) RETURNS boolean LANGUAGE plpgsql AS $$
            BEGIN RAISE EXCEPTION 'checkpoint refused: %', reason; END $$
            """,
            "DROP FUNCTION agent.refuse_write",
        )
    ]
