"""A dispute can be found from what it is about, and shows its amounts to both of its sides."""

from support.client import pick, refused
from support.times import DAY, HOUR

AMOUNTS = "gpu_seconds", "gross", "subsidy", "payable"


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


def test_a_dispute_shows_what_upholding_it_would_refund(pool, admin, cloud, member):
    attempt = cloud.start(job := member.submit(seconds=3 * HOUR))
    cloud.report(attempt, HOUR)
    cloud.report(attempt, 3 * HOUR, "completed")
    opened = dispute(member, charge=member.list("/v1/charges")[1]["entry"])
    target = f"/v1/disputes/{opened['id']}"
    assert pick(opened, *AMOUNTS) == (2 * HOUR, "306.00", "122.40", "183.60")
    assert "₹306.00" in pool.cli("dispute", "list").stdout

    direct = admin.post(f"/v1/jobs/{job['id']}/refund", gpu_seconds=2 * HOUR, reason="Slow")
    assert opened["id"] in direct["warnings"][0]
    with pool.unchanged(), refused(409, "changed"):
        admin.post(f"{target}/uphold", whole=True, reason="Yes", seen={target: {"gross": "306.00"}})
    left = pick(admin.get(target), *AMOUNTS)
    upheld = admin.post(f"{target}/uphold", whole=True, reason="Yes",
                        seen={target: {"gross": "153.00"}})
    assert pick(upheld, *(f"refunded_{name}" for name in AMOUNTS)) == left
    assert pick(upheld, *AMOUNTS) == (None,) * 4


def test_a_job_and_its_charge_are_not_disputed_at_once(pool, admin, cloud, member):
    job = cloud.run(member.submit(), HOUR)["id"]
    [charge] = member.list("/v1/charges")
    subjects = [{"job": job}, {"charge": charge["entry"]}]
    for first, second in subjects, reversed(subjects):
        id = dispute(member, **first)["id"]
        assert member.list("/v1/charges")[0]["dispute"] == id
        with pool.unchanged(), refused(409, "already_disputed") as problem:
            dispute(member, **second)
        assert id in problem["detail"]
        admin.post(f"/v1/disputes/{id}/reject", reason="No")
        assert member.list("/v1/charges")[0]["dispute"] is None


def test_a_dispute_that_has_had_its_refund_is_upheld_with_no_more(pool, admin, cloud, member):
    for direct, rest, gross in [({"whole": True}, {"whole": True}, "0.00"),
                                ({"amount": "53"}, {"amount": "0"}, "100.00")]:
        job = cloud.run(member.submit(), HOUR)
        id = dispute(member, job=job["id"])["id"]
        admin.post(f"/v1/jobs/{job['id']}/refund", reason="Slow", **direct)
        upheld = admin.post(f"/v1/disputes/{id}/uphold", reason="Refunded already", **rest)
        assert pick(upheld, "state", "refunded_gross") == ("upheld", "0.00")
        assert ("warnings" in upheld) == (gross != "0.00")
        assert pool.job(job)["gross"] == gross
        assert "Nothing more is refunded" in member.list("/v1/notices")[-1]["text"]


def test_a_provider_sees_its_own_share_of_disputes_against_it(pool, admin, cloud, member):
    first = cloud.start(job := member.submit(seconds=4 * HOUR))
    other, bystander = pool.add_provider("other"), pool.add_provider("bystander")
    other.put_cluster()
    cloud.put_cluster(nodes=[])
    cloud.report(first, 4 * 60, "node_failed")
    other.run(job, HOUR)
    id = dispute(member, job=job["id"])["id"]
    assert pick(admin.get(f"/v1/disputes/{id}"), "providers", "gross") == (
        ["cloud", "other"], "163.20")
    assert admin.ids("/v1/disputes", provider="other") == [id]
    assert pick(cloud.get(f"/v1/disputes/{id}"), "providers", "gross", "opened_by", "reason") == (
        ["cloud"], "10.20", None, "It hung.")
    assert [each["gross"] for each in other.list("/v1/disputes")] == ["153.00"]
    assert bystander.list("/v1/disputes") == cloud.list("/v1/disputes", provider="other") == []
    assert bystander.send("GET", f"/v1/disputes/{id}").status == 404

    admin.post(f"/v1/disputes/{id}/uphold", whole=True, reason="Yes")
    assert cloud.get(f"/v1/disputes/{id}")["refunded_gross"] is None
    assert admin.ids("/v1/disputes", search="₹163.20") == [id]
    assert cloud.list("/v1/disputes", search="₹163.20") == []
    assert [each["gross"] for each in cloud.list("/v1/charges", kind="refund")] == ["-10.20"]
    assert [notice["kind"] for notice in other.list("/v1/notices", subject=id)] == [
        "dispute_opened", "dispute_upheld"]
    assert bystander.list("/v1/notices") == []
