"""Rates, bids, terms, funds, quotas and the policy, on pages that others change meanwhile."""

from support.client import pick
from support.times import DAY, HOUR, stamp

CHANGED = "This has changed since you looked"


def submit(browser, label, values=None, row=""):
    browser.click(label, row)
    browser.fill(values or {})
    browser.click(label)


def go_ahead(browser, *question):
    browser.see(*question)
    browser.click("Go ahead")


def test_prices_are_changed_as_seen_and_a_term_is_renewed(pool, admin, cloud, browser):
    bids = f"{cloud.path}/bids"
    cloud.put(bids, bids=[{"instance_type": "H100SXM.1x", "on_demand": "150"},
                          {"instance_type": "H100SXM.2x", "on_demand": "300"}])
    pool.advance(HOUR)
    pool.add_rate("H100SXM.2x", "h100-sxm", 2, "200")
    pool.add_rate("H100SXM.4x", "h100-sxm", 4, "600", pool.now + DAY)
    browser.sign_in(admin)
    browser.open("/rates")
    pool.add_rate("H100SXM.1x", "h100-sxm", 1, "153", reserved_1m="134.10")
    with pool.unchanged():
        submit(browser, "Reprice", {"On demand": "100", "In force from": "2026-03-02"}, "SXM.1x")
        go_ahead(browser, "“Reserved, 1 month” is left out")
        browser.see(CHANGED, "₹134.10")
    browser.inspect("rate-changed")
    browser.click("Go ahead")
    browser.see("H100SXM.1x is in force from 2 Mar 2026, 06:30")
    submit(browser, "Retire", row="SXM.8x")
    submit(browser, "Reprice", {"On demand": "590"}, "Upcoming")
    go_ahead(browser, "This replaces the rate")
    browser.see("₹590.00", "Retired")
    browser.inspect("rates-history")

    browser.open("/providers/cloud")
    browser.see("Above the pool's rate")
    browser.inspect("provider-bids")
    cloud.put(bids, bids=[{"instance_type": "H100SXM.1x", "on_demand": "150"},
                          {"instance_type": "H100SXM.2x", "on_demand": "300"},
                          {"instance_type": "H100SXM.4x", "on_demand": "500"}])
    submit(browser, "Change", {"On demand": "90"}, "SXM.1x")
    browser.see("The bid for H100SXM.1x is set")
    standing = cloud.list(bids)
    cloud.put(bids, bids=[*standing[:2], {**standing[2], "on_demand": "450"}])
    submit(browser, "Withdraw", row="SXM.4x")
    go_ahead(browser, CHANGED, "₹450.00")
    assert [bid["on_demand"] for bid in cloud.list(bids)] == ["90.00", "300.00"]

    submit(browser, "End the term")
    submit(browser, "Renew", {"Term ends": "2028-04-01"})
    assert pick(admin.get(cloud.path), "state", "ends_at") == ("empanelled", "2028-03-31T18:30:00Z")

    browser.sign_in(cloud)
    browser.open("/")
    submit(browser, "Change", {"On demand": "190"}, "SXM.2x")
    assert cloud.list(bids)[1]["on_demand"] == "190.00"


def test_quotas_funds_and_the_policy_are_changed_as_seen(pool, admin, cloud, member, browser):
    cloud.run(member.submit(gpus=8), HOUR)
    browser.sign_in(admin)
    browser.open("/quotas")
    submit(browser, "Add a quota", {
        "Quota id": "pilot", "Tenant id": "lab", "Starts": "2026-03-02", "GPU-hours": 10,
        "Ends": "2026-06-01", "Subsidy cap": "5000", "Fund": "mission",
        "Lapses if unused by": "2026-04-01"})
    browser.inspect("quota-new")
    go_ahead(browser, "“Subsidy, in percent” is 0")
    assert pick(pool.quota("pilot"), "starts_at", "lapses_at") == (
        stamp(pool.now), "2026-03-31T18:30:00Z")

    browser.click("lab-grant")
    admin.patch("/v1/quotas/lab-grant", gpu_hours=4800)
    submit(browser, "End now")
    go_ahead(browser, CHANGED, "4,800")
    browser.see("has nothing left", "Taken back 4,792", "Returned to the fund ₹9,99,510.40")
    browser.inspect("quota-ended")
    browser.open("/awards")
    browser.see("Taken back at its end", "−₹9,99,510.40")
    browser.inspect("awards-taken-back")

    browser.open("/funds/mission")
    admin.patch("/v1/funds/mission", budget="200000000.00")
    submit(browser, "Change the budget", {"Budget": "15,00,00,000"})
    go_ahead(browser, CHANGED, "₹20,00,00,000.00")
    browser.see("A budget of ₹15,00,00,000.00", "Committed, not yet used ₹5,000.00")
    browser.click("₹489.60")
    browser.see("Only those with", "₹1,224.00")

    browser.open("/policy")
    browser.see("The votes that the committee needs.")
    admin.patch("/v1/policy", applications={"quorum": 7, "max_open": 9})
    browser.click("Change applications")
    browser.fill({"Quorum": 5})
    browser.click("See what will change")
    browser.click("Change the policy")
    go_ahead(browser, CHANGED, "Quorum\n3\n7")
    assert pick(admin.get("/v1/policy")["applications"], "quorum", "max_open") == (5, 9)
