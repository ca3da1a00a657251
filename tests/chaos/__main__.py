"""Drive mixed runs on two workers under faults, and check what the outside world saw."""

import os
import secrets
import shutil
import signal
import sys
from argparse import ArgumentParser
from pathlib import Path
from tempfile import mkdtemp

import django

from agencycore.dev.local_settings import free_port

# Nothing else gets through, so that no key, proxy or database of the caller's is touched.
INHERITED = ("PATH", "HOME", "LANG", "TMPDIR", "LD_LIBRARY_PATH", "XDG_CACHE_HOME")

parser = ArgumentParser(prog="python -m tests.chaos", description=__doc__)
parser.add_argument("--runs", type=int, default=2000)
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--engine", choices=["embedded", "inngest"], default="embedded")
parser.add_argument("--keep", action="store_true", help="keep the logs and the database, as a failure does")
options = parser.parse_args()
if options.engine == "inngest" and not shutil.which("inngest"):
    parser.error("The `inngest` server is not on PATH.")

folder = Path(mkdtemp(prefix="chaos-"))
for name in os.environ.keys() - INHERITED:
    del os.environ[name]
os.environ.update(
    DJANGO_SETTINGS_MODULE="agencycore.settings",
    SECRET_KEY=secrets.token_hex(32),
    AGENCYCORE_ENCRYPTION_KEYS=secrets.token_hex(32),
    AGENCYCORE_DATA_DIR=str(folder),
    AGENCYCORE_EXTRA_APPS="tests.chaos.app",
    AGENCYCORE_LEASE_SECONDS="5",
    AGENCYCORE_INNGEST_WORKERS="2",
    AGENCYCORE_LOG_LEVEL="CRITICAL",
    # For publishing only. Each worker is given a model of its own.
    OPENAI_BASE_URL="unset://",
    ANTHROPIC_BASE_URL="unset://",
    INNGEST_DEV=f"http://127.0.0.1:{free_port()}" if options.engine == "inngest" else "",
)
django.setup()
signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the workers and servers are stopped too.

from tests.chaos.trial import conduct  # noqa: E402

if not conduct(folder, options.runs, options.seed):
    sys.exit(f"FAILED. The logs and the database are in {folder}.")
if options.keep:
    print(f"The logs and the database are in {folder}.")
else:
    shutil.rmtree(folder)
