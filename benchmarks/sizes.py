from dataclasses import dataclass


@dataclass(frozen=True)
class Sizes:
    rounds: int = 3
    warm_up_seconds: float = 1.5
    alone_seconds: float = 0.5
    loaded_seconds: float = 2
    crowd: int = 200
    approvals: int = 100
    backlog: int = 5_000
    parked: int = 10_000
    parked_warm_up: int = 300
    idle_seconds: float = 60  # A whole minute, so that it holds exactly one turn of the sweeps.
    waits: int = 10_000
    triggers: int = 1_000
    runs: int = 100_000
    definitions: int = 500
    imported_rows: int = 100_000
    companies: int = 1_000_000
    passages: int = 100_000
    questions: int = 200
    history: int = 1_000_000
    times_usual: int = 10


QUICK = Sizes(
    rounds=2,
    warm_up_seconds=0.3,
    alone_seconds=0.2,
    loaded_seconds=0.5,
    crowd=20,
    approvals=20,
    backlog=100,
    parked=200,
    parked_warm_up=50,
    idle_seconds=3,
    waits=200,
    triggers=20,
    runs=1_000,
    definitions=20,
    imported_rows=2_000,
    companies=10_000,
    passages=6_000,
    questions=30,
    history=10_000,
    times_usual=2,
)
