"""The product's own commands, and the Inngest server, as real processes on loopback."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.driving import eventually

ROOT = Path(__file__).parents[2]

needs_inngest = pytest.mark.skipif(not shutil.which("inngest"), reason="the `inngest` server is not on PATH")
ENGINES = ["embedded", pytest.param("inngest", marks=needs_inngest)]


def manage(*arguments):
    return [sys.executable, str(ROOT / "manage.py"), *arguments]


class Process:
    def __init__(self, command, environment, log):
        self._command, self.environment, self._log = command, {**os.environ, **environment}, log
        self._process = None

    @property
    def output(self):
        return self._log.read_text()

    @property
    def pid(self):
        return self._process.pid

    @property
    def running(self):
        return self._process is not None and self._process.poll() is None

    def start(self, ready_text):
        with self._log.open("w") as log:
            self._process = subprocess.Popen(
                self._command, env=self.environment, cwd=self._log.parent, stdout=log, stderr=log
            )
        try:
            eventually(lambda: ready_text in self.output or not self.running, seconds=120)
        except AssertionError:
            self.stop()
        assert self.running, self.output
        return self

    def send(self, signal_number):
        self._process.send_signal(signal_number)

    def stop(self, signal_number=signal.SIGTERM):
        """Returns the exit status."""
        if self._process is None:
            return None
        self.send(signal_number)
        try:
            return self._process.wait(60)
        finally:
            self._process.kill()


def unconfigured(folder, **settings):
    """The environment of someone who has set nothing but these, with a data directory in the folder."""
    blank = dict.fromkeys(["AGENCYCORE_MODEL", "SECRET_KEY", "AGENCYCORE_ENCRYPTION_KEYS", "INNGEST_DEV"], "")
    return {
        **blank,
        "DJANGO_SETTINGS_MODULE": "agencycore.settings",
        "AGENCYCORE_DATA_DIR": str(folder / "data"),
        **settings,
    }
