"""Each claimed second is decided once, and accepting it passes no limit."""

from decimal import Decimal

import pytest

from support.client import pick, refused
from support.times import DAY, HOUR, MINUTE, stamp


def overrun(cloud, user, seconds, **order):
    """A job of an hour that runs `seconds` more. Returns it and its flag's path."""
    job = user.submit(**order)
    assert cloud.report(cloud.start(job), HOUR + seconds, "timed_out") == "flagged"
    return job, flag_path(cloud)


def flag_path(cloud):
    return f"/v1/flags/{cloud.ids('/v1/flags')[-1]}"


def receipt_gross(pool, job, user):
    return pool.cli_json("job", "receipt", job["id"], "--output", "receipt.json",
                         user=user)["gross"]


def test_a_claim_is_decided_in_parts_and_opens_again_for_what_it_grows(pool, admin, cloud, member):
    attempt = cloud.start(job := member.submit(seconds=2 * HOUR))
    cloud.report(attempt, 1798, "completed")
    cloud.report(attempt, HOUR + 600)
    [flag] = cloud.list("/v1/flags")
    assert pick(flag, "seconds", "gross", "subsidy", "also_elsewhere") == (
        2402, "102.08", "40.83", None)
    assert pool.add_provider("rival").list("/v1/flags", provider="cloud") == []
    assert "₹102.08" in pool.cli("flag", "list").stdout

    pool.cli("flag", "accept", flag["id"], "--time", "1802s", "--reason", "Its logs agree.")
    assert pick(pool.job(job), "seconds", "gross", "subsidy") == (HOUR, "153.00", "61.20")
    with refused(422, "beyond_claim", "seconds"):
        admin.post(f"{flag_path(cloud)}/accept", reason="More", seconds=601)
    pool.cli("flag", "dismiss", flag["id"], "--reason", "Not the rest.")
    assert admin.list("/v1/flags") == []
    assert [flag["reason"] for flag in cloud.list("/v1/flags", state="all")] == ["Not the rest."]
    with refused(409, "already_decided"):
        admin.post(f"/v1/flags/{flag['id']}/accept", reason="Again")

    cloud.report(attempt, 2 * HOUR + 600)
    decided = admin.post(f"{flag_path(cloud)}/accept", reason="Yes")
    assert pick(decided, "state", "accepted_seconds", "dismissed_seconds") == (
        "accepted", 5402, 600)
    assert pick(pool.quota(), "used_gpu_seconds", "gross") == (2 * HOUR, "306.00")
    assert len(member.list("/v1/notices", kind="flag_accepted")) == 2
    assert len(admin.list("/v1/notices", kind="flag_raised")) == 2


def test_work_done_twice_is_charged_twice_only_knowingly(pool, admin, cloud, member):
    job = member.submit(seconds=2 * HOUR)
    cut_off = cloud.attempt(job)
    pool.advance(20 * MINUTE)
    pool.advance(5 * MINUTE)
    again = cloud.start(job)
    cloud.report(cut_off, HOUR, "completed")
    with pool.unchanged(), refused(422, "also_elsewhere", "charge_twice"):
        admin.post(f"{flag_path(cloud)}/accept", reason="It ran.")

    admin.post(f"{flag_path(cloud)}/accept", reason="It ran.", charge_twice=True)
    assert pick(pool.job(job), "gross", "held_gpu_seconds", "held_subsidy") == (
        "153.00", 2 * HOUR, "122.40")
    assert cloud.report(again, 2 * HOUR, "completed") == "accepted"
    assert pick(pool.job(job), "gpu_seconds", "gross") == (3 * HOUR, "459.00")
    assert pick(pool.quota(), "used_gpu_seconds", "held_gpu_seconds", "subsidy_held") == (
        3 * HOUR, 0, "0.00")
    assert receipt_gross(pool, job, member) == "459.00"


def test_accepting_passes_no_limit_even_of_a_quota_that_has_ended(pool, admin, cloud):
    pool.add_fund(budget="200.00")
    member = pool.add_team("lab", 2, subsidy_percent=40, subsidy_cap="100.00",
                           ends_at=stamp(pool.now + DAY))
    attempt = cloud.start(member.submit())
    cloud.report(attempt, 3 * HOUR)
    accept = f"{flag_path(cloud)}/accept"

    def refusal(status, code, **fields):
        with pool.unchanged(), refused(status, code) as problem:
            admin.post(accept, reason="Yes", **fields)
        return problem["detail"]

    refusal(409, "attempt_open")
    cloud.report(attempt, 3 * HOUR, "timed_out")
    pool.advance(DAY)
    pool.add_team("next", subsidy_percent=40, subsidy_cap="120.00")
    assert "2 GPU-hours, and the quota `lab-grant` has 1 left" in refusal(422, "quota_exceeded")
    assert "61.20 of subsidy, and the quota `lab-grant` has 38.80" in refusal(
        422, "subsidy_exhausted", seconds=HOUR)
    assert "30.60 from the fund `mission`, which has 18.80" in refusal(
        422, "fund_exceeded", seconds=1800)
    admin.post(accept, reason="Yes", seconds=900)
    assert pool.fund()["available"] == "3.50"


def test_a_job_that_allows_it_gets_what_the_cap_has_left(pool, admin, cloud):
    pool.add_fund()
    member = pool.add_team("lab", subsidy_percent=40, subsidy_cap="100.00")
    job, flag = overrun(cloud, member, HOUR, allow_unsubsidised=True)
    admin.post(f"{flag}/accept", reason="Yes")
    assert pick(pool.job(job), "gross", "subsidy") == ("306.00", "100.00")


@pytest.mark.parametrize("final_hours, flag_state", [(3, "accepted"), (0, "withdrawn")])
def test_accepted_seconds_go_back_with_the_claim(pool, admin, cloud, member, final_hours,
                                                 flag_state):
    pool.move_to("2026-03-31T22:00:00+05:30")
    attempt = cloud.start(job := member.submit())
    cloud.report(attempt, HOUR)
    pool.advance(2 * DAY)
    cloud.report(attempt, 4 * HOUR)
    admin.post(f"{flag_path(cloud)}/accept", reason="Yes")
    assert [pick(row, "period", "kind", "gross") for row in admin.export()[1:]] == [
        ("2026-03", "accepted", "153.00"), ("2026-04", "accepted", "306.00")]

    cloud.report(attempt, final_hours * HOUR, "completed")
    assert pool.job(job)["gross"] == pool.quota()["gross"] == f"{153 * final_hours}.00"
    assert [flag["state"] for flag in admin.list("/v1/flags", state="all")] == [flag_state]
    assert admin.export()[-1]["kind"] == "retracted"
    assert receipt_gross(pool, job, member) == pool.job(job)["gross"]


def test_a_bound_jobs_seconds_come_out_of_idle_time_within_the_term(pool, admin, cloud, manager):
    pool.add_rate("H100SXM.1x", "h100-sxm", 1, "153.00", reserved_1m="100.00")
    admin.patch("/v1/quotas/lab-grant", gpu_hours=720)
    manager.post("/v1/reservations", id="spring", instance_type="H100SXM.1x", instances=1, months=1)
    cloud.report(cloud.start(manager.submit()), 721 * HOUR, "completed")
    flag = flag_path(cloud)
    assert pool.quota()["subsidy_held"] == "0.00"
    with pool.unchanged(), refused(422, "reservation_exceeded"):
        admin.post(f"{flag}/accept", reason="Yes")

    admin.post(f"{flag}/accept", reason="Yes", seconds=720 * HOUR)
    assert sum(Decimal(row["gross"]) for row in admin.export() if row["kind"] == "idle") == 0
    assert pick(pool.quota(), "used_gpu_seconds", "gross", "subsidy_used", "subsidy_held") == (
        720 * HOUR, "72000.00", "28800.00", "0.00")


def test_a_running_reservation_keeps_what_its_jobs_hold(pool, admin, cloud, manager):
    pool.add_rate("H100SXM.1x", "h100-sxm", 1, "153.00", reserved_1m="100.00")
    admin.patch("/v1/quotas/lab-grant", gpu_hours=720)
    manager.post("/v1/reservations", id="spring", instance_type="H100SXM.1x", instances=1, months=1)
    _, flag = overrun(cloud, manager, 2 * HOUR)
    manager.submit(seconds=700 * HOUR)
    manager.submit(seconds=18 * HOUR)
    with refused(422, "reservation_exceeded") as problem:
        admin.post(f"{flag}/accept", reason="Yes")
    assert "has only 1h" in problem["detail"]
    admin.post(f"{flag}/accept", reason="Yes", seconds=HOUR)
    assert pick(pool.quota(), "used_gpu_seconds", "held_gpu_seconds", "subsidy_held") == (
        2 * HOUR, 718 * HOUR, "28720.00")


def test_a_flag_is_decided_as_it_was_seen_and_shows_both_parts(pool, admin, cloud, member):
    cloud.report(cloud.start(job := member.submit()), HOUR + 1800, "timed_out")
    [flag] = admin.list("/v1/flags")
    target = f"/v1/flags/{flag['id']}"
    seen = {target: admin.get(target)}
    admin.post(f"{target}/accept", seconds=600, reason="It was saving.", seen=seen)
    with pool.unchanged(), refused(409, "changed"):
        admin.post(f"{target}/dismiss", reason="No", seen=seen)
    admin.post(f"{target}/dismiss", reason="Not the rest.")

    for command in ("list", "--state", "all"), ("show", flag["id"]):
        said = pool.cli("flag", *command, user=cloud).stdout
        assert all(part in said for part in ("partly accepted", "10m", "20m")), said
    assert [attempt["seconds"] for attempt in pool.job(job)["attempts"]] == [HOUR + 600]
