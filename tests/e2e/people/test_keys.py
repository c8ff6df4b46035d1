"""Keys and invitations: no private key travels, and the pool never loses its last administrator."""

from support.client import Client, pick, refused
from support.registering import register
from support.signing import Key
from support.terminal import terminal
from support.times import DAY, HOUR, stamp


def add_key(client, **fields):
    key = Key()
    client.post("/v1/keys", public_key=key.public, **fields)
    return Client(client.pool, key)


def revoke(client, holder):
    return client.post(f"/v1/keys/{holder.key.public}/revoke")


def invite(client, user, **fields):
    code = Key()
    client.post("/v1/invitations", user=user, public_key=code.public, **fields)
    return Client(client.pool, code)


def enrol(invited):
    key = Key()
    invited.post("/v1/enrolments", public_key=key.public)
    return Client(invited.pool, key)


def state_of(holder):
    keys = holder.pool.admin.list("/v1/keys")
    return {key["public_key"]: key["state"] for key in keys}[holder.key.public]


def test_a_user_adds_a_key_and_revokes_another(member):
    laptop = add_key(member, label="laptop")
    assert laptop.get("/v1/me") == member.get("/v1/me")
    assert pick(revoke(laptop, member), "user", "state") == (member.id, "revoked")
    with refused(401, "unknown_key"):
        member.get("/v1/me")
    assert {pick(key, "label", "state", "enrolled_by") for key in laptop.list("/v1/keys")} == {
        (None, "revoked", "admin"), ("laptop", "active", member.id)}


def test_rotation_adds_and_revokes_in_one_step(pool, admin):
    pool.admin = add_key(admin, replaces=admin.key.public)
    assert pool.admin.get("/v1/me")["id"] == "admin"
    assert state_of(admin) == "revoked"


def test_a_rotation_can_be_retried_with_the_key_that_it_revoked(member):
    body = {"public_key": Key().public, "replaces": member.key.public}
    first, retry = (member.send("POST", "/v1/keys", body, nonce="n" * 16) for _ in range(2))
    assert (retry.status, retry.body) == (201, first.body)


def test_a_rotation_replaces_only_a_key_of_the_same_user(pool, admin, member):
    with pool.unchanged():
        for caller, other in [(member, admin), (admin, member)]:
            with refused(404, "not_found"):
                add_key(caller, replaces=other.key.public)


def test_a_key_is_enrolled_once_and_never_comes_back(pool, admin, member):
    with refused(409, "already_exists"):
        admin.post("/v1/keys", public_key=member.key.public)
    revoke(admin, member)
    with refused(409, "already_exists"):
        admin.post("/v1/keys", public_key=member.key.public, user=member.id)


def test_the_last_administrator_cannot_be_locked_out(pool, admin):
    invite(admin, "admin")
    second = pool.add_user("second", "admin")
    admin.patch("/v1/users/second", state="suspended")
    with pool.unchanged():
        with refused(409, "last_admin_key"):
            revoke(admin, admin)
        with refused(409, "last_admin_key"):
            admin.patch("/v1/users/admin", state="suspended")

    admin.patch("/v1/users/second", state="active")
    revoke(admin, admin)
    pool.admin = second
    with refused(409, "last_admin_key"):
        revoke(second, second)


def test_a_manager_manages_the_keys_of_its_members(member, manager):
    assert add_key(manager, user=member.id).get("/v1/me")["id"] == member.id
    assert revoke(manager, member)["state"] == "revoked"


def test_nobody_else_can_become_a_user(pool, cloud, member, manager):
    auditor = pool.add_user("auditor", "auditor")
    rival = pool.add_team("rival")
    with pool.unchanged():
        for caller, victim in [(member, manager), (manager, pool.admin), (manager, rival),
                               (manager, cloud), (cloud, member), (auditor, pool.admin)]:
            for path, body in [("/v1/keys", {"user": victim.id, "public_key": Key().public}),
                               ("/v1/invitations", {"user": victim.id, "public_key": Key().public}),
                               (f"/v1/keys/{victim.key.public}/revoke", None)]:
                assert caller.send("POST", path, body).status in (403, 404), (caller.id, path)


def test_an_invitation_enrols_one_key(pool, manager):
    invited = invite(manager, "researcher", name="Researcher", role="member", tenant="lab")
    researcher = enrol(invited)
    assert pick(researcher.submit(), "user", "tenant") == ("researcher", "lab")
    assert state_of(invited) == "used"
    with pool.unchanged(), refused(401, "unknown_key"):
        enrol(invited)


def test_an_enrolment_can_be_retried(admin):
    invited, body = invite(admin, "admin"), {"public_key": Key().public}
    first, retry = (invited.send("POST", "/v1/enrolments", body, nonce="n" * 16) for _ in range(2))
    assert (retry.status, retry.body) == (201, first.body)


def test_a_refused_enrolment_does_not_use_up_the_invitation(admin):
    invited = invite(admin, "admin")
    with refused(409, "already_exists"):
        invited.post("/v1/enrolments", public_key=invited.key.public)
    assert enrol(invited).get("/v1/me")["id"] == "admin"


def test_an_invitation_expires_in_a_week_or_when_it_says(pool, admin):
    in_time, too_late = invite(admin, "admin"), invite(admin, "admin")
    brief = invite(admin, "admin", expires_at=stamp(pool.now + HOUR))
    pool.advance(7 * DAY - 1)
    enrol(in_time)
    assert (state_of(brief), state_of(too_late)) == ("expired", "active")
    pool.advance(1)
    for invited in (brief, too_late):
        with refused(401, "unknown_key"):
            enrol(invited)


def test_an_invitation_can_be_withdrawn(admin):
    invited = invite(admin, "admin")
    revoke(admin, invited)
    with refused(401, "unknown_key"):
        enrol(invited)


def test_an_invitation_makes_no_user_that_its_inviter_could_not(pool, member, manager):
    with pool.unchanged():
        with refused(403, "forbidden"):
            invite(manager, "upstart", name="Upstart", role="admin")
        with refused(403, "forbidden"):
            invite(member, "friend", name="Friend", role="member", tenant="lab")


def test_an_invitation_is_void_while_its_maker_could_not_make_it(pool, admin, member, manager):
    pool.add_tenant("unit", parent="lab")
    invited = invite(manager, member.id)
    for change, undoing in [({"state": "suspended"}, {"state": "active"}),
                            ({"role": "member"}, {"role": "manager"}),
                            ({"tenant": "unit"}, {"tenant": "lab"})]:
        admin.patch(f"/v1/users/{manager.id}", **change)
        assert state_of(invited) == "void"
        with refused(401, "unknown_key"):
            enrol(invited)
        admin.patch(f"/v1/users/{manager.id}", **undoing)
        assert pick(invited.get("/v1/me"), "id", "acts_as") == (member.id, "invited")


def test_an_invitation_ends_with_the_key_that_made_it(member):
    device = add_key(member)
    invited = invite(device, member.id)
    assert "Invitations" in revoke(member, device)["warnings"][0]
    with refused(401, "unknown_key"):
        enrol(invited)


def test_a_new_code_withdraws_the_earlier_ones_unless_told(pool, member):
    earlier = invite(member, member.id)
    pool.cli("invite", member.id, "--keep-earlier")
    assert state_of(earlier) == "active"
    pool.cli("invite", member.id)
    assert (state_of(earlier), state_of(member)) == ("revoked", "active")


def test_revoking_offers_to_end_what_came_of_a_key(pool, member, manager):
    stolen = add_key(manager)
    step = add_key(stolen)
    beyond, colleague = add_key(step), enrol(invite(stolen, member.id))
    revoke(step, step)
    own = add_key(stolen)
    owns_child = add_key(own)

    said = pool.cli("key", "revoke", stolen.key.public, user=own).stdout
    assert "--with-enrolled" in said and beyond.key.public in said and state_of(beyond) == "active"
    ended = pool.cli_json("key", "revoke", stolen.key.public, "--with-enrolled", user=own)
    assert [key["public_key"] for key in ended["enrolled"]] == [colleague.key.public,
                                                                beyond.key.public]
    assert [state_of(key) for key in (beyond, colleague, own, owns_child, member, manager)] == [
        "revoked"] * 2 + ["active"] * 4


def test_a_terminal_revokes_only_the_keys_that_it_showed(member):
    stolen = add_key(member)
    first = add_key(stolen)
    with terminal(member, "key", "revoke", stolen.key.public, "--with-enrolled") as screen:
        assert first.key.public in screen.question()
        later = add_key(stolen)
        screen.answer("y")
        assert "Nothing was done" in screen.finish(status=1)
    with terminal(member, "key", "revoke", stolen.key.public, "--with-enrolled") as screen:
        assert later.key.public in screen.question()
        screen.answer("y")
        screen.finish()
    assert {state_of(key) for key in (stolen, first, later)} == {"revoked"}


def test_it_ends_no_key_that_its_signer_could_not_revoke(pool, admin, member, manager):
    device = add_key(manager)
    colleague = add_key(device, user=member.id)
    admin.patch(f"/v1/users/{manager.id}", role="member")
    assert manager.post(f"/v1/keys/{device.key.public}/revoke",
                        with_enrolled=True)["enrolled"] == []
    assert state_of(colleague) == "active"


def test_revoking_an_agents_key_or_a_last_key_earns_a_warning(pool, admin, cloud, member):
    def warnings(holder):
        return " ".join(admin.post(f"/v1/keys/{holder.key.public}/revoke?dry_run=true")
                        .get("warnings", []))

    add_key(cloud)
    assert "An agent" in warnings(cloud) and "no key" not in warnings(cloud)
    assert "no key" in warnings(member)
    assert warnings(add_key(member)) == ""
    assert state_of(cloud) == "active"


def test_a_keys_last_use_costs_no_entry_and_outlasts_a_restart(pool, member):
    def last_use():
        return {key["label"]: key["last_used_at"] for key in pool.cli_json(
            "key", "list", "--user", member.id)["items"]}["laptop"]

    laptop = add_key(member, label="laptop")
    pool.advance(HOUR)
    assert last_use() is None
    with pool.unchanged():
        laptop.get("/v1/me")
    used_at = stamp(pool.now)
    assert last_use() == used_at
    pool.advance(HOUR)
    pool.kill()
    pool.start()
    assert last_use() == used_at
    laptop.get("/v1/me")
    pool.restart()
    assert last_use() == stamp(pool.now)


def test_an_applicant_keeps_its_own_keys_within_a_bound(pool, member):
    applicant = register(pool, "firm")
    device = enrol(invite(applicant, applicant.id))
    revoke(device, applicant)
    assert device.get("/v1/me")["acts_as"] == "applicant"
    assert {key["user"] for key in device.list("/v1/keys")} == {applicant.id}
    with pool.unchanged():
        with refused(404, "not_found"):
            revoke(device, applicant)
        with refused(404, "not_found"):
            invite(device, member.id)
        with refused(403, "forbidden"):
            invite(device, "friend", name="Friend", role="member", tenant="firm")
    with refused(422, "too_many"):
        for _ in range(18):
            invite(device, applicant.id, withdraw_earlier=True)
