"""What a tenant sees of clusters, and a provider of its own past."""

from support.client import pick


def test_a_tenant_sees_what_each_cluster_that_it_may_use_offers(pool, admin, cloud, member):
    other = pool.add_provider("other")
    other.put_cluster("far", region="west", features=["containers", "network"])
    assert member.list("/v1/clusters", limit=1)[1] == {
        "provider": "other", "id": "far", "region": "west", "models": ["h100-sxm"],
        "features": ["containers", "network"], "max_time_limit_seconds": None, "extendable": True}
    assert "containers, network" in pool.cli("cluster", "list", user=member).stdout
    assert cloud.ids("/v1/clusters") == ["main"]
    admin.patch("/v1/tenants/lab", region="west")
    assert member.ids("/v1/clusters") == ["far"]


def test_a_provider_sees_its_finished_attempts(pool, cloud, member):
    pool.add_provider("other").put_cluster("far")
    member.submit(provider="other")
    jobs = [cloud.run(member.submit(provider="cloud", command=["private"]), 60, outcome)
            for outcome in ("completed", "failed")]
    history = cloud.list(f"{cloud.path}/attempts")
    assert [pick(each, "job", "outcome", "seconds") for each in history] == [
        (jobs[0]["id"], "completed", 60), (jobs[1]["id"], "failed", 60)]
    assert "private" not in str(history)
    assert pool.cli_json("attempt", "history", "cloud", "--outcome", "failed",
                         user=cloud)["items"] == history[1:]


def test_an_estimate_says_when_the_pool_lacks_the_gpus(pool, cloud, member):
    pool.add_rate("L4.1x", "l4", 1, "40.00")

    def lacking(gpus):
        rows = member.get("/v1/estimate", parameters="1B", gpus=gpus)["models"]
        return {row["model"] for row in rows if row.get("pool_lacks_gpus")}

    assert (lacking(8), lacking(16)) == ({"l4"}, {"l4", "h100-sxm"})
    assert "room for more than 8" in pool.cli("estimate", "--params", "1B", "--gpus", 16).stdout
    cloud.put_cluster(nodes=4, gpus=4)
    assert lacking(16) == {"l4"}


def test_a_suspended_providers_gpus_are_not_offered(admin, cloud, member):
    admin.patch(cloud.path, state="suspended")
    assert member.get("/v1/estimate", parameters="1B", gpus=8, model="h100-sxm")["pool_lacks_gpus"]
    assert (member.ids("/v1/clusters"), cloud.ids("/v1/clusters")) == ([], ["main"])
