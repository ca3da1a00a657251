"""What any embedder must give."""

import math

Vector = list[float]
# The most that pgvector can index.
MOST_DIMENSIONS = 4000


class CannotEmbed(Exception):
    """Its message is for the organization's members. It may pass, or need an operator."""


def unit_vectors(model: str, vectors: list[Vector], count: int) -> list[Vector]:
    lengths = [math.hypot(*vector) for vector in vectors]
    sizes = {len(vector) for vector in vectors}
    if len(vectors) != count or len(sizes) > 1 or not all(0 < length < math.inf for length in lengths):
        raise CannotEmbed(f"{model} did not give one sound vector for each text.")
    if max(sizes) > MOST_DIMENSIONS:
        raise CannotEmbed(f"{model} gives {max(sizes):,} dimensions, and the limit is {MOST_DIMENSIONS:,}.")
    return [[value / length for value in vector] for vector, length in zip(vectors, lengths, strict=True)]
