"""From a figure to its charges, and on to a dispute, a refund and a payment, in the console."""

from support.billing import CLAIM, close_through, earn_claim
from support.parties import APPLICATION
from support.registering import register
from support.times import HOUR


def confirm(browser, label, values, row=""):
    browser.click(label, row)
    browser.fill(values)
    browser.click(label)


def test_a_line_is_disputed_and_upheld_as_it_was_seen(pool, admin, cloud, member, browser):
    job = cloud.run(member.submit(gpus=8, seconds=10 * HOUR, name="speech-large"), 10 * HOUR)
    cloud.run(member.submit(), HOUR)
    browser.sign_in(member)
    browser.open("/statements/2026-03/lab/cloud")
    browser.click("Usage: H100SXM.8x")
    browser.see("speech-large", "₹12,240.00")
    assert "₹153.00" not in browser.text
    browser.inspect("charges")
    confirm(browser, "Dispute", {"What is wrong": "Two of the GPUs never worked."})
    [dispute] = admin.ids("/v1/disputes")
    browser.click(dispute)
    browser.see("Payable in dispute\n₹7,344.00")

    browser.use(pool)
    browser.sign_in(cloud)
    browser.click("1 against you")
    browser.click(dispute)
    browser.see("Two of the GPUs never worked.", "Gross in dispute\n₹12,240.00")
    browser.inspect("dispute-of-provider")

    browser.use(pool)
    browser.sign_in(admin)
    browser.open(f"/disputes/{dispute}")
    admin.post(f"/v1/jobs/{job['id']}/refund", whole=True, reason="A colleague's refund")
    with pool.unchanged():
        confirm(browser, "Uphold", {"Or all of it": True, "Reason": "That is so."})
        browser.see("This has changed since you looked", "Gross\n₹12,240.00\n₹0.00")
    browser.inspect("dispute-changed")
    browser.click("Go ahead")
    browser.see("The dispute is upheld. Nothing more is refunded.")


def test_flags_refunds_and_payments_say_what_happened(pool, admin, cloud, member, browser):
    earn_claim(pool, cloud, member)
    admin.post(f"/v1/jobs/{admin.ids('/v1/jobs')[0]}/refund", amount="2000", reason="A fault")
    student = pool.add_team("college", subsidy_percent=100)
    cloud.report(cloud.start(free := student.submit()), HOUR + 1800, "timed_out")
    close_through(pool, "2026-07-01", "2026-04", "2026-05", "2026-06")
    register(pool, "newcomer")
    browser.sign_in(admin)
    browser.fill({"Range": "6"})
    browser.see("1 to decide", "1 to verify", "1 to pay", "Total\n67.93", "are less any refunds")

    browser.click("1 to decide")
    admin.post(f"/v1/flags/{admin.ids('/v1/flags')[0]}/accept", seconds=600, reason="Saving")
    with pool.unchanged():
        confirm(browser, "Dismiss", {"Reason": "It had been told to stop."})
        browser.see("Time undecided\n30 min\n20 min")
    browser.click("Go ahead")
    browser.fill({"State": "all"})
    browser.see("Partly accepted", "10 min accepted", "20 min dismissed")
    browser.click(free["id"])
    confirm(browser, "Refund", {"GPU time to refund": "1h", "Reason": "It hung."})
    browser.see("₹153.00 of subsidy are taken off what the quota has used.",
                " None of it was payable.")

    browser.open("/funds/mission")
    browser.click("−₹800.00")
    browser.see("−₹2,000.00")
    browser.open("/claims")
    browser.click("Apr\u00a02026")
    browser.see("The provider owes\n₹647.00")
    browser.inspect("claim-owed")
    browser.click("−₹800.00")
    browser.see("Refund", "Booked in Apr 2026")
    browser.open("/claims/cloud/2026-01")
    with pool.unchanged():
        confirm(browser, "Record a payment", {"Bank reference": "UTR-1", "Paid on": "2026-02-01"})
        browser.see("“Paid on” is 1 Feb 2026")
    browser.click("Go ahead")
    browser.see("Outstanding\n₹0.00")
    confirm(browser, "Reverse", {"Reason": "The date was wrong."})
    browser.see("Outstanding\n₹4,896.00")
    assert admin.get(CLAIM)["payments"][0]["reversed_at"]


def test_an_empty_pool_shows_first_steps_and_a_verdict_goes_with_its_key(pool, admin, browser):
    browser.sign_in(admin)
    browser.see("First steps")
    browser.inspect("dashboard-empty")
    browser.click("Set the rates")

    browser.open("/ledger/1")
    browser.click("Check")
    browser.see("The proofs hold")
    for key in pool.ledger_key[:-2], pool.ledger_key[:-1] + "!":
        browser.fill({"Ledger key": key})
        assert "The proofs hold" not in browser.text
        browser.click("Check")
        assert "not a whole ledger key" in browser.error_beside("Ledger key")

    pool.add_rates()
    pool.add_fund()
    pool.add_provider("cloud").put_cluster()
    pool.add_team("lab").submit()
    browser.open("/")
    browser.see("Nothing is waiting.")
    assert "First steps" not in browser.text


def test_a_manager_is_shown_what_waits_for_the_team(pool, admin, manager, browser):
    admin.patch("/v1/policy", applications={"routes": [{"id": "all", "decided_by": "verifier"}]})
    application = manager.post("/v1/applications", **APPLICATION)["id"]
    pool.add_user("reviewer", "reviewer").post(f"/v1/applications/{application}/votes",
                                               verdict="changes", reason="Say more.")
    admin.patch("/v1/quotas/lab-grant", lapses_at="2026-04-01T00:00:00Z")
    browser.sign_in(manager)
    browser.see("1 to start using", "lab-grant, by 1 Apr 2026")
    browser.click("1 to revise")
    browser.see(application)
