"""Turns samples into medians, spread and ratios."""

import os
import platform
from dataclasses import dataclass
from importlib.metadata import version
from statistics import median

from agencycore.postgres.programs import MAJOR_VERSION
from benchmarks.suite import Samples

LIBRARIES = ("agno", "dbos", "django", "langgraph", "langgraph-checkpoint-postgres", "procrastinate")


@dataclass(frozen=True)
class Figure:
    median: float
    low: float
    high: float
    # The first subject's median over this one's.
    ratio: float | None
    samples: list[float]


Figures = dict[str, dict[str, Figure]]


def summarize(samples: Samples) -> Figures:
    """By measure, and then by subject."""
    first = next(iter(samples))
    figures: Figures = {}
    for measure in samples[first][0]:
        series = {subject: [sample[measure] for sample in rounds] for subject, rounds in samples.items()}
        for subject, values in series.items():
            middle = median(values)
            ratio = median(series[first]) / middle if subject != first and middle > 0 else None
            figures.setdefault(measure, {})[subject] = Figure(middle, min(values), max(values), ratio, values)
    return figures


def table(figures: Figures) -> str:
    first, *others = next(iter(figures.values()))
    rows = [["median (lowest to highest)", first, *others]]
    rows += ([measure, *map(_cell, row.values())] for measure, row in figures.items())
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["   ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    key = [f"A ratio is the figure for “{first}” over the one that it follows."] if others else []
    return "\n".join(lines + key)


def _cell(figure: Figure) -> str:
    spread = f" ({figure.low:.2f} to {figure.high:.2f})" if figure.low != figure.high else ""
    ratio = "" if figure.ratio is None else f" {figure.ratio:.2f}x"
    return f"{figure.median:.2f}{spread}{ratio}"


def conditions() -> dict[str, object]:
    return {
        "platform": platform.platform(),
        "cores": os.cpu_count(),
        "python": platform.python_version(),
        "postgresql": MAJOR_VERSION,
        **{name: version(name) for name in LIBRARIES},
    }
