"""Ending a quota, what it and the register then show, and slips in its terms."""

from decimal import Decimal

import pytest

from support.client import pick, refused
from support.times import DAY, HOUR, stamp

GRANT = "/v1/quotas/lab-grant"


def register(pool):
    """Its subsidy must add up to what the fund has committed."""
    rows = pool.admin.list("/v1/awards")
    assert sum(Decimal(row["subsidy"]) for row in rows) == Decimal(pool.fund()["committed"])
    return [(row["kind"], row["gpu_seconds"] / HOUR, row["subsidy"]) for row in rows[1:]]


def test_an_ended_quota_has_nothing_left_and_the_register_follows(pool, admin, cloud, member):
    pool.add_tenant("unit", parent="lab")
    admin.post(f"{GRANT}/pass", id="part", tenant="unit", gpu_hours=10)
    running, queued = cloud.start(member.submit(seconds=2 * HOUR)), member.submit(gpus=8)
    assert "lab-grant has ended" in pool.cli("quota", "end", "lab-grant").stdout
    assert pool.job(queued)["state"] == "expired"
    assert register(pool) == [("end", -98, "-999877.60")]
    assert pick(pool.quota("part"), "state", "left_gpu_seconds", "subsidy_left",
                "subsidy_returned") == ("ended", 0, "0.00", "100000.00")
    assert "1,00,000" not in pool.cli("quota", "list").stdout

    cloud.report(running, HOUR, "completed")
    assert register(pool) == [("end", -99, "-999938.80")]
    admin.patch(GRANT, ends_at=stamp(pool.now + DAY), gpu_hours=91)
    assert pick(pool.quota("part"), "subsidy_left", "subsidy_returned") == ("100000.00", None)
    pool.advance(DAY)
    assert register(pool) == [("end", -99, "-999938.80"), ("revival", 99, "999938.80"),
                              ("change", 1, "0.00"), ("end", -100, "-999938.80")]


def test_a_quota_is_ended_before_it_starts(pool, admin, member):
    pool.add_quota("next", "lab", 10, starts_at=stamp(pool.now + 9 * DAY), subsidy_percent=40,
                   lapses_at=stamp(pool.now + 20 * DAY))
    for _ in range(2):
        assert pick(admin.patch("/v1/quotas/next", state="ended"), "state", "ends_at") == (
            "ended", stamp(pool.now))
    pool.advance(30 * DAY)
    assert register(pool) == [("grant", 10, "1000000.00"), ("end", -10, "-1000000.00")]
    with refused(422, "no_quota"):
        member.submit(quota="next")
    with refused(400, "invalid_field", "ends_at"):
        admin.patch(GRANT, state="ended", ends_at=stamp(pool.now + DAY))


def test_the_register_has_idle_hours_that_were_lost(pool, admin, member):
    admin.patch("/v1/policy", quotas={"idle": {"every_months": 3, "grace_seconds": 0}})
    admin.patch(GRANT, loses_idle=True)
    pool.advance(31 * DAY)
    assert register(pool) == [("idle_loss", -8, "-80000.00")]


def test_a_booking_puts_a_lapse_off_with_no_warning(pool, admin, cloud, member, manager):
    def notices():
        return [each["kind"] for each in member.list("/v1/notices") if "quota" in each["kind"]]

    pool.add_rate("H100SXM.1x", "h100-sxm", 1, "153.00", reserved_1m="134.10")
    admin.patch(GRANT, gpu_hours=1000, lapses_at=stamp(pool.now + 30 * DAY))
    manager.post("/v1/reservations", id="summer", instance_type="H100SXM.1x", instances=1,
                 months=1, starts_at=stamp(pool.now + 100 * DAY))
    pool.advance(60 * DAY)
    assert (notices(), pool.quota()["state"]) == ([], "active")
    pool.add_tenant("unit", parent="lab")
    assert manager.post(f"{GRANT}/pass", id="part", tenant="unit", gpu_hours=1)["lapse_is_put_off"]
    with refused(400, "invalid_field", "ends_at"):
        admin.patch(GRANT, state="ended")

    manager.post("/v1/reservations/summer/cancel")
    assert not pool.quota()["lapse_is_put_off"]
    pool.advance(7 * DAY)
    assert (notices(), pool.quota()["state"]) == (["quota_lapsing"], "active")
    pool.advance(7 * DAY)
    assert register(pool)[-1] == ("lapse", -1000, "-1000000.00")


def test_doubtful_terms_are_warned_of(pool, admin, member):
    cases = [
        ({"starts_at": stamp(pool.now - 2 * DAY), "ends_at": stamp(pool.now - DAY)}, "has already"),
        ({"lapses_at": stamp(pool.now + 400 * DAY)}, "never lapse"),
        ({"subsidy_cap": "5000", "fund": "mission"}, "ties up 5000.00"),
        ({"subsidy_percent": 40, "subsidy_cap": "0", "fund": "mission"}, "no subsidy"), ({}, None)]
    rows = admin.post("/v1/imports/quotas?dry_run=true", rows=[
        {"id": f"q{n}", "tenant": "lab", "gpu_hours": 1, "ends_at": stamp(pool.now + DAY), **terms}
        for n, (terms, _) in enumerate(cases)])["rows"]
    for row, (terms, said) in zip(rows, cases):
        assert [said in warning for warning in row.get("warnings", [])] == [True] * bool(said)
        assert pool.add_quota(row["id"], "lab", **terms).get("warnings") == row.get("warnings")


def test_a_lapse_date_that_would_be_dropped_is_refused(pool, admin, cloud, member):
    cloud.run(member.submit(), 60)
    with refused(400, "invalid_field", "lapses_at"):
        admin.patch(GRANT, lapses_at=stamp(pool.now + DAY))


@pytest.mark.parametrize("words", [
    ("--model", "h100-sxm", "--any-model"), ("--provider", "cloud", "--any-provider"),
    ("--loses-idle", "--keeps-idle"), ("--plan", "100", "--even-plan"),
    ("--subsidy", ""), ("--subsidy", "none"), ("--cap", "none")])
def test_the_command_line_drops_no_term(pool, member, words):
    with pool.unchanged():
        assert words[0] in pool.cli("quota", "set", "lab-grant", "--gpu-hours", 9, *words,
                                    status=2).stderr
