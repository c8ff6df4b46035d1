"""Ordering at the price that was shown, and what running work has come to."""

import base64

from selenium.webdriver.common.by import By

from support.client import pick
from support.times import DAY, HOUR, stamp


def set_rate(pool, on_demand, reserved_1m):
    pool.advance(1)
    pool.add_rate("H100SXM.1x", "h100-sxm", 1, on_demand, reserved_1m=reserved_1m)


def test_a_manager_books_and_submits_while_rates_rise(pool, admin, cloud, manager, browser):
    set_rate(pool, "153.00", "100.00")
    admin.patch("/v1/quotas/lab-grant", gpu_hours=2000)
    cloud.put_cluster("west", region="west", features=["containers", "network"])
    browser.sign_in(manager)
    browser.open("/reserve")
    browser.fill({"Name": "spring", "Cluster": "cloud/main"})
    browser.control("From").send_keys("1111")
    browser.click("Show the price")
    assert "not a whole date" in browser.error_beside("From")
    browser.fill({"From": "2026-03-02"})
    browser.click("Show the price")
    browser.see("₹72,000.00", "It begins at once")
    set_rate(pool, "153.00", "120.00")
    with pool.unchanged():
        browser.click("Book at this price")
    browser.see("You saw", "₹86,400.00")
    browser.inspect("reserve-changed")
    browser.click("Go ahead")
    browser.see("Where it stands")
    assert manager.get("/v1/reservations/spring")["starts_at"] == stamp(pool.now)

    pool.advance(20 * DAY)
    browser.open("/submit")
    browser.fill({"Command": "train", "GPUs": 2, "Time limit": "1h"})
    browser.click("Show the price")
    browser.see("a reservation that is idle", "ask for at most 1 × h100-sxm")
    browser.inspect("submit-passing-over")
    bound = manager.submit(seconds=HOUR)
    attempt = cloud.start(bound)
    browser.fill({"GPUs": 1})
    browser.click("Show the price")
    browser.see("hold too much of its reservation")
    browser.fill({"Run it on demand, not on a reservation": True, "It needs a network": True})
    browser.click("Show the price")
    browser.see("₹91.80")
    admin.patch("/v1/quotas/lab-grant", subsidy_percent=20)
    with pool.unchanged():
        browser.click("Submit the job")
    browser.see("You saw", "₹122.40")
    browser.click("Go ahead")
    browser.see("is submitted")
    assert pick(manager.list("/v1/jobs")[-1], "reservation", "features", "max_payable") == (
        None, ["network"], "122.40")

    cloud.report(attempt, HOUR, "completed")
    manager.post("/v1/disputes", job=bound["id"], reason="The GPU ran at half speed.")
    for address in f"/jobs/{bound['id']}", "/reservations/spring":
        browser.open(address)
        browser.see("The GPU ran at half speed.")
    browser.see("₹57,672.00", "Idle 480", "Still usable 239", bound["id"])
    browser.inspect("reservation-idle")
    browser.open("/clusters")
    browser.see("cloud/west west h100-sxm Yes Yes".replace(" ", "\n"))
    browser.inspect("clusters")
    browser.sign_in(cloud)
    browser.open("/reservations/spring")
    browser.click("Its charges")
    browser.see("₹72.00")


def test_a_job_is_followed_and_its_provider_sees_it_afterwards(pool, cloud, member, browser):
    cloud.run(member.submit(), 20, "node_failed")
    member.cancel(member.list("/v1/jobs")[0])
    job = member.submit(gpus=4, name="tuning")
    attempt = cloud.start(job)
    pool.advance(75)
    printed = b"start\r\n 1%\r\n 5%\x1b[A\r50%\r\x1b[32m99%\x1b[0m\n\r80%\ndone\n"
    cloud.post(f"/v1/attempts/{attempt['id']}/output", offset=0,
               data=base64.b64encode(printed).decode())
    browser.sign_in(member)
    browser.open(f"/jobs/{job['id']}")
    browser.see("about ₹7.65", "1 min 15 s, which its provider has not yet reported")
    assert browser.driver.find_element(By.TAG_NAME, "pre").text == "start\n99%\n80%\ndone"
    browser.inspect("job-unreported")
    browser.click("Cancel the job")
    cloud.report(attempt, 75, "completed")
    browser.click("Cancel the job")
    browser.see("had already ended (completed)")
    browser.open("/jobs")
    member.submit(name="latecomer")
    browser.see("latecomer")

    browser.sign_in(cloud)
    browser.open("/")
    browser.see("through a fault of its node", f"{attempt['id']} of {job['id']}")
    browser.inspect("provider-home")
    browser.click("main")
    browser.inspect("cluster-open")
    browser.click("All attempts")
    browser.inspect("attempts")
    browser.fill({"Outcome": "node_failed"})
    browser.until(lambda: attempt["id"] not in browser.text, "the filter kept it")


def test_the_estimator_goes_by_the_quota_and_the_pool(pool, admin, manager, browser):
    admin.patch("/v1/quotas/lab-grant", subsidy_percent=100)
    browser.sign_in(manager)
    browser.open("/estimate")
    browser.see("taken as 100%", "your quota lab-grant", "No cluster of the pool could run this")
    browser.fill({"GPUs": 8, "Subsidy, in percent": 40})
    browser.see("for the earlier figures")
    browser.inspect("estimate-stale")
    browser.click("Estimate")
    browser.see("taken as 40%")
    assert "earlier figures" not in browser.text and "No cluster" not in browser.text
    assert "subsidy_percent=40" in browser.find("a", "Apply for this").get_attribute("href")


def test_a_job_draws_on_the_quota_that_was_shown(pool, admin, cloud, manager, browser):
    set_rate(pool, "153.00", "100.00")
    admin.patch("/v1/quotas/lab-grant", gpu_hours=2000)
    manager.post("/v1/reservations", id="spring", instance_type="H100SXM.1x", instances=1, months=1,
                 starts_at=stamp(pool.now + DAY))
    cloud.start(manager.submit(8))
    browser.sign_in(manager)
    browser.open("/submit")
    browser.fill({"Command": "train", "Time limit": "1h", "Priority": 2})
    browser.click("Show the price")
    pool.add_quota("sooner", "lab", subsidy_percent=40, ends_at=stamp(pool.now + 9 * DAY))
    browser.click("Submit the job")
    browser.see("is submitted")
    job = manager.list("/v1/jobs")[-1]
    assert pick(job, "quota", "priority") == ("lab-grant", 2)
    browser.click("Change")
    browser.fill({"Priority": -1})
    browser.click("Change")
    assert pool.job(job)["priority"] == -1

    browser.click("lab-grant")
    browser.find("a", "spring")
    browser.inspect("quota-booked")
    browser.click("0")
    browser.see("Only those with")
    admin.patch("/v1/tenants/lab", state="suspended")
    browser.open("/")
    browser.see("Lab is suspended")

    browser.sign_in(cloud)
    browser.click("Add a bid")
    browser.fill({"Instance type": "H100SXM.8x", "On demand": 2000})
    browser.click("Add a bid")
    assert browser.error_beside("On demand").startswith("“On demand” is above")
