"""Times a stack on a work, alone and under load, and checks its effects. Every stack goes through this."""

import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from statistics import median

import psutil
import psycopg

from benchmarks.meters import cpu_seconds, database_cpu_seconds
from benchmarks.rig import Measure, Sample
from benchmarks.sizes import Sizes
from benchmarks.works import COUNT_ROWS, IN_FLIGHT


def require_equal(what: str, found: object, expected: object) -> None:
    if found != expected:
        raise AssertionError(f"{what}: expected {expected!r}, found {found!r}")


def repeat(action: Callable[[], object], seconds: float) -> list[float]:
    """Do it over and over, and return the milliseconds that each time took."""
    durations = []
    deadline = time.perf_counter() + seconds
    while (began := time.perf_counter()) < deadline:
        action()
        durations.append((time.perf_counter() - began) * 1000)
    return durations


def timed(
    run: Callable[[], object],
    rows: int,
    sizes: Sizes,
    *,
    worker: psutil.Process | None = None,
    verify: Callable[[int], None] = lambda runs: None,
) -> Measure:
    """Warm up, and return the function that takes one round's sample.

    `run` starts a run, returns once its end is committed, and raises unless it succeeded. A run writes the
    rows numbered below `rows`. `worker` executes the runs, if this process does not.
    """
    starter = psutil.Process()
    worker = worker or starter
    threads = ThreadPoolExecutor(IN_FLIGHT)

    def under_load(seconds: float) -> int:
        return sum(map(len, threads.map(repeat, [run] * IN_FLIGHT, [seconds] * IN_FLIGHT)))

    def cpu() -> Sample:
        return {
            "CPU ms a run, worker": cpu_seconds(worker),
            "CPU ms a run, worker and starter": sum(map(cpu_seconds, {worker, starter})),
            "CPU ms a run, PostgreSQL": database_cpu_seconds(),
        }

    run()  # Some stacks create their tables on first use, which must not race.
    total = 1 + under_load(sizes.warm_up_seconds)

    def measure() -> Sample:
        nonlocal total
        alone = repeat(run, sizes.alone_seconds)
        cpu_before, began = cpu(), time.perf_counter()
        runs = under_load(sizes.loaded_seconds)
        elapsed, cpu_after = time.perf_counter() - began, cpu()
        total += len(alone) + runs
        require_rows(rows, total)
        verify(total)
        return {
            "ms alone": median(alone),
            f"runs/s, {IN_FLIGHT} in flight": runs / elapsed,
            **{name: (used - cpu_before[name]) * 1000 / runs for name, used in cpu_after.items()},
        }

    return measure


def timed_alone(run: Callable[[], object], rows: int, sizes: Sizes) -> Measure:
    """As `timed`, for a stack whose time goes on waiting."""
    run()
    total = 1

    def measure() -> Sample:
        nonlocal total
        alone = repeat(run, sizes.loaded_seconds)
        total += len(alone)
        require_rows(rows, total)
        return {"ms alone": median(alone)}

    return measure


def require_rows(rows: int, runs: int) -> None:
    """That each of these runs wrote each of its rows once."""
    with psycopg.connect(os.environ["DATABASE_URL"]) as connection:
        written: dict[int, int] = dict(connection.execute(COUNT_ROWS).fetchall())
    require_equal("Rows by number", written, dict.fromkeys(range(rows), runs))
