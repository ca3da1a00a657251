"""A private PostgreSQL, an engine and two workers, and the harm that can be done to them from outside."""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import count
from random import Random
from subprocess import TimeoutExpired

from django.conf import settings
from django.db import connection

from agencycore import postgres
from agencycore.postgres import server
from agencycore.postgres.layout import Layout
from agencycore.provisioning import release
from tests.chaos.engines import Embedded, Inngest
from tests.chaos.outside import Outside
from tests.support.driving import eventually
from tests.support.processes import Process, manage

FAULTS = ("sigterm", "kill", "freeze", "restart_postgres", "crash_postgres", "wipe", "drop", "duplicate")
AIM_SECONDS = 5


class Worker:
    def __init__(self, name, ledger, folder):
        self.name, self.outside = name, Outside(ledger, name)
        environment = {**self.outside.environment, "AGENCYCORE_LOG_LEVEL": "WARNING"}
        self.process = Process(manage("worker"), environment, folder / f"{name}.log")

    def end(self, signal_number):
        with self.outside:
            return self.process.stop(signal_number)


class Deployment(ExitStack):
    def __init__(self, folder, ledger, seed):
        super().__init__()
        self._folder, self._ledger, self._dice = folder, ledger, Random(seed)
        self._names = (f"worker-{number}" for number in count(1))
        self._workers, self._aftermath = [], []

    def start(self):
        self.enter_context(postgres.running(self._folder, durable=False))
        release()
        self._engine = self.enter_context(Inngest(self._folder) if settings.ENGINE == "inngest" else Embedded())
        self._background = self.enter_context(ThreadPoolExecutor())
        self._hire()
        self._hire()

    def _hire(self):
        worker = Worker(next(self._names), self._ledger, self._folder)
        self.callback(worker.end, signal.SIGKILL)
        worker.process.start("Worker ready")
        self._workers.append(worker)

    def calm(self):
        """Wait until no worker is frozen or draining."""
        while self._aftermath:
            self._aftermath.pop().result()

    def stop_workers(self):
        for stopping in [self._background.submit(self._drain, worker) for worker in self._workers]:
            stopping.result()

    def strike(self, fault):
        getattr(self, f"_{fault}")()
        connection.close()

    def _aim(self, *, at=None):
        """A worker, at a moment when it waits for a vendor: if that comes soon, for the chosen kind."""
        at = at or self._dice.choice(["model request", "outside effect", "email"])
        workers = self._dice.sample(eventually(lambda: self._workers), len(self._workers))
        with suppress(AssertionError):
            return eventually(lambda: next((w for w in workers if at in w.outside.in_hand), None), AIM_SECONDS)
        return max(workers, key=lambda worker: len(worker.outside.in_hand))

    def _note(self, fault, *workers):
        self._ledger.faults[fault] += 1
        self._ledger.faults.update(f"{fault}: {what} in hand" for w in workers for what in w.outside.in_hand.copy())

    def _kill(self):
        self._workers.remove(worker := self._aim())
        self._note("SIGKILL", worker)
        self._ledger.killed.add(worker.name)
        worker.end(signal.SIGKILL)
        self._hire()

    def _freeze(self):
        """For longer than a lease. Other faults go on meanwhile."""

        def thaw(seconds):
            time.sleep(seconds)
            worker.process.send(signal.SIGCONT)
            self._workers.append(worker)

        self._workers.remove(worker := self._aim())
        worker.process.send(signal.SIGSTOP)
        self._note("SIGSTOP", worker)
        self._aftermath.append(self._background.submit(thaw, settings.LEASE_SECONDS * self._dice.uniform(1.3, 2)))

    def _sigterm(self):
        """As in a deploy, and with a model request that will never be answered."""
        self._workers.remove(worker := self._aim(at="model request"))
        worker.outside.will_stall = True
        with suppress(AssertionError):
            eventually(lambda: "stalled request" in worker.outside.in_hand, AIM_SECONDS)
        worker.outside.will_stall = False
        self._note("SIGTERM", worker)
        self._ledger.killed.add(worker.name)
        self._aftermath.append(self._background.submit(self._drain, worker))
        self._hire()

    def _drain(self, worker):
        began, status = time.monotonic(), "none"
        with suppress(TimeoutExpired):
            status = worker.process.stop()
        self._ledger.drains.append((worker.name, status, time.monotonic() - began))

    def _restart_postgres(self):
        self._interrupt_postgres("PostgreSQL restarts", signal.SIGINT)

    def _crash_postgres(self):
        self._interrupt_postgres("PostgreSQL crashes", signal.SIGQUIT)

    def _interrupt_postgres(self, fault, signal_number):
        layout = Layout(self._folder)
        self._aim()
        os.kill(int(layout.pid_file.read_text().split()[0]), signal_number)
        self._note(fault, *self._workers)
        server.stop(layout)
        time.sleep(self._dice.uniform(0.5, 3))
        server.ensure_started(layout, durable=False)

    def _wipe(self):
        self._aim()
        self._ledger.faults.update({"engine wipes": 1, "engine wipes: wake-ups lost": self._engine.wipe()})

    def _drop(self):
        self._ledger.faults["wake-ups dropped"] += self._engine.drop()

    def _duplicate(self):
        self._aim()
        self._ledger.faults["wake-ups duplicated"] += self._engine.duplicate()
