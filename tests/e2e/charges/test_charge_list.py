"""Each figure of a document or a report has filters that find just its charges."""

from decimal import Decimal

import pytest

from support.billing import close_through
from support.client import pick, refused
from support.times import DAY, HOUR


@pytest.fixture
def books(pool, admin, cloud, member, manager):
    """Charges that differ in each thing that a figure is grouped by."""
    north = pool.add_provider("north")
    north.put_cluster(region="north")
    pool.add_tenant("unit", parent="lab")
    manager.post("/v1/quotas/lab-grant/pass", id="part", tenant="unit", gpu_hours=10)
    pool.add_tenant("college", category="academic")
    pool.add_quota("plain", "college", fund=None, subsidy_percent=0)
    users = [member, pool.add_user("below", "member", tenant="unit"),
             pool.add_user("dean", "manager", tenant="college")]
    for user in users:
        cloud.run(user.submit(provider="cloud"), HOUR)
        north.run(user.submit(provider="north", gpus=2), 1001)
    pool.add_rate("H100SXM.1x", "h100-sxm", 1, "160.00", reserved_1m="134.10")
    admin.patch("/v1/quotas/plain", fund="mission")
    job = cloud.run(member.submit(provider="cloud"), 77)
    cloud.run(users[2].submit(provider="cloud"), 78)
    pool.add_quota("long", "lab", 1000, subsidy_percent=20)
    manager.post("/v1/reservations", id="spring", instance_type="H100SXM.1x", instances=1, months=1,
                 quota="long", provider="cloud")
    close_through(pool, "2026-04-01", "2026-03")
    admin.post(f"/v1/jobs/{job['id']}/refund", amount="1", reason="Slow")
    late = cloud.run(manager.submit(reservation="spring"), 600)
    admin.post(f"/v1/jobs/{late['id']}/refund", amount="2", reason="Slow")
    pool.advance(3 * DAY)


def assert_adds_up(user, figure, names=("gpu_seconds", "gross", "subsidy"), **filters):
    charges = user.list("/v1/charges", **{name: value for name, value in filters.items()
                                          if value is not None})
    assert charges, filters
    for name in names:
        assert sum(Decimal(each[name]) for each in charges) == Decimal(figure[name]), filters


def test_each_line_of_a_document_is_the_sum_of_its_charges(admin, cloud, manager, books):
    for user in admin, cloud, manager:
        for each in user.list("/v1/statements"):
            keys = {name: each[name] for name in ("period", "tenant", "provider")}
            statement = user.get("/v1/statements/{period}/{tenant}/{provider}".format(**keys))
            assert_adds_up(user, statement, **keys)
            for line in statement["lines"]:
                assert_adds_up(user, line, **keys, used_in=line["mends"] or each["period"],
                               unfunded=None if line["fund"] else "true", **{
                                   name: line[name] for name in (
                                       "quota", "fund", "instance_type", "kind", "rate",
                                       "subsidy_percent")})
    for quarter in "2026-01", "2026-04":
        for line in cloud.get(f"/v1/claims/cloud/{quarter}")["lines"]:
            assert_adds_up(cloud, line, used_in=line["mends"] or line["period"], **{
                name: line[name] for name in ("period", "tenant", "fund", "subsidy_percent")})


def test_each_row_of_a_report_is_the_sum_of_its_charges(admin, books):
    for scope in {"from": "2026-01"}, {"from": "2026-04"}, {"to": "2026-03", "fund": "mission"}:
        report = admin.get("/v1/reports/subsidy", **scope)
        assert_adds_up(admin, report["total"], **scope)
        for table, name in [("categories", "category"), ("regions", "region"),
                            ("providers", "provider"), ("largest", "organisation")]:
            for row in report[table]:
                assert_adds_up(admin, row, **scope, **{name: row["id"]})
    for row in admin.list("/v1/reports/uptake/quotas"):
        assert_adds_up(admin, row, ("gpu_seconds", "subsidy"), award=row["quota"])


def test_the_list_holds_what_the_export_does_in_either_order(
        pool, admin, cloud, member, manager, books):
    for user in admin, cloud, member, manager:
        for filters in {}, {"period": "2026-03"}, {"period": "2026-04", "model": "h100-sxm"}:
            exported = [(int(row["entry"]), row["user"] or None, row["payable"])
                        for row in user.export(**filters)]
            for order, step in ("oldest", 1), ("newest", -1):
                listed = user.list("/v1/charges", order=order, limit=2, **filters)[::step]
                assert [pick(each, "entry", "user", "payable") for each in listed] == exported
    idle = pool.cli_json("charge", "list", "--reservation", "spring", "--kind", "idle")["items"]
    assert admin.list("/v1/charges", entry=idle[0]["entry"]) == idle[:1]
    assert admin.get("/v1/charges", period="2031-01") == {"items": [], "next": None}
    assert {each["tenant"] for each in member.list("/v1/charges", organisation="lab")} == {"lab"}
    with refused(400, "invalid_field", "period"):
        admin.get("/v1/charges", period="March")


def test_cost_by_tenant_adds_up_with_all_others(pool, admin, cloud):
    for number in range(1, 13):
        cloud.run(pool.add_team(f"team-{number}").submit(), number * 60)
    report = admin.get("/v1/reports/activity")
    assert len(report["tenants"]) == 10
    assert pick(report["other_tenants"], "gpu_seconds", "gross") == (180, "7.65")
    assert_adds_up(admin, report["all_tenants"])
    said = pool.cli("report", "activity").stdout
    assert "All others" in said and "₹198.90" in said and "any refunds" in said


def test_the_ledger_is_searched_by_an_amount_as_it_is_shown(admin, cloud, member):
    cloud.run(member.submit(gpus=8), HOUR)
    [found] = admin.list("/v1/ledger/search", search="₹1,224.00", type="charge")
    assert found["entry"] == admin.list("/v1/charges")[0]["entry"]
