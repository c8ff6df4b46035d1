"""What an applicant and a reviewer are told, and that a vote is on what was read."""

import pytest

from support.client import pick, refused
from support.registering import register
from support.terminal import terminal
from support.times import DAY, HOUR, stamp

END = "2027-01-01T00:00:00Z"


def form(hours=100, instances=1, **fields):
    return {"purpose": "Speech", "ends_at": END, **fields,
            "lines": [{"instance_type": "H100SXM.1x", "instances": instances, "hours": hours}]}


@pytest.fixture
def reviewers(pool, manager):
    pool.admin.patch("/v1/policy", applications={
        "routes": [{"id": "all", "decided_by": "verifier"}]})
    return [pool.add_user(f"reviewer-{n}", "reviewer") for n in (1, 2)]


def revise(manager, reviewer, target):
    reviewer.post(f"{target}/votes", verdict="changes", reason="Say more.")
    manager.patch(target, **form(4800))


def test_a_vote_on_an_earlier_revision_is_refused(pool, manager, reviewers):
    id = manager.post("/v1/applications", **form())["id"]
    target = f"/v1/applications/{id}"
    revise(manager, reviewers[0], target)
    with pool.unchanged(), refused(409, "changed", "revision"):
        reviewers[1].post(f"{target}/votes", verdict="approve", reason="Small.", revision=1)
    said = pool.cli("vote", "approve", id, "--revision", 1, "--reason", "Small.",
                    user=reviewers[1], status=1).stderr
    assert "4,800 GPU-hours" in said
    assert reviewers[1].post(f"{target}/votes", verdict="approve", reason="Fine.",
                             revision=2)["approved_gpu_seconds"] == 4800 * HOUR


def test_a_terminal_shows_what_a_vote_is_on_and_asks_again_after_a_revision(manager, reviewers):
    id = manager.post("/v1/applications", **form())["id"]
    with terminal(reviewers[1], "vote", "approve", id, "--reason", "Small.") as screen:
        assert "from Lab, asks for 100.00 GPU-hours" in screen.question()
        revise(manager, reviewers[0], f"/v1/applications/{id}")
        screen.answer("y")
        assert "asks for 4,800.00 GPU-hours" in screen.question()
        screen.answer("n")
        assert "Nothing was done" in screen.finish(1)
    assert manager.get(f"/v1/applications/{id}")["state"] == "under_review"


def test_a_reviewer_is_told_the_quorum_and_why_it_cannot_vote(pool, manager):
    first, second, third = (pool.add_user(f"reviewer-{n}", "reviewer") for n in (1, 2, 3))
    target = "/v1/applications/" + manager.post("/v1/applications",
                                                **form(subsidy_percent=40))["id"]
    first.post(f"{target}/votes", verdict="approve", reason="Sound.")
    second.post("/v1/interests", tenant="lab", reason="I advise it.")
    assert pick(third.get(target), "tenant_name", "quorum", "votes") == ("Lab", 3, 1)
    assert "You have voted" in first.get(target)["cannot_vote"]
    assert "declared an interest" in second.get(target)["cannot_vote"]
    assert "cannot_vote" not in third.get(target) and "votes" not in manager.get(target)


def test_what_cannot_be_granted_or_used_is_warned_of(pool, manager, reviewers):
    def warnings(**fields):
        return " ".join(manager.post("/v1/applications?dry_run=true", **fields).get("warnings", []))

    assert warnings(**form(subsidy_percent=40)) == ""
    assert "above the ceiling of 40%" in warnings(**form(subsidy_percent=100))
    assert "No fund" in warnings(**form(5000, 1000, subsidy_percent=40))
    assert "at most 48 of the 100" in warnings(**form(ends_at=stamp(pool.now + 2 * DAY)))
    pool.add_rate("B200.1x", "b200", 1, "300.00")
    assert "`b200`" in warnings(**{**form(), "lines": [
        {"instance_type": "B200.1x", "instances": 1, "hours": 1}]})
    for reviewer in reviewers:
        reviewer.post("/v1/interests", tenant="lab", reason="I advise it.")
    assert "too few reviewers" in warnings(**form())
    assert manager.list("/v1/applications") == []


def test_evidence_shows_its_state(pool, admin):
    register(pool, "speech")

    def states():
        return [piece["state"] for piece in admin.list("/v1/registrations/speech/evidence")]

    assert states() == ["pending"]
    admin.post("/v1/registrations/speech/refuse", reason="Not in the filings.")
    assert states() == ["refused"]
    assert "State: refused" in pool.cli("registration", "evidence", "speech").stdout
