"""A campaign's whole life, with real workers: the people in it, its reviewer, the clock and the killer."""

import json
import os
import random
import signal
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, timedelta

from django.db import connection
from django.db.models import Min, Q
from django.utils import timezone

from agencycore import postgres
from agencycore.scripted import Reply
from agentic.approvals.decisions import decide
from agentic.connections.pacing import why_wait
from agentic.jobs.models import PendingJob
from agentic.runs.models import Run
from capabilities.mail.unsubscribing import message_with_link, unsubscribe
from capabilities.outreach.enrollments import retry_stalled
from capabilities.outreach.models import LIVE
from tests.outreach.desk import waiting
from tests.outreach.workers import write_atomically
from tests.settings import DATA_DIR
from tests.support import letters
from tests.support.driving import eventually
from tests.support.processes import ROOT, Process

DEEDS = ("replied", "bounced", "opted_out", "opted_out by link", "away")
# When they do it: soon after an email; as its nudge is approved; or while that approved nudge waits for its turn.
MOMENTS = ("waiting", "approving", "deferred")


@dataclass
class Fate:
    deed: str = ""
    after_email: int = 0
    moment: str = ""
    is_done: bool = False


def fates(size, chance):
    """Three in five do something, and every deed meets every moment."""
    kinds = [(DEEDS[n % 5], MOMENTS[n % 3]) for n in range(size * 3 // 5)]
    people = [Fate(deed, chance.choice([1, 2]), moment) for deed, moment in kinds]
    people += [Fate() for _ in range(size - len(people))]
    chance.shuffle(people)
    return {f"person{n}@people.example": fate for n, fate in enumerate(people)}


def drafter(prompt):
    request = json.loads(prompt.user_messages[0])["request"]
    body = "answer" if request["kind"] == "answer" else f"{request['kind']} {request['touches_sent'] + 1}"
    return Reply(json.dumps({"subject": "Workshop", "body": body}))


class Workers:
    def __init__(self, folder, environment, lease_seconds):
        self._folder, self.kills = folder, 0
        database = f"/{connection.settings_dict['NAME']}?"
        deployment = {
            "DJANGO_SETTINGS_MODULE": "agencycore.settings",
            "DATABASE_URL": postgres.database_url(DATA_DIR).replace("/agencycore?", database),
            "PYTHONPATH": str(ROOT),
            "AGENCYCORE_LEASE_SECONDS": str(lease_seconds),
            "AGENCYCORE_LANE_SLOTS": "4",
        }
        command = [sys.executable, "-m", "tests.outreach.workers", str(folder)]
        self.process = Process(command, environment | deployment, folder / "workers.log")

    @contextmanager
    def running(self):
        self.set_clock(0)
        self.process.start("Worker ready")
        try:
            yield
        finally:
            self.process.stop()

    def set_clock(self, offset):
        write_atomically(self._folder / "offset", str(offset))

    def kill(self, choose=list):
        for pid in choose((self._folder / "pids").read_text().split()):
            with suppress(ProcessLookupError):
                os.kill(int(pid), signal.SIGKILL)
                self.kills += 1


class Ledger(list):
    """The mail server's record. At some emails it kills every worker before the server has answered."""

    def __init__(self, workers, chance, rate):
        self._workers, self._chance, self._rate = workers, chance, rate
        self.times, self.interrupted = [], 0

    def append(self, message):
        self.times.append(timezone.now())
        super().append(message)
        if len(self) == 1 or self._chance.random() < self._rate:
            self.interrupted += 1
            self._workers.kill()

    def to(self, address):
        return [message for message in self if message["To"] == address]


class Soak:
    def __init__(self, owner, campaign, post, mailbox, workers, people, seed, clock):
        self.owner, self.campaign, self.post, self.mailbox = owner, campaign, post, mailbox
        self.workers, self.people, self.clock = workers, people, clock
        self.chance, self._offset = random.Random(seed), 0
        self.ledger = post.server.messages = Ledger(workers, random.Random(seed), rate=0.03)
        self.questions, self.met, self._kills_owed = 0, [], 0

    def run(self):
        while self.campaign.enrollments.filter(LIVE | Q(active_run_id__isnull=False)).exists():
            self._work_until_quiet()
            approved = self.campaign.enrollments.filter(drafts__outcome="approved", drafts__kind="nudge")
            held = set(approved.values_list("email", flat=True))
            for address, fate in self.people.items():
                if fate.moment == "waiting" or (fate.moment == "deferred" and address in held):
                    self._act(address, fate.moment)
            self.jump()

    def _work_until_quiet(self):
        def step():
            assert self.workers.process.running, self.workers.process.output
            if self._is_busy():
                time.sleep(self.chance.uniform(0, 0.2))
                if self._kills_owed and self.chance.random() < 0.5:
                    self._kills_owed -= 1
                    self.workers.kill(lambda pids: [self.chance.choice(pids)])
                self._review()
                return False
            if self.campaign.enrollments.exclude(problem="").exists():
                return not retry_stalled(self.owner, self.campaign.id)
            return not (self._review() or self._is_busy())

        eventually(step, seconds=3600)

    def _is_busy(self):
        """One statement, since work passes between runs and jobs."""
        due = Q(heartbeat_at__isnull=False) | Q(due_at__lte=timezone.now())
        return Run.objects.filter(due).values("id").union(PendingJob.objects.filter(due).values("id")).exists()

    def _review(self):
        for approval in (approvals := waiting()):
            # Counted in reviews and not in seconds, so that a slow machine gets no more of them.
            self._kills_owed += self.chance.random() < 0.1
            email = approval.proposed_arguments
            [address], is_nudge = email["to"], email["body"].startswith("nudge")
            if approval.raised_by == "outcome_unknown":
                self._say_whether_it_went(approval, address, email["body"])
            elif self.chance.random() < 0.05:
                decide(self.owner, approval.id, approve=False, answer="regenerate")
            else:
                moment = self.people[address].moment
                if is_nudge and (moment == "approving" or (moment == "deferred" and self._may_send())):
                    self._act(address, "approving")
                decide(self.owner, approval.id, approve=True)
        return approvals

    def _say_whether_it_went(self, question, address, body):
        """As a careful person would, from the server's record."""
        went = any(text_of(message) == body for message in self.ledger.to(address))
        if not went:  # A worker that is only slow could still send it.
            self.workers.kill()
            time.sleep(0.5)
            went = any(text_of(message) == body for message in self.ledger.to(address))
        self.questions += 1
        decide(self.owner, question.id, approve=True, answer="happened" if went else "send_again")

    def _may_send(self):
        return not why_wait(self.mailbox, "email.messages")

    def _act(self, address, moment):
        fate, sent = self.people[address], self.ledger.to(address)
        if fate.is_done or len(sent) != fate.after_email:
            return
        if fate.deed == "opted_out by link":
            unsubscribe(message_with_link(sent[-1]["List-Unsubscribe"].strip(" <>").rpartition("/")[2]))
        else:
            writes = {
                "replied": letters.reply,
                "bounced": letters.bounce,
                "opted_out": lambda email: letters.reply(email, "Please unsubscribe me."),
                "away": letters.out_of_office,
            }
            self.post.deliver(self.mailbox, writes[fate.deed](sent[-1]))
        fate.is_done = True
        self.met.append(moment)

    def jump(self):
        """To a random hour after the next thing that is due. Never near a full hour, at which windows turn."""
        now, timers = timezone.now(), [Run.objects.all(), PendingJob.objects.filter(name__startswith="outreach")]
        due = min(filter(None, (rows.aggregate(at=Min("due_at"))["at"] for rows in timers)), default=now)
        target = (max(due, now) + timedelta(hours=self.chance.randint(1, 14))).replace(minute=10).astimezone(UTC)
        self._offset += (target - now).total_seconds()
        self.clock.shift(target - now)
        self.workers.set_clock(self._offset)


def text_of(message):
    return message.get_content().splitlines()[0]
