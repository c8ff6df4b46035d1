"""The heaviest things that one party may do, each at a usual size and at ten times that: how long
it takes, and the longest that another tenant's submission waits meanwhile.

The pools are stocked through the API by the tests' own client."""

import http.client
import itertools
import json
import multiprocessing
import subprocess
import sys
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from pools import Figures, say

sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))
import support.pool  # noqa: E402
from support.client import report_of  # noqa: E402
from support.times import DAY, stamp  # noqa: E402

JOB = {"model": "h100-sxm", "gpus": 1, "time_limit_seconds": 60, "command": ["train"]}
CHARGES_A_MONTH = 200
Act = Callable[[], object]


def send(client: Any, method: str, path: str, body: object = None) -> Any:
    """Without the tests' checks of the exchange, which would be most of the time."""
    data = body if isinstance(body, bytes) else json.dumps(body or {}).encode()
    connection = http.client.HTTPConnection("127.0.0.1", client.pool.port)
    connection.request(method, path, data, client.sign(method, path, data))
    return connection.getresponse()


def do(client: Any, method: str, path: str, body: object = None,
       status: range = range(300)) -> None:
    with send(client, method, path, body) as reply:
        text = reply.read()
        if reply.status not in status:
            sys.exit(f"{method} {path}: {text[:500]!r}")


class Stage:
    """A pool whose one cluster has never called, so that jobs stay queued."""

    def __init__(self, folder: Path, rehearsal: str | None) -> None:
        self.pool = pool = support.pool.Pool(folder, rehearsal=rehearsal,
                                             policy={"timers": {"silence_seconds": 1}})
        pool.start()
        pool.add_rates()
        pool.add_rate("H100SXM.1x", "h100-sxm", 1, "153.00", reserved_1m="134.10")
        self.cloud = pool.add_provider("cloud")
        pool.admin.post("/v1/imports/inventory", rows=[inventory_row("idle", 0, gpus=1024)])
        self.member = pool.add_team("lab", 10**7, starts_at=stamp(pool.now - DAY))
        self.manager = pool.add_user("manager", "manager", tenant="lab")
        self.bystander = pool.add_team("other", 10**7)

    def queue(self, count: int, **fields: object) -> None:
        for left in range(count, 0, -10000):
            do(self.member, "POST", "/v1/groups",
               {**JOB, "group": "sweep", "array": min(left, 10000), **fields})

    def wait_until_none(self, state: str) -> None:
        while self.member.get("/v1/jobs", state=state, order="newest", limit=1)["items"]:
            time.sleep(0.02)


def inventory_row(cluster: str, node: int, gpus: int = 8) -> Figures:
    return {"provider": "cloud", "cluster": cluster, "region": "south", "name": f"n{node}",
            "model": "h100-sxm", "gpus": gpus}


def array(stage: Stage, size: int) -> Act:
    return lambda: stage.queue(size)


def largest_array(stage: Stage, size: int) -> Act:
    return lambda: stage.queue(size, env={"SETTINGS": "x" * 1500})


def dry_run_over_quotas(stage: Stage, size: int) -> Act:
    stage.pool.add_tenant("part", parent="lab")
    below = stage.pool.add_user("below", "member", tenant="part")
    for number in range(size - 1):
        do(stage.manager, "POST", "/v1/quotas/lab-grant/pass",
           {"id": f"part-{number}", "tenant": "part", "gpu_hours": 1})
    body = {**JOB, "time_limit_seconds": 3600, "array": size - 1}
    return lambda: do(below, "POST", "/v1/groups/dry-run", body)


def booking_after_cancelled(stage: Stage, size: int) -> Act:
    def book(number: int, starts_in_s: int) -> None:
        do(stage.manager, "POST", "/v1/reservations",
           {"id": f"r{number}", "instance_type": "H100SXM.1x", "instances": 1, "months": 1,
            "starts_at": stamp(stage.pool.now + starts_in_s)})

    for number in range(size):
        book(number, 2 * DAY + number)
        do(stage.manager, "POST", f"/v1/reservations/r{number}/cancel")
    return lambda: book(size, DAY)


def placing_under_a_cap(stage: Stage, size: int) -> Act:
    stage.pool.admin.patch("/v1/quotas/lab-grant", max_gpus=size)
    stage.pool.admin.patch("/v1/tenants/lab", max_gpus=size)
    stage.pool.admin.patch("/v1/policy", timers={"silence_seconds": 3600})
    stage.queue(size)

    def act() -> None:
        stage.cloud.put_cluster(nodes=size // 8 + 100)
        stage.wait_until_none("queued")
    return act


def cancelling(stage: Stage, size: int) -> Act:
    stage.queue(size)
    return lambda: do(stage.member, "POST", "/v1/groups/sweep/cancel")


def expiry(stage: Stage, size: int) -> Act:
    stage.queue(size)

    def act() -> None:
        stage.pool.admin.patch("/v1/quotas/lab-grant", ends_at=stamp(int(time.time())))
        stage.wait_until_none("queued")
    return act


def expiry_of_a_family(stage: Stage, size: int) -> Act:
    stage.pool.add_tenant("part", parent="lab")
    below = stage.pool.add_user("below", "member", tenant="part")
    for number in range(size - 1):
        do(stage.manager, "POST", "/v1/quotas/lab-grant/pass",
           {"id": f"part-{number}", "tenant": "part", "gpu_hours": 1})
    do(below, "POST", "/v1/groups", {**JOB, "array": 10 * size})
    return lambda: stage.pool.admin.patch("/v1/quotas/lab-grant", ends_at=stamp(int(time.time())))


def changing_a_cap(stage: Stage, size: int) -> Act:
    stage.queue(size)
    return lambda: stage.pool.admin.patch("/v1/quotas/other-grant", max_gpus=8)


def changing_the_policy(stage: Stage, size: int) -> Act:
    stage.queue(size)

    def act() -> None:
        stage.pool.admin.patch("/v1/policy", metering={"stop_grace_seconds": 45})
        time.sleep(size / 10**5)
    return act


def suspending(stage: Stage, size: int) -> Act:
    stage.queue(size)

    def act() -> None:
        do(stage.manager, "PATCH", f"/v1/users/{stage.member.id}", {"state": "suspended"})
        do(stage.manager, "POST", f"/v1/users/{stage.member.id}/cancel-jobs")
    return act


def varied_queue(stage: Stage, size: int) -> Act:
    """The work is a hundred more submissions, each of which starts a pass."""
    others = [f"other-{number}" for number in range(7)]
    for model in others:
        stage.pool.add_rate(model, model, 1, "1.00")
    stage.pool.admin.patch("/v1/policy", timers={"silence_seconds": 3600})
    stage.cloud.put_cluster(gpus=1)
    for order in itertools.islice(itertools.permutations(others), size):
        do(stage.member, "POST", "/v1/jobs", {**JOB, "other_models": order})
    return lambda: [do(stage.manager, "POST", "/v1/jobs", JOB) for _ in range(100)]


def listing(stage: Stage, size: int) -> Act:
    stage.queue(size)
    return lambda: stage.pool.cli("job", "list", user=stage.member)


def export_by_tenant(stage: Stage, months: int) -> Act:
    """In a rehearsal, since it needs months to pass."""
    stage.pool.admin.patch("/v1/quotas/lab-grant", ends_at=stamp(stage.pool.now + 3000 * DAY))
    stage.pool.admin.patch("/v1/quotas/other-grant", ends_at=stamp(stage.pool.now + 3000 * DAY))
    for _ in range(months):
        stage.queue(CHARGES_A_MONTH)
        reports = [report_of(attempt, 30, "completed") for attempt in stage.cloud.attempts("idle")]
        do(stage.cloud, "POST", "/v1/usage", {"reports": reports})
        stage.pool.advance(31 * DAY)
    return lambda: stage.member.export(by="tenant")


def import_of_clusters(stage: Stage, size: int) -> Act:
    rows = [inventory_row(f"c{number}", 0) for number in range(size)]
    return lambda: do(stage.cloud, "POST", "/v1/imports/inventory", {"rows": rows})


def inventory(stage: Stage, size: int) -> Act:
    nodes = [{"name": f"n{number}", "model": "h100-sxm", "gpus": 8} for number in range(size)]
    return lambda: do(stage.cloud, "PUT", f"{stage.cloud.path}/clusters/main",
                      {"region": "south", "nodes": nodes})


def import_of_nodes(stage: Stage, size: int) -> Act:
    rows = [inventory_row("main", number) for number in range(size)]
    return lambda: do(stage.cloud, "POST", "/v1/imports/inventory", {"rows": rows})


def import_into_large_clusters(stage: Stage, size: int) -> Act:
    nodes = [{"name": f"n{number}", "model": "h100-sxm", "gpus": 8} for number in range(size)]
    rows = [inventory_row(f"c{number}", 0, gpus=4) for number in range(10)]
    for row in rows:
        do(stage.cloud, "PUT", f"{stage.cloud.path}/clusters/{row['cluster']}",
           {"region": "south", "nodes": nodes})
    return lambda: do(stage.cloud, "POST", "/v1/imports/inventory", {"rows": rows})


def usage_reports(stage: Stage, size: int) -> Act:
    stage.pool.admin.patch("/v1/policy", timers={"silence_seconds": 3600})
    stage.cloud.put_cluster(nodes=size // 8 + 1)
    stage.queue(size, cluster="main")
    stage.wait_until_none("queued")
    reports = [report_of(attempt, 1, "completed") for attempt in stage.cloud.attempts()]
    return lambda: do(stage.cloud, "POST", "/v1/usage", {"reports": reports})


def import_of_quotas(stage: Stage, size: int) -> Act:
    rows = [{"id": f"q{number}", "tenant": "lab", "gpu_hours": 1,
             "ends_at": stamp(stage.pool.now + 30 * DAY)} for number in range(size)]
    return lambda: do(stage.pool.admin, "POST", "/v1/imports/quotas", {"rows": rows})


def import_of_tenants(stage: Stage, size: int) -> Act:
    rows = [{"id": f"t{number}", "name": "New", "category": "startup"} for number in range(size)]
    return lambda: do(stage.pool.admin, "POST", "/v1/imports/tenants", {"rows": rows})


def empty_rows(stage: Stage, size: int) -> Act:
    body = b'{"rows":[%s]}' % b",".join([b"{}"] * size)
    return lambda: do(stage.cloud, "POST", "/v1/imports/inventory", body, range(400, 423))


def secret_during_a_backup(stage: Stage, size: int) -> Act:
    """The pool is read for as long as a large backup would read it."""
    stage.queue(size)
    stage.member.set_secret("TOKEN", "old")

    def act() -> None:
        script = ("import sqlite3, sys; db = sqlite3.connect(sys.argv[1]); db.execute('BEGIN');"
                  "db.execute('SELECT count(*) FROM jobs'); print(flush=True); sys.stdin.read()")
        with subprocess.Popen([sys.executable, "-c", script, stage.pool.directory / "pool.db"],
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE) as reader:
            assert reader.stdout
            reader.stdout.readline()
            do(stage.member, "PUT", "/v1/secrets/TOKEN", {"value": "new", "version": 1},
               range(503, 504))
    return act


# Each with its larger size.
CASES: dict[str, tuple[Callable[[Stage, int], Act], int]] = {
    "an array, jobs": (array, 10000),
    "an array with 1.5 KB of `env`": (largest_array, 10000),
    "a dry run of an array that takes a quota for each job": (dry_run_over_quotas, 1000),
    "a booking, after so many were cancelled": (booking_after_cancelled, 4000),
    "placing an array under `max_gpus`": (placing_under_a_cap, 4000),
    "cancelling a group": (cancelling, 100000),
    "suspending a user, and cancelling its jobs": (suspending, 100000),
    "a quota ends with jobs queued": (expiry, 100000),
    "so many quotas end together, with ten jobs queued for each": (expiry_of_a_family, 1000),
    "changing `max_gpus`, beside another tenant's queue": (changing_a_cap, 100000),
    "changing the policy, with jobs queued": (changing_the_policy, 100000),
    "replacing a secret during a backup of so many jobs": (secret_during_a_backup, 10000),
    "100 submissions beside jobs that all differ": (varied_queue, 4000),
    "`job list`": (listing, 100000),
    "the export by tenant, months": (export_by_tenant, 60),
    "a batch of final reports": (usage_reports, 1000),
    "an inventory, nodes": (inventory, 20000),
    "an import of clusters of one node": (import_of_clusters, 20000),
    "an import of one cluster's nodes": (import_of_nodes, 20000),
    "an import of a row for each of ten clusters, nodes in each": (import_into_large_clusters,
                                                                   20000),
    "an import of tenants": (import_of_tenants, 20000),
    "an import of quotas": (import_of_quotas, 20000),
    "an import of empty rows, refused": (empty_rows, 2700000),
}


def stand_by(stage: Stage, pipe: Connection) -> None:
    """Submits until it is told to stop, and answers with its longest wait."""
    longest_s = 0.0
    pipe.send(None)
    while not pipe.poll(0.002):
        began = time.monotonic()
        do(stage.bystander, "POST", "/v1/jobs", {**JOB, "cluster": "idle"})
        longest_s = max(longest_s, time.monotonic() - began)
    pipe.send(longest_s)


def measure_case(folder: Path, prepare: Callable[[Stage, int], Act], size: int) -> Figures:
    stage = Stage(folder, support.pool.START if prepare is export_by_tenant else None)
    try:
        act = prepare(stage, size)
        ours, theirs = multiprocessing.Pipe()
        bystander = multiprocessing.get_context("fork").Process(target=stand_by,
                                                                args=(stage, theirs), daemon=True)
        bystander.start()
        ours.recv()
        began = time.monotonic()
        act()
        took_s = time.monotonic() - began
        time.sleep(0.05)
        ours.send(None)
        return {"size": size, "ms": 1000 * took_s, "wait_ms": 1000 * ours.recv()}
    finally:
        stage.pool.stop()


def measure(programs: Path, folder: Path, scale: float = 1) -> Figures:
    support.pool.BIN = programs
    figures = {}
    for number, (name, (prepare, size)) in enumerate(CASES.items()):
        say(f"Measuring: {name}")
        figures[name] = [measure_case(folder / f"{number}-{part}", prepare,
                                      max(2, int(size * scale) // part)) for part in (10, 1)]
    return figures
