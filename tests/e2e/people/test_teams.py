"""Users move within their tree, a tree keeps a manager, and a taken id is no dead end."""

import re

from support.client import pick, refused
from support.registering import register
from support.signing import Key
from support.times import HOUR


def test_a_user_moves_once_it_has_no_open_jobs_and_leaves_its_past_behind(
        pool, admin, cloud, member, manager):
    def shares():
        return admin.list("/v1/shares")

    for unit in "speech", "vision":
        pool.add_tenant(unit, parent="lab")
        pool.add_quota(f"{unit}-grant", unit)
    pool.add_user("stayer", "member", tenant="speech")
    first = member.submit()
    with pool.unchanged(), refused(422, "has_open_jobs"):
        manager.patch(f"/v1/users/{member.id}", tenant="speech")
    cloud.run(first, HOUR)

    for unit in "speech", "vision", "speech":
        pool.cli("user", "set", member.id, "--tenant", unit, user=manager)
        job = cloud.run(member.submit(), HOUR)
        assert pick(job, "tenant", "quota") == (unit, f"{unit}-grant")
    with refused(404, "not_found"):
        member.get(f"/v1/jobs/{first['id']}")
    assert manager.ids("/v1/jobs", tenant="lab", user=member.id) == [first["id"]]

    usage = {row["user"] or row["tenant"]: float(row["usage"]) for row in shares()}
    assert usage["vision"] > 0 and usage["speech"] > usage[member.id] > 0
    before = shares()
    pool.restart()
    assert shares() == before


def test_a_user_moves_only_within_its_tree_and_its_movers_reach(pool, admin, cloud, member):
    pool.add_tenant("rival")
    pool.add_tenant("unit", parent="lab")
    below = pool.add_user("unit-manager", "manager", tenant="unit")
    with pool.unchanged():
        for user in member, cloud:
            with refused(400, "invalid_field", "tenant"):
                admin.patch(f"/v1/users/{user.id}", tenant="rival")
        with refused(404, "not_found", "tenant"):
            below.patch(f"/v1/users/{below.id}", tenant="lab")


def test_the_only_manager_cannot_step_down(pool, member, manager):
    pool.add_tenant("unit", parent="lab")
    for change in {"state": "suspended"}, {"role": "member"}, {"tenant": "unit"}:
        with pool.unchanged(), refused(409, "last_manager"):
            manager.patch(f"/v1/users/{manager.id}", **change)
    below = pool.add_user("unit-manager", "manager", tenant="unit")
    assert below.patch(f"/v1/users/{below.id}", role="member")["role"] == "member"
    manager.patch(f"/v1/users/{member.id}", role="manager")
    assert manager.patch(f"/v1/users/{manager.id}", state="suspended")["state"] == "suspended"


def test_a_tenant_shows_that_it_is_suspended_with_one_above(pool, admin, member):
    pool.add_tenant("unit", parent="lab")
    pool.add_tenant("cell", parent="unit")
    admin.patch("/v1/tenants/lab", state="suspended")
    assert [pick(tenant, "id", "state", "effective_state", "suspended_with")
            for tenant in admin.list("/v1/tenants")] == [
        ("cell", "active", "suspended", "lab"), ("lab", "suspended", "suspended", None),
        ("unit", "active", "suspended", "lab")]
    assert "active" not in pool.cli("tenant", "list").stdout
    assert "stays suspended until lab" in pool.cli("tenant", "resume", "cell").stdout


def test_a_cap_under_which_no_job_can_run_earns_a_warning(pool, member):
    assert "--max-gpus of 0" in pool.cli("tenant", "set", "lab", "--max-gpus", "0").stderr


def offer_for(make, id):
    with refused(409, "already_exists") as problem:
        make(id)
    offer = re.search(r"`([\w-]+)` is free", problem["detail"])[1]
    make(offer)
    return offer


def test_an_id_that_is_taken_comes_with_one_that_is_free(pool, admin, member, manager):
    pool.add_rate("H100SXM.1x", "h100-sxm", 1, "153.00", reserved_1m="134.10")
    pool.add_team("rival", 5000)
    pool.add_quota("term", "lab", 5000)
    rival = pool.add_user("rival-manager", "manager", tenant="rival")
    for id, make in {
        "intern": lambda who, id: who.post(
            "/v1/invitations", user=id, name="Intern", role="member", public_key=Key().public,
            tenant=who.id.split("-")[0]),
        "spring": lambda who, id: who.post(
            "/v1/reservations", id=id, instance_type="H100SXM.1x", instances=1, months=1),
        "vision": lambda who, id: who.post(
            "/v1/tenants", id=id, name="Vision", parent=who.id.split("-")[0]),
    }.items():
        make(manager, id)
        assert [offer_for(lambda id: make(rival, id), id) for _ in range(2)] == [
            f"rival-{id}", f"rival-{id}-2"]
    assert offer_for(lambda id: pool.add_quota(id, "rival"), "term") == "rival-term"
    assert offer_for(pool.add_fund, "mission") == "mission-2"
    assert offer_for(pool.add_provider, "cloud") == "cloud-2"
    pool.add_user("lab-2-manager", "manager", tenant="lab")
    assert offer_for(lambda id: register(pool, id), "lab") == "lab-3"
