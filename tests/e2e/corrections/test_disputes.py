"""A dispute can be found from what it is about, and shows its amounts to both of its sides."""

from support.client import refused
from support.times import DAY, HOUR


def dispute(user, **subject):
    return user.post("/v1/disputes", reason="It hung.", **subject)


def test_disputes_are_listed_by_job_and_by_reservation(pool, admin, cloud, member, manager):
    jobs = [cloud.run(member.submit(), HOUR)["id"] for _ in range(2)]
    first, second = (dispute(member, job=job)["id"] for job in jobs)
    pool.add_quota("long", "lab", 1000)
    pool.add_rate("H100SXM.1x", "h100-sxm", 1, "153.00", reserved_1m="134.10")
    manager.post("/v1/reservations", id="spring", instance_type="H100SXM.1x", instances=1, months=1,
                 quota="long")
    pool.advance(33 * DAY)
    idle = dispute(manager, charge=next(
        int(row["entry"]) for row in manager.export() if row["kind"] == "idle"))["id"]
    for user in admin, member:
        assert user.ids("/v1/disputes") == [first, second, idle]
        assert user.ids("/v1/disputes", job=jobs[1]) == [second]
        assert user.ids("/v1/disputes", reservation="spring") == [idle]
    with refused(400, "invalid_field", "job"):
        admin.list("/v1/disputes", job="17")
