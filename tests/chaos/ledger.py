"""What the outside world saw and what people said. It lives in this process, where no fault reaches."""

import time
from collections import Counter
from dataclasses import dataclass, field
from random import Random
from threading import Lock

FAULT_RATE = 0.12


@dataclass(frozen=True)
class Entry:
    """An effect, or a person's yes to one. A label is a case's number, a dot, and the step's place in it."""

    label: str
    text: str = ""
    key: str | None = None
    at: float = field(default_factory=time.monotonic)


@dataclass
class Request:
    """To a vendor that charges. `serial` is sent as a model's token count, so a usage row names its answer."""

    vendor: str
    label: str
    worker: str
    serial: int
    answered: bool = False


def case_of(label):
    return int(label.partition(".")[0])


class Ledger:
    def __init__(self, seed):
        self.cases = {}
        self.effects, self.consents, self.requests = [], [], []
        # For each question about an interrupted call: its label, and whether the person found its effect.
        self.questions = {}
        self.killed = set()
        self.drains = []
        self.faults = Counter()
        self._seed, self._tries, self._lock = seed, Counter(), Lock()

    def roll(self, party, what, faults, most=2):
        """The fault that this try meets, if any. It follows from the seed, whatever the order of requests.

        Only the first tries meet any, so that these faults alone use up no run's attempts.
        """
        with self._lock:
            self._tries[party, what] += 1
            number = self._tries[party, what]
            dice = Random(f"{self._seed}/{party}/{what}/{number}")
            if number > most or dice.random() > FAULT_RATE:
                return None
            fault = dice.choice(faults)
            self.faults[f"{party}: {fault}"] += 1
            return fault

    def request(self, vendor, label, worker):
        with self._lock:
            self.requests.append(request := Request(vendor, label, worker, len(self.requests) + 1))
        return request

    def take_effect(self, entry):
        """As a vendor does, it drops an entry whose key it has seen."""
        with self._lock:
            if not (entry.key and any(earlier.key == entry.key for earlier in self.effects)):
                self.effects.append(entry)

    def has_effect(self, label):
        return any(entry.label == label for entry in self.effects)

    @property
    def sent_again(self):
        return Counter(label for label, happened in self.questions.values() if not happened)
