"""What every form does with what is typed, with a record that has changed, and with a refusal."""

import signal

from selenium.webdriver import ActionChains, Keys

from support.times import DAY, HOUR, stamp

DURATIONS = {"90m": 5400, "2 weeks": 14 * DAY, "1 day 12 hours": 36 * HOUR, "1.5H": 5400,
             "1-04:00:00": 28 * HOUR, "1 month": None, "2 months": None, "1M": None, "4": None,
             "1h30": None, "1h 1h": None, "30s 1h": None, "0.5s": None, "4:00": None, "1ms": None}


def test_the_console_and_the_command_line_read_durations_alike(pool, cloud, browser):
    member = pool.add_team("big", 1000)
    browser.open("/")
    in_console = browser.driver.execute_async_script("""
        import('/console/lib/typed.js').then(({readDuration}) => arguments[0].map((text) => {
          try { return readDuration(text); } catch { return null; }
        })).then(arguments[1])""", [*DURATIONS, "0"])
    assert in_console == [*DURATIONS.values(), 0]
    for text, seconds in DURATIONS.items():
        words = (*"submit --dry-run --model h100-sxm --gpus 1 --time".split(), text, "--", "x")
        if seconds:
            assert pool.cli_json(*words, user=member)["time_limit_seconds"] == seconds
        else:
            assert "--time" in pool.cli(*words, user=member, status=2).stderr


def test_a_date_that_cannot_be_read_is_no_blank(pool, cloud, browser):
    ends_at = stamp(pool.now + 400 * DAY)
    pool.admin.patch(cloud.path, ends_at=ends_at)
    browser.sign_in(pool.admin)
    browser.open("/providers/cloud")
    for keys, said in ("02312027", "no such day"), ("0303", "no such day"), ("030327", "in full"):
        browser.click("Change")
        browser.fill({"Term ends": ""})
        browser.control("Term ends").send_keys(keys)
        browser.click("Change")
        assert said in browser.error_beside("Term ends")
        browser.click("Go back")
    assert pool.admin.get(cloud.path)["ends_at"] == ends_at
    browser.click("Change")
    browser.control("Term ends").send_keys("04042028")
    browser.see("That is 4 Apr 2028.")


def test_a_value_that_cannot_be_cleared_is_not_left_blank(pool, member, browser):
    browser.sign_in(pool.admin)
    browser.open("/quotas/lab-grant")
    browser.click("Change")
    browser.fill({"Subsidy, in percent": "", "GPU-hours": "150"})
    browser.click("Change")
    assert "required" in browser.error_beside("Subsidy, in percent")
    assert pool.quota()["limit_gpu_seconds"] == 100 * HOUR


def test_a_change_that_was_not_seen_is_shown_and_asked_about(pool, member, browser):
    browser.sign_in(pool.admin)
    browser.open("/quotas/lab-grant")
    pool.admin.patch("/v1/quotas/lab-grant", gpu_hours=4800)
    browser.click("Change")
    browser.fill({"GPU-hours": "150"})
    for _ in range(2):
        browser.click("Change")
        browser.see("This has changed since you looked", "4,800")
    browser.inspect("changed-since")
    assert pool.quota()["limit_gpu_seconds"] == 4800 * HOUR
    browser.click("Go ahead")
    browser.see("lab-grant is changed")
    assert pool.quota()["limit_gpu_seconds"] == 150 * HOUR


def test_a_refusal_is_in_the_forms_words_and_outlives_its_dialog(pool, member, browser):
    browser.sign_in(pool.admin)
    browser.open("/quotas/lab-grant")
    browser.click("Change")
    browser.fill({"Ends": "2020-01-01"})
    browser.click("Change")
    said = browser.error_beside("Ends")
    assert "“Ends”" in said and "_at" not in said

    pool.admin.patch("/v1/funds/mission", budget="3000000.00")
    browser.click("Go back")
    browser.click("Change")
    browser.fill({"Subsidy cap": "90000000"})
    pool.process.send_signal(signal.SIGSTOP)
    try:
        browser.find("button", "Change").click()
        browser.find("button", "Go back").click()
    finally:
        pool.process.send_signal(signal.SIGCONT)
    browser.see("“Change” was not done", ",00,000.00")
    browser.open("/tenants")
    browser.see("was not done")
    browser.inspect("refusal-kept")
    browser.click("Dismiss")
    assert "was not done" not in browser.text


def test_a_form_and_its_question_are_worked_from_the_keyboard(pool, member, browser):
    def press(*keys):
        ActionChains(browser.driver).send_keys(*keys).perform()
        browser.settle()

    def tab_to(name):
        for _ in range(12):
            press(Keys.TAB)
            if browser.driver.switch_to.active_element.accessible_name == name:
                return
        raise AssertionError(f"Tab does not reach {name}")

    browser.sign_in(pool.admin)
    browser.open("/quotas/lab-grant")
    pool.admin.patch("/v1/quotas/lab-grant", gpu_hours=200)
    tab_to("Change")
    press(Keys.ENTER)
    press(Keys.ESCAPE)
    assert browser.driver.switch_to.active_element.accessible_name == "Change"
    press(Keys.ENTER)
    press(Keys.END, "0", Keys.ENTER)
    browser.see("This has changed since you looked")
    press(Keys.ENTER)
    assert pool.quota()["limit_gpu_seconds"] == 200 * HOUR
    tab_to("Go ahead")
    press(Keys.SPACE)
    assert pool.quota()["limit_gpu_seconds"] == 1000 * HOUR


def test_a_list_of_charges_is_added_up(pool, cloud, member, browser):
    for seconds in 3600, 1800:
        cloud.run(member.submit(), seconds)
    browser.sign_in(member)
    browser.open("/charges")
    browser.see("In all 1.5 GPU-hours: ₹229.50, less a subsidy of ₹91.80, is ₹137.70")
    browser.inspect("charges-sum")
