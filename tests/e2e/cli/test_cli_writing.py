"""Names, times and reasons are shown, and read, as people write them."""

import re

from support.terminal import terminal
from support.times import stamp


def test_nodes_are_counted_in_order(pool, cloud, member):
    cloud.put_cluster(nodes=11)
    shown = pool.cli("cluster", "show", "cloud", "main").stdout
    assert re.findall(r"^n(\d+)", shown, re.M) == [str(number) for number in range(1, 12)]


def test_a_long_time_has_spaces_and_no_seconds(pool, cloud):
    member = pool.add_team("big", 1000)
    job = member.submit(seconds=868079)
    assert "10d 1h 7m\n" in pool.cli("job", "show", job["id"], user=member).stdout


def test_a_text_keeps_its_lines_and_none_can_pass_for_a_field(pool, manager):
    sent = manager.post("/v1/applications", purpose="Speech\nState  approved",
                        ends_at="2027-01-01T00:00:00Z",
                        lines=[{"instance_type": "H100SXM.1x", "instances": 1, "hours": 1}])
    assert re.search(r"^Purpose +Speech\n {10,}State  approved$",
                     pool.cli("application", "show", sent["id"]).stdout, re.M)


def test_minutes_that_may_be_months_are_asked_about(pool, member):
    words = "quota", "set", "lab-grant", "--ends"
    with pool.unchanged(), terminal(pool.admin, *words, "+6m") as screen:
        assert "+6m is in minutes" in screen.question()
        screen.answer("n")
        screen.finish(1)
    assert "Warning" not in pool.cli(*words, "+7min").stderr
    assert "+180d" in pool.cli(*words, "+6m").stderr
    assert pool.quota()["ends_at"] == stamp(pool.now + 360)
