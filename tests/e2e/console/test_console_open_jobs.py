"""Open jobs that wait for someone's word: after a restore, and when their user is suspended."""


def test_a_manager_lets_one_job_run_and_cancels_those_of_a_suspended_user(
        pool, browser, cloud, member, manager):
    cloud.start(manager.submit(8))
    wanted, other = member.submit(), member.submit()
    pool.restore(pool.back_up())

    browser.sign_in(manager)
    browser.open(f"/jobs/{wanted['id']}")
    browser.see("restored from a backup")
    browser.click("Let it run")
    browser.click("Let it run")
    assert [bool(pool.job(job)["held_until"]) for job in (wanted, other)] == [False, True]

    browser.open(f"/jobs/{other['id']}")
    browser.click("Let it run")
    browser.control("Let all the held jobs of lab-member run").click()
    browser.click("Let it run")
    browser.see("Jobs that may run: 1.")
    assert pool.job(other)["held_until"] is None

    browser.open("/team")
    browser.click("Suspend", row="Lab-Member")
    browser.find("a", wanted["id"])
    browser.click("Suspend")
    browser.see(f"Their open jobs: {wanted['id']}, {other['id']}.")
    browser.click("Cancel their jobs", row="Lab-Member")
    browser.find("a", other["id"])
    browser.inspect("cancel-their-jobs")
    manager.patch("/v1/users/lab-member", state="active")
    with pool.unchanged():
        browser.click("Cancel their jobs")
    browser.see("You saw", "Suspended")
    browser.click("Go ahead")
    browser.see("Jobs cancelled: 2.")
    assert [pool.job(job)["state"] for job in (wanted, other)] == ["cancelled"] * 2
