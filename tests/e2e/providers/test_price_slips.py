"""A slip in a rate or a bid is refused or warned of, and can be mended."""

import pytest

from support.client import pick, refused
from support.terminal import terminal
from support.times import DAY, HOUR, stamp

ONE = "H100SXM.1x"
ADD = f"rates add {ONE} --model h100-sxm --gpus 1".split()


def reprice(pool, on_demand, when=None, **fields):
    return pool.add_rate(ONE, "h100-sxm", 1, on_demand, when, **fields).get("warnings", [])


def retire(pool, instance_type, **fields):
    return pool.admin.post("/v1/rates", rates=[{"instance_type": instance_type, "retired": True}],
                           **fields)


def price(pool):
    [rate] = pool.admin.list("/v1/rates", instance_type=ONE)
    return rate["on_demand"]


def on_terminal(pool, *arguments, typed):
    """The administrator's command: its exit status, and what the terminal showed."""
    with terminal(pool.admin, *arguments) as screen:
        screen.answer(typed)
        shown = screen.read_until()
        return screen.process.wait(), shown


def test_only_someone_at_a_terminal_is_asked(pool, cloud):
    with pool.unchanged():
        for answer in "", "n", "yes please":
            status, shown = on_terminal(pool, *ADD, "--on-demand", "1530", typed=answer)
            assert status != 0 and "--on-demand is 1,530.00" in shown and "Go ahead?" in shown
    status, shown = on_terminal(pool, *ADD, "--on-demand", "1530", typed="y")
    assert (status, shown.count("ten times"), price(pool)) == (0, 1, "1530.00")

    for option, amount in ("--yes", "153.00"), ("--json", "15.30"):
        status, shown = on_terminal(pool, *ADD, option, "--on-demand", amount, typed="n")
        assert (status, price(pool)) == (0, amount) and "a tenth" in shown and "?" not in shown
    piped = pool.cli(*ADD, "--on-demand", "153", input="n\n").stderr
    assert "ten times" in piped and "?" not in piped and price(pool) == "153.00"
    status, shown = on_terminal(pool, *ADD, "--on-demand", "150", typed="n")
    assert (status, price(pool)) == (0, "150.00") and "?" not in shown


def test_a_file_of_bids_is_asked_about(pool, admin, cloud):
    (pool.home / "bids.csv").write_text(f"instance_type,on_demand\n{ONE},15\n")
    with pool.unchanged():
        status, shown = on_terminal(pool, "bid", "set", "cloud", "bids.csv", typed="n")
    assert status != 0 and "a tenth" in shown


def test_bids_that_a_file_leaves_out_are_named(pool, cloud):
    bids = [{"instance_type": f"H100SXM.{gpus}x", "on_demand": "150"} for gpus in (1, 2, 4)]
    cloud.put(f"{cloud.path}/bids", bids=bids)
    (pool.home / "bids.csv").write_text(f"instance_type,on_demand\n{ONE},150\n")
    with pool.unchanged():
        status, shown = on_terminal(pool, "bid", "set", "cloud", "bids.csv", typed="n")
    assert status != 0 and "H100SXM.2x and 1 more are left out" in shown
    assert cloud.put(f"{cloud.path}/bids", bids=bids[1:])["warnings"] == [
        f"The bid for {ONE} is left out, so it is withdrawn."]


def test_doubtful_prices_are_warned_of(pool, admin, cloud):
    for amount, said in [("1529.99", None), ("153", None), ("15.30", "a tenth"),
                         ("153", "ten times"), ("0", "free"), ("0", None), ("153", None)]:
        assert [said in warning for warning in reprice(pool, amount)] == [True] * bool(said)
    assert reprice(pool, "153", reserved_6m="120") == []
    [warning] = reprice(pool, "153")
    assert "`reserved_6m` is left out" in warning and "120.00" in warning

    rows = admin.post("/v1/imports/rates?dry_run=true", rows=[
        {"instance_type": ONE, "on_demand": "150"},
        {"instance_type": "H100SXM.8x", "on_demand": "122.40"}])["rows"]
    assert ["warnings" in row for row in rows] == [False, True]


def test_a_change_that_a_rate_dated_ahead_would_undo_is_warned_of(pool, admin, cloud):
    later = pool.now + DAY
    assert reprice(pool, "153", reserved_1m="134") == []
    assert reprice(pool, "140", later, reserved_1m="134") == []
    [warning] = reprice(pool, "153", reserved_1m="120")
    assert stamp(later) in warning and "`reserved_1m` will go back to 134.00" in warning
    [warning] = reprice(pool, "140", later, reserved_1m="120")
    assert "replaces" in warning
    assert [rate["state"] for rate in admin.list("/v1/rates/history", instance_type=ONE)] == [
        "replaced", "replaced", "replaced", "in_force", "upcoming"]


def test_a_rate_that_would_never_apply_is_refused_and_today_means_now(pool, admin, cloud):
    with pool.unchanged():
        with refused(422, "never_in_force", "effective_from"):
            reprice(pool, "150", pool.now - 1)
        with refused(422, "never_in_force", "rows[0].effective_from"):
            admin.post("/v1/imports/rates", rows=[dict(
                instance_type=ONE, model="h100-sxm", gpus=1, on_demand="150",
                effective_from=stamp(pool.now - DAY))])
    pool.advance(HOUR)
    added = pool.cli_json(*ADD, "--on-demand", "150", "--from", "2026-03-02")
    assert (added["effective_from"], price(pool)) == (stamp(pool.now), "150.00")


def test_a_type_has_one_spelling(pool, cloud):
    with pool.unchanged(), refused(409, "instance_type_differs", "rates[0].instance_type"):
        pool.add_rate("H100SXM.8X", "h100-sxm", 8, "1.00")
    retire(pool, "H100SXM.8x")
    pool.add_rate("H100SXM.8X", "h100-sxm", 8, "1224.00")
    with refused(409, "instance_type_differs"):
        pool.add_rate("H100SXM.8x", "h100-sxm", 8, "1224.00")


def test_a_retired_type_takes_no_new_work(pool, admin, cloud, member):
    pool.add_rate("H100.1x", "h100-sxm", 1, "100.00")
    bids = [{"instance_type": "H100.1x", "on_demand": "90.00"}]
    cloud.put(f"{cloud.path}/bids", bids=bids)
    accepted = member.submit()
    assert "H100.1x is retired" in pool.cli("rates", "retire", "H100.1x").stdout
    assert "H100.1x" not in [rate["instance_type"] for rate in admin.list("/v1/rates")]
    assert (member.submit()["max_gross"], cloud.run(accepted, HOUR)["gross"]) == ("153.00", "90.00")
    with refused(422, "unsatisfiable"):
        member.submit(instance_type="H100.1x")
    with refused(404, "not_found"):
        retire(pool, "H100.1x")
    cloud.put(f"{cloud.path}/bids", bids=[*bids, {"instance_type": ONE, "on_demand": "150"}])
    assert "was retired" in pool.add_rate("H100.1x", "h100-sxm", 1, "153.00")["warnings"][0]

    pool.add_rate("H100.1x", "h100-sxm", 1, "150.00", pool.now + DAY)
    assert "on offer again" in retire(pool, "H100.1x")["warnings"][0]
    retire(pool, "H100.1x", effective_from=stamp(pool.now + DAY))
    pool.advance(2 * DAY)
    assert admin.list("/v1/rates", instance_type="H100.1x") == []


def test_bids_above_a_lowered_rate_are_mended_one_at_a_time(pool, cloud):
    def bid(one, two):
        return cloud.put(f"{cloud.path}/bids", bids=[
            {"instance_type": ONE, "on_demand": one},
            {"instance_type": "H100SXM.2x", "on_demand": two}])

    assert "warnings" not in bid("150", "300")
    reprice(pool, "100")
    pool.add_rate("H100SXM.2x", "h100-sxm", 2, "200")
    with refused(422, "bid_above_rate", "bids[1].on_demand"):
        bid("90", "299")
    assert [each["on_demand"] for each in bid("90", "300")["items"]] == ["90.00", "300.00"]
    assert "a tenth" in bid("9", "190")["warnings"][0]
    assert "warnings" not in bid("9", "180")
    assert cloud.put(f"{cloud.path}/bids", bids=[])["items"] == []


@pytest.mark.parametrize("fields", [{}, {"state": "ended"}])
def test_a_term_is_given_only_by_renewing(pool, admin, cloud, fields):
    admin.patch(cloud.path, state="ended")
    with refused(400, "invalid_field", "ends_at"):
        admin.patch(cloud.path, ends_at=stamp(pool.now + DAY), **fields)
    assert "Renew it" in pool.cli("provider", "resume", "cloud", status=None).stderr
    assert pick(pool.cli_json("provider", "renew", "cloud", "--ends", "+1d"),
                "state", "ends_at") == ("empanelled", stamp(pool.now + DAY))


def test_a_new_type_that_undercuts_its_like_is_warned_of(pool, cloud):
    assert "warnings" not in pool.add_rate("H100SXM.1x.large", "h100-sxm", 1, "160")
    [warning] = pool.add_rate("H100SXM_1x", "h100-sxm", 1, "150")["warnings"]
    assert f"undercuts {ONE}" in warning and "153.00" in warning
    assert "warnings" not in pool.add_rate("H100SXM_1x", "h100-sxm", 1, "149")
