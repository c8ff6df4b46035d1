"""Searching the lists that people browse, and reading them from the newest end."""

from support.client import refused

BY_ID = ["tenants", "users", "providers", "quotas", "funds", "registrations", "reservations"]
BY_AGE = ["jobs", "rates", "notices", "applications", "flags", "disputes", "awards", "statements",
          "claims"]


def test_a_search_is_a_piece_of_an_id_or_name_and_has_no_wildcards(pool, admin, member):
    admin.post("/v1/tenants", id="cotton", name="100% Cotton_Mills", category="startup")
    for piece, found in {"mILLS": ["cotton"], "%": ["cotton"], "_": ["cotton"], "LA": ["lab"],
                         "l_b": [], "' OR 1 --": []}.items():
        assert admin.ids("/v1/tenants", search=piece) == found
    assert member.ids("/v1/tenants", search="cotton") == []
    assert "lab" not in pool.cli("tenant", "list", "--search", "mills").stdout


def test_the_public_register_is_not_searched_by_a_name_that_it_hides(pool, member):
    pool.add_tenant("lab-student", "student")
    pool.add_quota("thesis", "lab-student")
    found = pool.send("GET", "/v1/awards?search=lab").json["items"]
    assert [award["organisation"] for award in found] == ["lab"]


def test_the_newest_come_first_page_after_page(pool, member):
    jobs = [member.submit(name=name)["id"] for name in ("train-1", "test", "train-2", "Train-3")]
    query = dict(search="train", order="newest", limit=2)
    first = member.get("/v1/jobs", **query)
    assert [job["id"] for job in first["items"]] == [jobs[3], jobs[2]]
    assert member.ids("/v1/jobs", after=first["next"], **query) == [jobs[0]]
    assert member.ids("/v1/jobs", search=jobs[1]) == [jobs[1]]
    listed = pool.cli_json("job", "list", "--order", "newest")
    assert [job["id"] for job in listed["items"]] == jobs[::-1]


def test_every_such_list_is_searched_and_only_those_by_age_are_turned(cloud, admin, member):
    cloud.run(member.submit(), 60)
    for noun in BY_ID + BY_AGE:
        assert admin.get(f"/v1/{noun}", search="nowhere")["items"] == []
    for noun in BY_AGE:
        oldest = admin.get(f"/v1/{noun}")["items"]
        assert admin.get(f"/v1/{noun}", order="newest")["items"] == oldest[::-1]
    for noun in BY_ID:
        with refused(400):
            admin.get(f"/v1/{noun}", order="newest")


def test_an_amount_is_found_as_it_is_shown(pool, admin):
    pool.add_fund("states", "70154.60")
    pool.add_fund("v1.70", "170154.60")
    for piece in "₹70,154.60", "70154.6", "70,154", "₹70":
        assert admin.ids("/v1/funds", search=piece) == ["states"]
    assert admin.ids("/v1/funds", search="1.70") == ["v1.70"]


def test_an_amount_that_is_worked_out_when_it_is_read_is_found_too(pool, admin, cloud, manager):
    disputes = [manager.post("/v1/disputes", job=cloud.run(manager.submit(gpus), 3600)["id"],
                             reason="Slow.")["id"] for gpus in (1, 8)]
    for reader in manager, cloud:
        found = reader.list("/v1/disputes", search="₹1,224.00", limit=1)
        assert [each["id"] for each in found] == disputes[1:]
    pool.add_rate("H100SXM.1x", "h100-sxm", 1, "153.00", reserved_1m="100.00")
    admin.patch("/v1/quotas/lab-grant", gpu_hours=2000)
    manager.post("/v1/reservations", id="spring", instance_type="H100SXM.1x", instances=1, months=1)
    pool.advance(13 * 3600)
    assert [manager.ids("/v1/reservations", search=owed) for owed in ("₹1,300", "₹1,400")] == [
        ["spring"], []]


def test_a_model_and_a_name_are_found_wherever_a_list_shows_them(pool, admin, cloud, member):
    admin.patch("/v1/tenants/lab", name="Speech Works")
    admin.patch(cloud.path, name="Monsoon")
    pool.add_rate("A100.1x", "a100", 1, "100.00")
    cloud.put_cluster("old", model="a100")
    pool.add_quota("small", "lab", models=["a100"])
    cloud.run(member.submit(), 60)
    job = member.submit(model="a100")
    assert member.ids("/v1/jobs", search="A100") == [job["id"]]
    assert admin.ids("/v1/quotas", search="a100") == ["small"]
    assert admin.ids("/v1/users", search="cloud") == [cloud.id]
    for noun, piece in (("awards", "a100"), ("statements", "speech"), ("statements", "monsoon"),
                        ("claims", "monsoon")):
        assert len(admin.list(f"/v1/{noun}", search=piece)) == 1, noun


def test_a_category_and_a_month_are_found_as_they_are_shown(admin, cloud, member):
    admin.patch("/v1/tenants/lab", category="early-startup")
    cloud.run(member.submit(), 60)
    for piece in "Early startup", "Early-startup":
        assert admin.ids("/v1/tenants", search=piece) == ["lab"]
    for piece, found in ("Mar 2026", 1), ("2026-03", 1), ("Apr 2026", 0):
        assert len(admin.list("/v1/statements", search=piece)) == found, piece
