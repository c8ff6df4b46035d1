"""gpupool replay, from a trace on disk to the totals in the books."""

import contextlib
import csv
import os
import pty
import signal
import subprocess
from decimal import Decimal

import pytest

from support.client import pick
from support.pool import BIN, PATIENCE_S, START, environment
from support.sites.agent import until
from support.times import epoch

HEADER = "tenant,submit_seconds,run_seconds,gpus\n"
TOTALS = ("jobs", "gpu_seconds", "gross", "subsidy", "payable")


def arguments(pool, trace, nodes=1, gpus=8, model="h100-sxm", subsidy=40):
    """`trace` is a file, or the text of one."""
    if isinstance(trace, str):
        (pool.home / "trace.csv").write_text(trace)
        trace = "trace.csv"
    return ["replay", str(trace), f"--nodes={nodes}", f"--gpus-per-node={gpus}",
            f"--model={model}", *([f"--subsidy={subsidy}"] if subsidy else [])]


def replay(pool, trace, **options):
    return pool.cli_json(*arguments(pool, trace, **options))


def starts(pool):
    """By line of the trace, the second at which its job started."""
    jobs = sorted(pool.admin.list("/v1/jobs"), key=lambda job: int(job["name"].split()[1]))
    return [epoch(job["started_at"]) - epoch(START) for job in jobs]


@pytest.fixture
def priced(pool):
    pool.add_rates()
    return pool


def test_helios_costs_the_published_prices_and_starts_as_simulated(pool, admin, data):
    pool.cli("rates", "import", data / "indiaai-prices.csv")
    totals = replay(pool, data / "traces/helios.csv", nodes=22)
    assert pick(totals, *TOTALS) == (1867, 425944113, "18102625.12", "7241049.67", "10861575.45")

    pool.cli("simulate", data / "traces/helios.csv", "--nodes=22", "--gpus-per-node=8",
             "--output=starts.csv", user=None)
    with open(pool.home / "starts.csv", newline="") as file:
        simulated = sorted(csv.DictReader(file), key=lambda row: int(row["line"]))
    assert any(row["start_seconds"] != row["fifo_start_seconds"] for row in simulated)
    assert starts(pool) == [int(row["start_seconds"]) for row in simulated]

    quotas = admin.list("/v1/quotas")
    assert len(quotas) == 12
    assert {pick(quota, "held_gpu_seconds", "subsidy_held") for quota in quotas} == {(0, "0.00")}
    rows = admin.export()
    for column in TOTALS[1:]:
        assert sum(Decimal(row[column]) for row in rows) == Decimal(totals[column])

    pool.cli("audit", "export", "bundle")
    verdict = pool.cli_json("audit", "verify", "bundle", "--ledger-key", pool.ledger_key, user=None)
    assert pick(verdict, "ok", "entries") == (True, len(pool.leaves()))


def test_a_second_ends_its_jobs_together_and_then_takes_arrivals_in_order(priced):
    replay(priced, HEADER + "a,0,100,4\na,0,100,4\nb,100,50,8\nc,100,50,8\na,10,20,8\n")
    assert starts(priced) == [0, 0, 120, 170, 100]
    reports = [entry for entry in priced.entries("request")
               if entry.get("body", "").count('"completed"') == 2]
    assert len(reports) == 1


def test_a_job_stops_at_its_limit_and_one_of_no_length_costs_nothing(priced):
    trace = HEADER.replace("\n", ",time_limit_seconds\n") + "a,0,7200,8,3600\na,0,0,8,\na,0,60,1,\n"
    totals = replay(priced, trace, subsidy=None)
    assert pick(totals, *TOTALS) == (3, 28860, "1226.55", "0.00", "1226.55")
    jobs = priced.admin.list("/v1/jobs")
    assert [job["state"] for job in jobs] == ["timed_out", "completed", "completed"]
    assert jobs[2]["time_limit_seconds"] == 120


def test_starts_are_reported_late_but_before_the_pool_withdraws_them(priced):
    replay(priced, HEADER + "a,0,899,1\na,0,900,1\na,1,5000,1\na,2000,900,1\n")
    assert starts(priced) == [0, 0, 1, 2000]
    assert priced.entries("timer") == []
    batches = [entry["body"].count('"attempt"') for entry in priced.entries("request")
               if '"reports"' in entry.get("body", "")]
    assert batches == [3, 1, 1, 1, 1]


def test_it_plays_the_output_of_sacct(priced):
    totals = replay(priced, "JobID|Account|Submit|Elapsed|AllocTRES\n"
                            "7|lab|2025-09-12T14:06:12|01:00:00|gres/gpu=2\n"
                            "7.batch|lab|2025-09-12T14:06:12|01:00:00|gres/gpu=2\n")
    assert pick(totals, "jobs", "gross") == (1, "306.00")
    assert totals["left_out"] == [{"reason": "step", "rows": 1, "lines": [3]}]
    assert starts(priced) == [0]


def test_more_ends_in_a_second_than_one_request_may_report(priced):
    totals = replay(priced, HEADER + "a,0,3600,1\n" * 1001, nodes=126)
    assert pick(totals, "jobs", "gpu_seconds", "held_gpu_seconds") == (1001, 1001 * 3600, 0)


def test_tenants_keep_their_names_and_stay_apart(priced):
    names = ["Vision Lab (Pune)", "vision lab, pune", "भाषा", "தமிழ்", "x" * 150]
    totals = replay(priced, HEADER + "".join(f'"{name}",0,60,1\n' for name in names))
    assert [pick(tenant, "name", "jobs") for tenant in totals["tenants"]] == [
        (name, 1) for name in names]
    assert totals["tenants"][0]["id"] == "replay-1.vision-lab-pune"
    for tenant in totals["tenants"]:
        assert priced.admin.get(f"/v1/tenants/{tenant['id']}")["name"] == tenant["name"]


def test_two_replays_and_the_pools_own_jobs_do_not_mix(pool, cloud, member):
    trace = HEADER + "a,0,3600,8\nb,5,1800,2\n"
    first, second = replay(pool, trace), replay(pool, trace)
    assert pick(first, *TOTALS) == pick(second, *TOTALS) == (
        2, 32400, "1377.00", "550.80", "826.20")
    assert (first["id"], second["id"]) == ("replay-1", "replay-2")
    assert cloud.attempts() == []

    member.submit(gpus=8)
    assert pool.job(member.submit(gpus=8))["state"] == "queued"


def test_a_price_that_rises_meanwhile_refuses_no_job(priced):
    priced.add_rate("H100SXM.1x", "h100-sxm", 1, "1000.00", effective_from=priced.now + 10)
    trace = HEADER.replace("\n", ",time_limit_seconds\n") + "a,20,3600,1,3600\n"
    assert replay(priced, trace, subsidy=100)["subsidy"] == "1000.00"


@pytest.mark.parametrize("rows, options, words", [
    ("a,0,60,16\na,9,60,24\n", {}, ["line 3", "--nodes 3"]),
    ("a,0,60,8\n", {"nodes": 4, "gpus": 4}, ["line 2", "--gpus-per-node 8"]),
    ("a,0,60,1\n", {"model": "h100"}, ["no rate", "h100"]),
    ("a,0,60,1\na,0,soon,1\n", {}, ["line 3", "run_seconds"]),
    ("a,-1,60,1\n", {}, ["line 2", "submit_seconds"]),
    ("a,0,60,0\n", {}, ["line 2", "gpus"]),
    ("a,0,60,1\n" + "x" * 201 + ",0,60,1\n", {}, ["line 3", "tenant"]),
    ("a,0,60,1\nb,5,60,2\nTotal,5,120,3\n", {}, ["line 4", "adds up"]),
    ("", {}, ["trace.csv"]),
])
def test_a_trace_that_cannot_run_is_refused_before_any_write(priced, rows, options, words):
    before = priced.checkpoint()
    complaint = priced.cli(*arguments(priced, HEADER + rows, **options), status=1).stderr
    assert all(word in complaint for word in words), complaint
    assert priced.checkpoint() == before


def test_it_needs_an_administrator_a_rehearsal_and_no_rival(make_pool, pool, member):
    trace = HEADER + "a,0,60,1\n"
    rival = member.submit()
    before = pool.checkpoint()
    assert "administrator" in pool.cli(*arguments(pool, trace), user=member, status=1).stderr
    assert f"job cancel {rival['id']}" in pool.cli(*arguments(pool, trace), status=1).stderr
    assert pool.checkpoint() == before

    real = make_pool(rehearsal=None)
    assert "--rehearsal" in real.cli(*arguments(real, trace), status=1).stderr


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupted_replay_suspends_its_provider(priced, stop):
    trace = HEADER + "".join(f"a,{10 * n},5,1\n" for n in range(20000))
    with subprocess.Popen(
            ["env", "--default-signal", BIN / "gpupool", "--url", priced.url,
             "--key", priced.admin.key_file, *arguments(priced, trace)], cwd=priced.home,
            env=environment(priced.home), stderr=subprocess.PIPE, text=True) as replaying:
        until(lambda: priced.admin.get("/v1/jobs?limit=1")["items"])
        replaying.send_signal(stop)
        assert "The replay was stopped" in replaying.communicate(timeout=PATIENCE_S)[1]
    assert replaying.returncode == 128 + stop
    assert priced.admin.get("/v1/providers/replay-1")["state"] == "suspended"


def test_only_a_terminal_gets_a_progress_bar(priced):
    command = arguments(priced, HEADER + "a,0,60,1\nb,0,3600,1\n")
    done = priced.cli(*command)
    assert "₹155.55" in done.stdout and "%" not in done.stderr

    screen, terminal = pty.openpty()
    subprocess.run(
        [BIN / "gpupool", "--url", priced.url, "--key", priced.admin.key_file, *command],
        cwd=priced.home, env=environment(priced.home, TERM="xterm"), stdout=subprocess.DEVNULL,
        stderr=terminal, timeout=PATIENCE_S, check=True)
    os.close(terminal)
    drawn = b""
    with open(screen, "rb", buffering=0) as output, contextlib.suppress(OSError):
        while more := output.read(4096):
            drawn += more
    assert b" 50%  1 of 2 jobs" in drawn
