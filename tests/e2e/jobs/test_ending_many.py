"""Many jobs that end together: a group, a user's, or those of a quota."""

from support.client import pick, refused
from support.times import DAY, HOUR, stamp

JOB = {"model": "h100-sxm", "gpus": 8, "time_limit_seconds": 60, "command": ["train"]}


def told(client):
    return [pick(notice, "kind", "subject") for notice in client.list("/v1/notices")]


def test_a_cancelled_group_gets_one_notice_for_the_jobs_that_never_ran(cloud, member):
    member.post("/v1/groups", **JOB, array=40, group="sweep")
    [placed] = cloud.attempts()
    assert member.post("/v1/groups/sweep/cancel")["states"] == {"assigned": 1, "cancelled": 39}
    [notice] = member.list("/v1/notices")
    assert "39 waiting jobs have ended: cancelled" in notice["text"]

    cloud.report(placed, 0, "cancelled")
    member.post("/v1/groups/sweep/cancel")
    assert told(member) == [("group_jobs_ended", "sweep"), ("job_ended", placed["job"])]


def test_each_group_of_a_quota_that_ends_gets_one_notice(pool, cloud, member):
    cloud.start(member.submit(8, 10 * HOUR))
    short = pool.add_team("short", ends_at=stamp(pool.now + HOUR))
    for group in "first", "second":
        short.post("/v1/groups", **JOB, array=5, group=group)
    alone = short.submit()
    pool.advance(DAY)
    assert told(short) == [("quota_ended", "short-grant"), ("job_ended", alone["id"]),
                           ("group_jobs_ended", "first"), ("group_jobs_ended", "second")]
    assert pool.quota("short-grant")["held_gpu_seconds"] == 0


def test_whoever_suspends_a_user_is_shown_the_open_jobs_and_can_cancel_them(pool, cloud, member,
                                                                            manager):
    cloud.run(member.submit(), 60)
    running, queued, others = member.submit(8), member.submit(8), manager.submit(8)
    cloud.start(running)
    said = pool.cli("user", "suspend", member.id, user=manager).stdout
    assert f"{running['id']}, {queued['id']}." in said and "user cancel-jobs lab-member" in said
    assert manager.ids("/v1/jobs", user=member.id, open="true") == [running["id"], queued["id"]]

    pool.add_tenant("rival")
    with refused(404):
        pool.add_user("rival", "manager", tenant="rival").post("/v1/users/lab-member/cancel-jobs")
    assert pool.cli_json("user", "cancel-jobs", member.id, user=manager)["jobs"] == 2
    assert [pick(pool.job(job), "state", "cancel_requested") for job in (running, queued, others)
            ] == [("running", True), ("cancelled", True), ("queued", False)]
