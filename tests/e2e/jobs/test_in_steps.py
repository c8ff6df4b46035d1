"""A real pool enters and ends many jobs in steps, and answers after the last."""

import contextlib
import resource
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.client import pick, refused, report_of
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


def test_a_retry_on_a_full_disk_is_not_told_that_nothing_has_changed(pool, member):
    def submit():
        return member.send("POST", "/v1/groups", {**JOB, "gpus": 1, "array": 10000,
                                                  "group": "sweep"}, nonce="the-same-nonce-again")

    _, most = room = resource.prlimit(pool.process.pid, resource.RLIMIT_FSIZE)
    with ThreadPoolExecutor() as threads:
        first = threads.submit(submit)
        while member.send("GET", "/v1/groups/sweep").status == 404:
            assert not first.done() or first.result().ok()
        resource.prlimit(pool.process.pid, resource.RLIMIT_FSIZE, (4096, most))
    refusals = [first.result().refusal, submit().refusal,
                member.send("POST", "/v1/jobs", JOB).refusal]
    resource.prlimit(pool.process.pid, resource.RLIMIT_FSIZE, room)
    assert refusals == [(503, "unfinished"), (503, "unfinished"), (503, "unavailable")]
    assert submit().ok().json["jobs"] == 10000


def test_a_cancelled_booking_frees_the_subsidy_of_all_its_jobs(pool, member):
    pool.add_fund()
    pool.add_rate("H100SXM.8x", "h100-sxm", 8, "1224.00", reserved_1m="1000.00")
    pool.add_quota("aided", "lab", 10000, subsidy_percent=40)
    manager = pool.add_user("manager", "manager", tenant="lab")
    manager.post("/v1/reservations", id="spring", instance_type="H100SXM.8x", instances=1, months=1,
                 quota="aided", starts_at=stamp(pool.now + 2 * DAY))
    member.post("/v1/groups", **JOB, array=700, reservation="spring")
    manager.post("/v1/reservations/spring/cancel")
    assert pick(pool.quota("aided"), "held_gpu_seconds", "subsidy_held") == (0, "0.00")


def test_cancelling_without_end_does_not_keep_anothers_job_from_starting(pool, member):
    """A member's cancellation passes over a colleague's jobs, so it can be repeated for ever."""
    pool.add_provider("second").put_cluster("spare")
    member.post("/v1/groups", **{**JOB, "gpus": 1}, array=10000, group="sweep", cluster="main")
    colleague, other = pool.add_user("colleague", "member", tenant="lab"), pool.add_team("other")
    under_way, over = threading.Event(), threading.Event()

    def cancel_again_and_again():
        while not over.is_set():
            colleague.post("/v1/groups/sweep/cancel")
            under_way.set()

    with ThreadPoolExecutor(16) as threads:
        for _ in range(16):
            threads.submit(cancel_again_and_again)
        try:
            assert under_way.wait(60)
            job = other.submit(cluster="spare")
            deadline = time.monotonic() + 15
            while pool.job(job)["state"] == "queued":
                assert time.monotonic() < deadline
                time.sleep(0.1)
        finally:
            over.set()


def test_the_quotas_of_an_award_expire_their_tenants_jobs_in_one_walk(pool, member):
    pool.add_tenant("part", parent="lab")
    manager = pool.add_user("manager", "manager", tenant="lab")
    below = pool.add_user("below", "member", tenant="part")
    for number in range(20):
        manager.post("/v1/quotas/lab-grant/pass", id=f"p{number}", tenant="part", gpu_hours=8)
    pool.add_quota("own", "part", ends_at=stamp(pool.now + 400 * DAY))
    below.post("/v1/groups", **JOB, array=5, group="stay", quota="own")
    below.post("/v1/groups", **JOB, array=1900, group="sweep")
    entering = len(pool.entries("step"))
    until(lambda: end_quota(pool))
    assert below.get("/v1/groups/sweep")["states"] == {"expired": 1200, "queued": 700}
    assert below.get("/v1/groups/stay")["open"] == 5
    assert len(pool.entries("step")) == entering + 2


def test_a_long_batch_of_reports_is_taken_whole_or_refused_whole(pool):
    cloud, member = pool.add_provider("cloud"), pool.add_team("lab", 400)
    cloud.put_cluster(nodes=450)
    member.post("/v1/groups", **JOB, array=450, group="sweep")
    until(lambda: member.get("/v1/groups/sweep")["states"] == {"assigned": 450})
    reports = [report_of(attempt, 2, "completed") for attempt in cloud.attempts()]
    with pool.unchanged(), refused(400, field="reports[450].through"):
        cloud.send_reports(*reports, {**reports[0], "through": "soon"})
    results = cloud.send_reports(*reports, reports[0])
    assert [result["status"] for result in results] == ["accepted"] * 450 + ["duplicate"]
    assert pool.quota()["used_gpu_seconds"] == 450 * 16 and len(pool.entries("step")) == 1
    [cause] = {charge["cause"] for charge in pool.entries("charge")}
    assert "/v1/usage" in pool.entries()[cause]["base"]
