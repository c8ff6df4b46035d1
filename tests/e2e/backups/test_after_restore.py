"""A restored pool does no harm with what it has forgotten."""

import pytest

from support.client import forgotten_record, pick, refused
from support.registering import register
from support.times import DAY, HOUR, epoch, stamp


@pytest.fixture
def waiting(pool, cloud, member):
    """Three jobs that were queued at a backup, to which the pool has just been restored."""
    first = member.submit(8)
    attempt = cloud.start(first)
    jobs = [member.submit(2) for _ in range(3)]
    backup = pool.back_up()
    member.cancel(jobs[0])
    pool.restore(backup)
    cloud.report(attempt, 60, "completed")
    return jobs


def test_queued_jobs_wait_for_their_tenants_word(pool, cloud, member, manager, waiting):
    cancelled, wanted, third = waiting
    assert not cloud.attempts()
    assert member.get(f"/v1/jobs/{wanted['id']}/why")["reason"] == "held"
    [told] = member.list("/v1/notices", kind="jobs_held")
    assert "open jobs (4)" in told["text"]
    assert member.submit()["id"] in [attempt["job"] for attempt in cloud.attempts()]

    member.cancel(cancelled)
    pool.cli("job", "confirm", wanted["id"], user=member)
    pool.restart()
    assert [pool.job(job)["state"] for job in waiting] == ["cancelled", "assigned", "queued"]
    assert pool.cli_json("user", "confirm-jobs", member.id, user=manager)["jobs"] == 1
    assert pick(pool.job(third), "state", "held_until") == ("assigned", None)


def test_they_wait_for_a_week_and_the_auditor_is_told(pool, cloud, waiting):
    [restore] = pool.entries("restore")
    assert epoch(restore["until"]) == epoch(restore["at"]) + 7 * DAY
    assert pool.job(waiting[0])["held_until"] == restore["until"]
    pool.move_to(epoch(restore["until"]) - 1)
    assert not cloud.attempts()
    pool.advance(1)
    assert len(cloud.attempts()) == 3 and pool.admin.get("/v1/info")["restored_size"] is None

    pool.cli("audit", "export", "bundle")
    said = pool.cli("audit", "verify", "bundle", "--ledger-key", pool.ledger_key).stdout
    assert f"restored from a backup, at these entries: {restore['entry']}" in said


def test_a_job_that_was_placed_is_held_if_it_comes_back_to_the_queue(pool, cloud, member):
    job = member.submit()
    pool.restore(pool.back_up())
    pool.advance(DAY)
    pool.advance(DAY)
    assert [attempt["outcome"] for attempt in pool.job(job)["attempts"]] == ["withdrawn"]


def test_nothing_is_lost_for_want_of_use_that_was_forgotten(pool, admin, cloud):
    admin.patch("/v1/policy", registration={"pending_seconds": DAY}, timers={
        "restore_hold_seconds": 40 * DAY}, quotas={"idle": {"every_months": 1, "grace_seconds": 0}})
    register(pool, "newcomer")
    pool.add_team("lapsing", lapses_at=stamp(pool.now + DAY))
    pool.add_team("idle", 1200, loses_idle=True)
    pool.restore(pool.back_up())

    def losses():
        return (bool(admin.list("/v1/notices", kind="quota_lapsed")),
                bool(pool.entries("quota_hours_lost")),
                admin.get("/v1/registrations/newcomer")["state"])

    pool.advance(40 * DAY - 1)
    assert losses() == (False, False, "pending")
    pool.advance(30 * DAY)
    assert losses() == (True, True, "expired")


def test_a_copy_that_is_only_read_keeps_its_checkpoint(pool, member):
    before = pool.checkpoint()
    pool.restore(pool.back_up())
    pool.restart()
    assert pool.checkpoint() == before and not pool.entries("restore")
    assert member.get("/v1/info")["restored_size"] == len(pool.leaves())
    assert member.submit()["held_until"] is None
    assert len(pool.entries("restore")) == 1


def test_a_forgotten_attempt_becomes_a_flag_at_the_rate_of_its_time(pool, admin, cloud, member):
    backup = pool.back_up()
    attempt = cloud.start(member.submit(2))
    pool.restore(backup)
    pool.advance(2 * HOUR)
    pool.add_rate("H100SXM.2x", "h100-sxm", 2, "999.00")

    flag = cloud.post("/v1/usage/forgotten", **forgotten_record(attempt, HOUR))["flag"]
    with pool.unchanged(), refused(409, "not_forgotten"):
        cloud.post("/v1/usage/forgotten", **forgotten_record(attempt, 2 * HOUR))
    [row] = admin.list("/v1/flags")
    assert pick(row, "id", "kind", "seconds", "gross", "subsidy", "also_elsewhere") == (
        flag, "forgotten", HOUR, "306.00", "122.40", False)
    assert pick(pool.quota(), "used_gpu_seconds", "held_gpu_seconds") == (0, 0)
    assert member.list("/v1/notices", kind="job_recalled")[0]["subject"] == row["job"]

    pool.restart()
    admin.post(f"/v1/flags/{flag}/accept", reason="Its logs agree.")
    admin.patch("/v1/policy", scheduling={"half_life_seconds": DAY})
    assert [pick(charge, "kind", "provider", "gross") for charge in member.export()] == [
        ("accepted", "cloud", "306.00")]
    pool.cli("job", "receipt", row["job"], "--output", "receipt.json", user=member)
    pool.cli("receipt", "verify", "receipt.json", "--ledger-key", pool.ledger_key)
    assert admin.post(f"/v1/jobs/{row['job']}/refund", reason="No.", whole=True)


def test_work_that_may_run_again_is_not_charged_twice_unawares(pool, admin, cloud, member):
    first = cloud.start(member.submit(8))
    job = member.submit(8, preemptible=True)
    backup = pool.back_up()
    cloud.report(first, 0, "failed")
    attempt = cloud.attempt(job)
    pool.restore(backup)
    cloud.report(first, HOUR, "failed")

    flag = cloud.post("/v1/usage/forgotten", **forgotten_record(attempt, HOUR))["flag"]
    with refused(422, "also_elsewhere"):
        admin.post(f"/v1/flags/{flag}/accept", reason="It ran.")
    member.cancel(job)
    recalled = admin.post(f"/v1/flags/{flag}/accept", reason="It ran.")["job"]
    assert pick(pool.job({"id": recalled}), "user", "gross") == (member.id, "856.80")


def test_nor_is_work_that_a_kept_attempt_has_done_since(pool, admin, cloud, member):
    job = member.submit(preemptible=True)
    kept, backup = cloud.attempt(job), pool.back_up()
    cloud.report(kept, 60, "preempted")
    lost = cloud.attempt(job)
    pool.restore(backup)
    cloud.report(kept, 600, "completed")

    flag = cloud.post("/v1/usage/forgotten", **forgotten_record(lost, 60))["flag"]
    assert pool.job(job)["state"] == "completed"
    with refused(422, "also_elsewhere"):
        admin.post(f"/v1/flags/{flag}/accept", reason="It ran.")


def test_a_second_restore_does_not_end_the_recall_of_what_the_first_lost(pool, cloud, member):
    first = pool.back_up()
    lost = cloud.start(member.submit())
    pool.restore(first)
    kept_size = len(pool.leaves())
    pool.advance(HOUR)
    pool.add_team("later")
    second = pool.back_up()
    cloud.post("/v1/usage/forgotten", **forgotten_record(lost, 60))
    pool.restore(second)

    info = cloud.get("/v1/info")
    assert info["recall_from"] == kept_size < info["restored_size"]
    cloud.post("/v1/usage/forgotten", **forgotten_record(lost, 60))
    assert [flag["seconds"] for flag in cloud.list("/v1/flags")] == [60]

    pool.advance(8 * DAY)
    pool.restore(pool.back_up())
    assert cloud.get("/v1/info")["recall_from"] == len(pool.leaves())
    with refused(409, "not_forgotten"):
        cloud.post("/v1/usage/forgotten", **forgotten_record(lost, 60, seal="another"))


def test_a_forgotten_attempt_keeps_a_quota_whose_extension_was_lost(pool, admin, cloud):
    member = pool.add_team("brief", ends_at=stamp(pool.now + HOUR))
    backup = pool.back_up()
    admin.patch("/v1/quotas/brief-grant", ends_at=stamp(pool.now + DAY))
    pool.advance(2 * HOUR)
    lost = cloud.start(member.submit())
    pool.restore(backup)
    pool.advance(3 * HOUR)

    flag = cloud.post("/v1/usage/forgotten", **forgotten_record(lost, 60))["flag"]
    admin.post(f"/v1/flags/{flag}/accept", reason="It ran.")
    assert pool.quota("brief-grant")["used_gpu_seconds"] == 60


def test_only_what_a_recent_restore_can_have_lost_is_taken(pool, cloud, member):
    kept = cloud.start(member.submit())
    pool.advance(HOUR)
    pool.add_tenant("last")
    backup = pool.back_up()
    lost = cloud.attempt(member.submit())
    pool.advance(1)
    with refused(409, "not_forgotten"):
        cloud.post("/v1/usage/forgotten", **forgotten_record(lost, 1, seal="invented"))
    pool.restore(backup)
    pool.advance(HOUR)

    with pool.unchanged():
        for record in [forgotten_record(kept, 60), forgotten_record(kept, 60, seal="invented"),
                       {**forgotten_record(lost, 60), "started_at": kept["assigned_at"]}]:
            with refused(409, "not_forgotten"):
                cloud.post("/v1/usage/forgotten", **record)
        with refused(422, "too_late"):
            cloud.post("/v1/usage/forgotten", **forgotten_record(lost, 2 * HOUR))
        for change in {"tenant": "nobody"}, {"gpus": 64}, {"cluster": "another"}:
            with refused(422, "not_chargeable") as problem:
                cloud.post("/v1/usage/forgotten", **forgotten_record(lost, 60, **change))
            assert "lab-grant" not in problem["detail"]
    pool.advance(7 * DAY)
    with refused(409, "not_forgotten"):
        cloud.post("/v1/usage/forgotten", **forgotten_record(lost, 60))


def test_a_forgotten_attempt_keeps_its_terms_and_needs_no_room_until_it_is_accepted(
        pool, admin, cloud, member):
    backup = pool.back_up()
    pool.add_team("late", 10)
    cheap = cloud.attempt(member.submit(preemptible=True))
    pool.restore(backup)
    member.submit(seconds=100 * HOUR)
    pool.advance(2 * HOUR)
    admin.patch("/v1/tenants/lab", state="suspended")
    pool.add_team("late", 10)

    cloud.post("/v1/usage/forgotten", **forgotten_record(cheap, HOUR))
    cloud.post("/v1/usage/forgotten", **forgotten_record(
        cheap, HOUR, seal="another", tenant="late", rate="999.00"))
    assert [pick(flag, "tenant", "gross") for flag in admin.list("/v1/flags")] == [
        ("lab", "107.10"), ("late", "153.00")]
    assert [flag["subsidy"] for flag in cloud.list("/v1/flags")] == [None, None]


@pytest.mark.parametrize("terms", [{}, dict.fromkeys(["rate", "quota", "reservation"])])
def test_forgotten_time_on_a_reservation_that_has_ended_is_not_paid_twice(pool, admin, cloud,
                                                                          terms):
    pool.add_rate("H100SXM.1x", "h100-sxm", 1, "153.00", reserved_1m="100.00")
    pool.add_team("lab", 1000)
    manager = pool.add_user("manager", "manager", tenant="lab")
    manager.post("/v1/reservations", id="spring", instance_type="H100SXM.1x", instances=1, months=1)
    pool.advance(700 * HOUR)
    backup = pool.back_up()
    attempt = cloud.attempt(manager.submit(seconds=10 * HOUR))
    pool.restore(backup)
    pool.advance(2 * DAY)

    record = forgotten_record(attempt, 10 * HOUR, **terms)
    flag = cloud.post("/v1/usage/forgotten", **record)["flag"]
    admin.post(f"/v1/flags/{flag}/accept", reason="It ran.")
    assert pick(pool.quota(), "gross", "used_gpu_seconds") == ("72000.00", 720 * HOUR)
