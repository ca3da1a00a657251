import gc
import logging
import os
import signal
import time
from threading import Thread
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand

from agencycore.crons import CRONS
from agencycore.diagnosis import require_fit_to_serve
from agentic.db.connection import release_connection
from agentic.runtime.worker import Worker

logger = logging.getLogger(__name__)

# Platforms commonly follow SIGTERM with SIGKILL after 30 seconds.
DRAIN_SECONDS = 20


class Command(BaseCommand):
    help = "Execute runs: on Inngest if INNGEST_SIGNING_KEY or INNGEST_DEV is set, else on the embedded engine."
    requires_system_checks = ()

    def handle(self, **options: Any) -> None:
        require_fit_to_serve()
        release_connection()
        worker = Worker(CRONS)
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, lambda *_: worker.stopping.set())
        Thread(target=self._announce, args=[worker], daemon=True).start()
        Thread(target=_end_a_slow_drain, args=[worker], daemon=True).start()
        worker.run()

    def _announce(self, worker: Worker) -> None:
        worker.ready.wait()
        gc.freeze()  # The libraries now loaded would otherwise be scanned in every full collection.
        gc.set_threshold(10_000)  # At the default of 700, runs in flight are scanned again and again as they age.
        mail = {"": "none", settings.OUTBOX_BACKEND: "the outbox"}.get(settings.EMAIL_BACKEND, settings.EMAIL_HOST)
        self.stdout.write(
            f"Worker ready on the {settings.ENGINE} engine. Model: {settings.MODEL or 'none'}. Mail: {mail}."
        )
        self.stdout.flush()


def _end_a_slow_drain(worker: Worker) -> None:
    """A thread that waits for a vendor cannot be stopped, and would keep the process alive."""
    worker.stopping.wait()
    time.sleep(DRAIN_SECONDS)
    logger.warning("Work was still in hand %d seconds after the signal. Other workers will take it up.", DRAIN_SECONDS)
    os._exit(0)
