"""A command that shows a price and asks, and the slips that it warns of."""

import pytest

from support.terminal import terminal
from support.times import DAY, stamp

SUBMIT = ["submit", "--model", "h100-sxm", "--gpus", "1", "--time", "1h"]
BOOK = ["reservation", "add", "spring", "--instance-type", "H100SXM.1x", "--instances", "1",
        "--months", "1"]


def set_rate(pool, on_demand, reserved_1m):
    pool.advance(1)
    pool.add_rate("H100SXM.1x", "h100-sxm", 1, on_demand, reserved_1m=reserved_1m)


@pytest.fixture(autouse=True)
def room_to_book(pool, manager):
    set_rate(pool, "153.00", "100.00")
    pool.admin.patch("/v1/quotas/lab-grant", gpu_hours=2000)


@pytest.mark.parametrize("words, old, new", [
    ([*SUBMIT, "--ask", "--", "train"], "₹153.00", "₹200.00"),
    ([*SUBMIT, "--ask", "--array", "2", "--", "train"], "₹306.00", "₹400.00"),
    ([*BOOK, "--ask"], "₹72,000.00", "₹1,08,000.00"),
])
def test_a_price_that_rises_is_shown_and_asked_about_again(pool, manager, words, old, new):
    with terminal(manager, *words) as dialogue:
        assert old in dialogue.question()
        set_rate(pool, "200.00", "150.00")
        with pool.unchanged():
            dialogue.answer("y")
            again = dialogue.question()
        assert f"You saw {old}" in again and f"It is now {new}" in again
        dialogue.answer("y")
        dialogue.finish()
    out = dialogue.output
    assert new in out and "would" not in out


def test_a_job_draws_on_the_quota_that_was_shown(pool, manager):
    with terminal(manager, *SUBMIT, "--ask", "--", "train") as dialogue:
        assert "of lab-grant" in dialogue.question()
        pool.add_quota("sooner", "lab", subsidy_percent=40, ends_at=stamp(pool.now + 9 * DAY))
        dialogue.answer("y")
        dialogue.finish()
    manager.submit()
    assert [job["quota"] for job in manager.list("/v1/jobs")] == ["lab-grant", "sooner"]


def test_what_falls_short_is_told_in_the_commands_words(pool, cloud, manager):
    pool.add_tenant("unit", parent="lab")
    for words in ([*BOOK[:5], "--instances", "8", "--months", "1"],
                  ["submit", "--model", "h100-sxm", "--gpus", "8", "--time", "20d", "--", "x"],
                  ["quota", "pass", "lab-grant", "--to", "q", "--tenant", "unit",
                   "--gpu-hours", "3000"]):
        assert " 2,000 GPU-hours" in pool.cli(*words, user=manager, status=1).stderr
    pool.cli(*BOOK, user=manager)
    cloud.start(manager.submit())
    assert "--no-reservation" in pool.cli("job", "why", manager.submit()["id"], user=manager).stdout


def test_nothing_is_done_without_a_yes(pool, cloud, manager):
    job = manager.submit()
    cloud.start(job)
    extend = ["job", "extend", job["id"], "--by", "1h"]
    with pool.unchanged():
        with terminal(manager, *extend, "--ask") as dialogue:
            assert "₹306.00" in dialogue.question()
            dialogue.answer("")
            dialogue.finish(1)
            assert dialogue.output == ""
        assert "needs a terminal" in pool.cli(*BOOK, "--ask", user=manager, input="y\n",
                                              status=2).stderr
        for words in [*SUBMIT, "--max-gross", "152.99", "--", "x"], [*extend, "--max-gross", "305"]:
            assert "--max-gross is" in pool.cli(*words, user=manager, status=1).stderr


def test_a_booking_from_today_begins_now(pool, manager):
    with pool.unchanged():
        for start, status in ("06/31/2026", 2), ("4 March", 2), ("2026-03-01", 1):
            pool.cli(*BOOK, "--starts", start, user=manager, status=status)
    assert "cannot be cancelled" in pool.cli(*BOOK, "--starts", "2026-03-02", user=manager).stdout
    assert manager.get("/v1/reservations/spring")["starts_at"] == stamp(pool.now)


def test_a_region_that_no_cluster_has(pool, admin, manager):
    unknown = 'No cluster is in the region "South", so nothing can run there. The pool has south.'
    for words in [*SUBMIT, "--region", "South", "--", "train"], [*BOOK, "--region", "South"]:
        assert f"--region: {unknown}" in pool.cli(*words, user=manager, status=1).stderr

    with pool.unchanged(), terminal(admin, "tenant", "set", "lab", "--region", "South") as asked:
        assert unknown in asked.question()
        asked.answer("n")
        asked.finish(1)
    assert pool.add_tenant("unit", region="South")["warnings"] == [unknown]
    assert "warnings" not in admin.patch("/v1/tenants/unit", shares=2)
    assert "warnings" not in admin.patch("/v1/tenants/unit", region="south")
