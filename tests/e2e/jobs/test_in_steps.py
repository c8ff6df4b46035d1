"""A real pool enters and ends many jobs in steps, and answers after the last."""

import contextlib
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.client import pick, refused
from support.sites.agent import until
from support.times import DAY, stamp

JOB = {"model": "h100-sxm", "gpus": 8, "time_limit_seconds": 60, "command": ["train"]}
HOLD = 8 * 60


@pytest.fixture
def pool(make_pool):
    pool = make_pool(rehearsal=None)
    pool.add_rates()
    return pool


@pytest.fixture
def member(pool):
    pool.add_provider("cloud").put_cluster()
    return pool.add_team("lab", 400)


def end_quota(pool):
    return pool.admin.send("PATCH", "/v1/quotas/lab-grant",
                           {"ends_at": stamp(int(time.time()))}).status == 200


def test_an_array_keeps_its_terms_and_order_from_step_to_step(pool, member):
    pool.add_fund()
    pool.add_rate("A100.8x", "a100", 8, "800.00")
    pool.add_quota("soon", "lab", 100, subsidy_percent=40, ends_at=stamp(pool.now + DAY))
    terms = {**JOB, "name": "try", "env": {"RATE": "0.1"}, "priority": 3, "region": "south",
             "other_models": ["a100"], "allow_unsubsidised": True}
    priced = member.post("/v1/groups/dry-run", **terms, array=1200)
    group = member.post("/v1/groups", **terms, array=1200)
    assert pick(group, "jobs", "max_gross", "max_subsidy") == pick(priced, "jobs", "max_gross",
                                                                   "max_subsidy")
    assert len(pool.entries("step")) == 2

    jobs = member.list("/v1/jobs", group=group["id"])
    assert [job["array_index"] for job in jobs] == list(range(1200))
    assert [job["quota"] for job in jobs] == ["soon"] * 750 + ["lab-grant"] * 450
    alone, last = (member.get(f"/v1/jobs/{job['id']}") for job in (member.post(
        "/v1/jobs", **terms), jobs[-1]))
    own = {"id", "group", "array_index", "submitted_at", "queued_at"}
    assert {name for name in alone if alone[name] != last[name]} <= own
    assert {entry["cause"] for entry in pool.entries("job")[:1200]} == {int(group["id"][1:])}


def test_thousands_are_cancelled_with_one_notice(pool, member):
    member.post("/v1/groups", **JOB, array=1500, group="sweep")
    entering = len(pool.entries("step"))
    reply = member.post("/v1/groups/sweep/cancel")
    assert pool.quota()["held_gpu_seconds"] == HOLD
    assert reply == member.get("/v1/groups/sweep")
    assert reply["states"] == {"assigned": 1, "cancelled": 1499}
    assert len(pool.entries("step")) == entering + 2
    [notice] = member.list("/v1/notices")
    assert "1499 waiting jobs" in notice["text"]


def test_a_users_jobs_are_cancelled_and_a_quotas_expire(pool, member):
    other = pool.add_user("other", "member", tenant="lab")
    for user in member, other:
        user.post("/v1/groups", **JOB, array=700, group=user.id)
    assert pool.admin.post("/v1/users/other/cancel-jobs") == {"user": "other", "jobs": 700}
    until(lambda: end_quota(pool))
    assert member.get("/v1/groups/other")["states"] == {"cancelled": 700}
    assert member.get("/v1/groups/lab-member")["states"] == {"assigned": 1, "expired": 699}


def test_a_cancellation_takes_in_the_rest_of_an_array_that_is_being_entered(pool, member):
    with ThreadPoolExecutor() as threads:
        entered = threads.submit(member.post, "/v1/groups", **JOB, array=3000, group="sweep")
        while member.send("POST", "/v1/groups/sweep/cancel").status == 404:
            assert not (entered.done() and entered.exception())
        assert entered.result()["jobs"] == 3000
    assert member.get("/v1/groups/sweep")["open"] <= 1
    assert pool.quota()["held_gpu_seconds"] <= HOLD


def test_an_array_is_finished_after_a_crash_and_its_retry_gets_the_whole_reply(pool, member):
    def submit():
        return member.send("POST", "/v1/groups", {**JOB, "array": 3000, "group": "sweep"},
                           nonce="the-same-nonce-each-time")

    with ThreadPoolExecutor() as threads:
        first = threads.submit(submit)
        while member.send("GET", "/v1/groups/sweep").status == 404:
            assert not first.done() or first.result().ok()
        pool.kill()
        with contextlib.suppress(OSError):
            first.result()
    pool.start()
    again = submit()
    assert (again.status, again.json["jobs"]) == (201, 3000)
    assert submit().body == again.body
    assert pool.quota()["held_gpu_seconds"] == 3000 * HOLD


def test_jobs_that_are_yet_to_be_entered_count_against_the_limits(pool, member):
    pool.restart("--daily-mib", "1")
    with refused(422, "too_much_today"):
        member.post("/v1/groups", **JOB, array=3000)
    assert pool.quota()["held_gpu_seconds"] == 0


def test_the_whole_queue_outlives_a_change_of_policy(pool, member):
    member.post("/v1/groups", **JOB, array=2500, group="sweep")
    pool.admin.patch("/v1/policy", metering={"stop_grace_seconds": 45})
    last = member.get("/v1/jobs", order="newest", limit=1)["items"][0]["id"]
    assert member.get(f"/v1/jobs/{last}/why")["state"] == "queued"
    pool.admin.put("/v1/providers/cloud/clusters/main", region="south", nodes=[
        {"name": f"n{number}", "model": "h100-sxm", "gpus": 1000} for number in range(1, 22)])
    until(lambda: member.get("/v1/groups/sweep")["states"] == {"assigned": 2500})
