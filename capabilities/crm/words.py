"""How PostgreSQL compares names, and splits text into the words that search finds."""

from typing import Any

from django.contrib.postgres.search import SearchVectorField
from django.db import models
from django.db.models import F, Func, Value
from django.db.models.functions import Concat

# Text as search sees it: no accents, and ASCII punctuation between words, so that an address is its parts.
WORDS_OF = (
    r"to_tsvector('simple', regexp_replace(regexp_replace(normalize({}, NFKD), '[\u0300-\u036f]', '', 'g'), "
    r"'[!-/:-@[-`{{-~]', ' ', 'g'))"
)
# A name as it is compared, so that "ACME, Inc." is "Acme Inc". `matching.plain` does the same in memory.
PLAIN = r"lower(btrim(regexp_replace(translate(normalize({}, NFKC), U&'.,''\2019', ''), '\s+', ' ', 'g')))"


def plain_name(field: str) -> Func:
    return Func(F(field), template=PLAIN.format("%(expressions)s"), output_field=models.TextField())


def words_column(*names: str) -> Any:
    text = Concat(*(part for name in names for part in (name, Value(" "))), output_field=models.TextField())
    words = Func(text, template=f"strip({WORDS_OF.format('%(expressions)s')})")
    return models.GeneratedField(expression=words, output_field=SearchVectorField(), db_persist=True)
