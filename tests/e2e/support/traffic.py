"""Clients that keep writing while a daemon dies, and a witness that holds it to what it said."""

import base64
import collections
import contextlib
import http.client
import itertools
import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor

from support.client import report_of
from support.log import sha256
from support.pool import PATIENCE_S
from support.times import epoch, stamp

RESEARCHERS = 5
Write = collections.namedtuple("Write", "nonce client path body")


class Stopping(Exception):
    """The daemon refused a request because it is stopping."""


GONE = (OSError, http.client.HTTPException, Stopping)


def unless_stopping(reply):
    if reply.refusal == (503, "stopping"):
        raise Stopping
    return reply


def send(write):
    return unless_stopping(write.client.send("POST", write.path, write.body, nonce=write.nonce))


class Traffic:
    """Researchers submit and cancel, an agent reports, and an onlooker collects checkpoints. A
    write that gets no answer is sent again under its nonce, before any new one."""

    def __init__(self, member, agent):
        self.pool, self.member, self.agent = member.pool, member, agent
        self.numbers, self.seconds = itertools.count(), itertools.count(self.pool.now + 1)
        self.unanswered = collections.deque()
        self.answered = []  # (write, reply)
        self.checkpoints = set()
        self.answers = threading.Semaphore(0)

    def attempt(self, write):
        try:
            reply = send(write)
        except GONE:
            self.unanswered.append(write)
            raise
        assert reply.status < 300 or reply.json["code"] == "clock_backwards", reply
        self.answered.append((write, reply))
        self.answers.release()
        return reply.json

    def write(self, client, path, body=None):
        return self.attempt(Write(f"traffic-{next(self.numbers):08}", client, path, body))

    def retry_all(self):
        with contextlib.suppress(IndexError):
            while True:
                self.attempt(self.unanswered.popleft())

    def research(self):
        self.retry_all()
        number = next(self.numbers)
        job = self.write(self.member, "/v1/jobs", {
            "model": "h100-sxm", "gpus": 1, "time_limit_seconds": 600, "command": ["train"],
            "name": f"job-{number}"})
        if number % 2:
            self.write(self.member, f"/v1/jobs/{job['id']}/cancel")

    def report(self):
        """Each attempt is reported as running until it is two seconds old, and then as ended."""
        feed = self.agent.send("GET", f"{self.agent.path}/clusters/main/attempts")
        attempts = unless_stopping(feed).json["items"]
        now = next(self.seconds)
        self.write(self.pool.admin, "/v1/clock", {"now": stamp(now)})
        ages = [now - epoch(attempt["assigned_at"]) for attempt in attempts]
        if attempts:
            self.write(self.agent, "/v1/usage", {"reports": [
                report_of(attempt, age, "completed" if age > 1 else None)
                for attempt, age in zip(attempts, ages)]})

    def look_on(self):
        self.checkpoints.add(unless_stopping(self.pool.send("GET", "/v1/ledger/checkpoint")).body)

    def steps(self):
        """What each client does, over and over."""
        return [self.report, self.look_on] + [self.research] * RESEARCHERS

    def keep_on(self, step):
        try:
            while True:
                step()
        except GONE:
            pass
        finally:
            self.answers.release(1000)  # so that nobody waits for a client that has failed

    @contextlib.contextmanager
    def running(self, until_answers):
        """Enters the block, which must end the daemon, once so many writes have been answered."""
        steps = self.steps()
        self.answers = threading.Semaphore(0)
        with ThreadPoolExecutor(len(steps)) as threads:
            ends = threads.map(self.keep_on, steps)
            for _ in range(until_answers):
                self.answers.acquire(timeout=PATIENCE_S)
            yield
            list(ends)


class Witness:
    """Keeps its own copy of the ledger, to which it only ever adds."""

    def __init__(self, pool):
        self.pool = pool
        self.leaves, self.subtrees, self.entry_of_nonce, self.name_of_job = [], {}, {}, {}
        self.in_doubt = {}  # by nonce: whether a write that was cut off turned out to be committed
        self.checked = self.checkpoints = 0

    def root(self, start, end):
        """RFC 6962, section 2.1."""
        if end - start == 1:
            return sha256(b"\0" + self.leaves[start])
        if (start, end) not in self.subtrees:
            split = start + (1 << (end - start - 1).bit_length() - 1)
            self.subtrees[start, end] = sha256(b"\1" + self.root(start, split) +
                                               self.root(split, end))
        return self.subtrees[start, end]

    def catch_up(self):
        for leaf in self.pool.leaves(start=len(self.leaves)):
            entry = json.loads(leaf)
            assert entry["entry"] == len(self.leaves)
            self.leaves.append(leaf)
            if entry["type"] == "request":
                nonce = re.search(r';nonce="(.*?)"', entry["base"])[1]
                assert nonce not in self.entry_of_nonce, "a write was done twice"
                self.entry_of_nonce[nonce] = entry["entry"]

    def check_answer(self, write, reply):
        entry = reply.headers["Ledger-Entry"]
        assert self.entry_of_nonce.get(write.nonce) == (entry and int(entry)), "a write was lost"
        assert entry or reply.status >= 400
        if write.path == "/v1/jobs":
            assert reply.json["id"] not in self.name_of_job, "an id was given twice"
            self.name_of_job[reply.json["id"]] = write.body["name"]

    def check(self, traffic):
        """The ledger has all that was answered, and extends every checkpoint that was shown."""
        self.catch_up()
        traffic.look_on()
        while traffic.checkpoints:
            _, size, root, *_ = traffic.checkpoints.pop().split(b"\n")
            assert int(size) <= len(self.leaves), "a checkpoint ran ahead of the disk"
            assert self.root(0, int(size)) == base64.b64decode(root)
            self.checkpoints += 1

        news, self.checked = traffic.answered[self.checked:], len(traffic.answered)
        for write, reply in news:
            self.check_answer(write, reply)
        for write, reply in news[-2:]:
            assert send(write).body == reply.body
        for write in traffic.unanswered:
            self.in_doubt[write.nonce] = write.nonce in self.entry_of_nonce

    def check_books(self, traffic):
        """Once every write has its answer, the jobs are just what the answers said."""
        jobs = {job["id"]: job for job in self.pool.admin.list("/v1/jobs", limit=1000)}
        assert {id: job["name"] for id, job in jobs.items()} == self.name_of_job
        seconds = {}
        for write, reply in traffic.answered:
            if write.path.endswith("/cancel"):
                told, job = reply.json, jobs[reply.json["id"]]
                assert job["cancel_requested"] == told["cancel_requested"]
                assert job["cancel_requested"] or job["state"] == told["state"]  # it had ended
            if write.path == "/v1/usage":
                for report, result in zip(write.body["reports"], reply.json["results"]):
                    if result["status"] == "accepted":
                        ran = epoch(report["through"]) - epoch(report["started_at"])
                        seconds[report["attempt"]] = max(ran, seconds.get(report["attempt"], 0))
        assert self.pool.quota()["used_gpu_seconds"] == sum(seconds.values())
