"""The page under a finger: gestures, second taps, and what it says of each."""

import re
from datetime import UTC, datetime
from itertools import pairwise

from edge.cli.status import describe
from edge.messages import BillReport, FaultReport, LearningReport
from tests.rigs import HEATER_PID, tables_of
from tests.telemetry.support import LinkedRig, Listener, settings_for, snapshot, until, zone

STEPS = [{"to_c": to_c, "soak_s": 600} for to_c in (30, 40, 50)]


def middle(page, selector):
    page.locator(selector).scroll_into_view_if_needed()
    box = page.locator(selector).bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def swipe(page):
    """Across 100 pixels of the chart. Returns the seconds that it then shows."""
    x, y = middle(page, "#chart")
    before, session = page.url, page.context.new_cdp_session(page)
    for kind, by in ("touchStart", 0), ("touchMove", 50), ("touchMove", 100), ("touchEnd", None):
        points = [] if by is None else [{"x": x - 50 + by, "y": y}]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    return span_after(page, before)


def drag(page):
    (x, y), before = middle(page, "#chart"), page.url
    page.mouse.move(x - 50, y)
    page.mouse.down()
    page.mouse.move(x + 50, y, steps=3)
    page.mouse.up()
    return span_after(page, before)


def span_after(page, before):
    until(lambda: page.evaluate("location.href") != before)
    from_s, to_s = re.search(r"from=(\d+)&to=(\d+)", page.evaluate("location.href")).groups()
    return int(to_s) - int(from_s)


def test_each_drag_zooms_further_also_once_the_rig_has_gone(page, dashboard, run):
    rig = run("Küche")
    for n in range(201):
        rig.command(setpoint_c=40 + n / 10)
    rig.play(10)
    page.goto(dashboard.url)
    page.tap("#spans >> text=Day")
    page.expect("#events-note").to_contain_text("more events")
    with page.expect_download() as download:
        page.tap("#csv")
    assert download.value.suggested_filename.startswith("Küche-sim-main-")
    spans_s = [86_400, *(gesture(page) for gesture in (drag, drag, swipe, swipe))]
    rig.close()
    page.expect("#mode").to_have_text("offline")
    spans_s.append(swipe(page))
    page.expect("#chart-note").to_contain_text("only what the page already had")
    page.expect("#chart canvas").not_to_have_count(0)
    assert all(0.25 < after / before < 0.45 for before, after in pairwise(spans_s))


def test_a_second_tap_is_no_second_action(page, dashboard, run, listener):
    zones = [each | {"pid": HEATER_PID} for each in tables_of("two-zones")["zones"]]
    rig = run("two", "two-zones", zones=zones, programs=[{"name": "p", "steps": STEPS}])
    rig.command(program="p")
    page.goto(f"{dashboard.url}#rig=two-sim&zone=right")
    page.dblclick("#skip")
    page.expect("#progress").to_contain_text("Step 2 of 3")
    page.dblclick("#pause", delay=100)
    page.expect("#pause").to_have_text("Resume")
    page.expect("#pause").to_be_enabled()
    assert [sent["program_action"] for sent in listener.decoded("/command")] == ["skip", "pause"]

    page.touchscreen.tap(*(spot := middle(page, "#zone-off")))
    page.expect("#on").to_be_enabled()
    page.touchscreen.tap(*spot)
    page.tap("#zones >> text=left")
    page.expect("#setpoint-name").to_contain_text("leaves the program")
    page.expect("#off").to_have_attribute("data-warning", "ends the program")
    assert rig.snapshot().zones[1].switched_off
    page.tap("#off")
    page.expect("#answer").to_have_text("The program p has ended.")
    assert len(listener.decoded("/command")) == 4


def test_every_zone_and_their_supply_are_seen_at_a_glance(page, dashboard, run):
    tables = tables_of("two-zones")
    zones = [each | {"pid": HEATER_PID} for each in tables["zones"]]
    relay = {"name": "mains", "kind": "enable", "pin": 22, "active": "high"}
    rig = run("two", "two-zones", zones=zones, outputs=[*tables["outputs"], relay])
    page.goto(dashboard.url)
    page.expect("#sources").to_have_text("mains, shared by 2 zones, is off.")
    rig.command(zone="right", setpoint_c=50, zone_mode="on")
    page.expect("#zones button").to_have_text(
        [re.compile(r"left2\d.\d °C○ off"), re.compile(r"right2\d.\d °Cto 50 °C● heating \d+ %")]
    )
    page.expect("#sources").to_have_text("mains, shared by 2 zones, is on for right.")
    page.tap("#zones >> text=right")
    page.expect("#aim").to_have_text("50.00 °C")


def test_a_room_says_what_it_follows_and_what_a_tap_gives_up(page, dashboard, run):
    rig = run("den", "room", zone={"min_c": -5})
    page.goto(dashboard.url)
    page.expect("#progress").to_contain_text(re.compile(r"to 24.0 °C from \w{3} \d\d:\d\d"))
    page.fill("#setpoint", ".5")
    page.tap("#set")
    page.expect("#progress").to_contain_text("Once on, it holds 0.5 °C until")
    page.fill("#setpoint", "22")
    page.expect("#on").to_have_attribute("data-warning", "leaves the schedule")
    page.tap("#on")
    page.expect("#answer").to_contain_text("The schedule is no longer followed")

    back = datetime.fromtimestamp(rig.snapshot().unix_s + 14 * 86_400, UTC)
    page.fill("#back", f"{back:%Y-%m-%d}T20:00")
    page.tap("#leave button")
    words = re.compile(rf"Away until {back:%a},? {back.day} {back:%b}\w?, 20:00")
    page.expect("#progress").to_contain_text(words)
    page.tap("#presets >> text=Away")
    page.tap("#presets >> text=Hold", trial=True)  # whatever was sent has been answered
    assert rig.snapshot().zones[0].until_unix_s

    page.fill("#setpoint", "23")
    page.tap("#presets >> text=Hold")
    page.expect("#aim").to_have_text("23.00 °C")
    assert rig.snapshot().zones[0].following == "setpoint"


def test_a_rig_that_faulted_and_left_says_when_and_can_be_removed_whole(
    page, dashboard, mosquitto, closed_later
):
    def retained():
        listener = closed_later(Listener(settings))
        until(lambda: listener.publish("ping", b"") and listener.payloads("ping"))
        return {message.topic for message in listener.heard if message.retained}

    settings = settings_for(mosquitto, commands=True, home_assistant=True, discovery_prefix="hass")
    rig = LinkedRig(settings)
    rig.snapshot = snapshot(learning=LearningReport(stage="identifying", share=0.51, words="Hm."))
    page.goto(dashboard.url)
    rig.until(lambda: "needs nothing from you" in page.text_content("#learning"))
    page.expect("#learned").to_be_hidden()
    rig.snapshot = snapshot(fault=FaultReport(code="x", what="Hot.", check="", unix_s=1799982000))
    rig.until(lambda: page.is_visible("#fault"))
    rig.close()
    page.reload()
    page.expect("#fault-when").to_have_text("Since 15 Jan, 03:00:00")
    page.expect("#last-seen").to_contain_text(re.compile(r"Last seen \d+ \w+, \d\d:\d\d"))

    assert "hass/climate/thermedge_oven/zone_main/config" in retained()
    page.once("dialog", lambda dialog: dialog.accept())
    page.tap("#remove")
    page.expect("#rig").to_be_hidden()
    assert retained() == set()
    mosquitto.stop()
    page.expect("#connection").to_contain_text("(nothing is listening at its address")


def test_a_program_is_booked_brought_forward_and_shifted_in_fahrenheit(page, dashboard, run):
    rig = run(programs=[{"name": "p", "steps": STEPS}])
    page.goto(dashboard.url)
    page.tap("#units >> text=°F")
    page.tap("#start summary")
    tomorrow = datetime.fromtimestamp(rig.snapshot().unix_s + 86_400, UTC)
    page.fill("#start-at", f"{tomorrow:%Y-%m-%d}T03:00")
    page.tap("#start button")
    page.expect("#progress").to_contain_text(f"Program p, from {tomorrow:%a} 03:00")
    page.tap("text=Start now")
    page.fill("#offset", "9")
    page.tap("#shift button")
    page.expect("#progress").to_contain_text("Step 1 of 3, offset by +9 °F: to 95 °F")
    assert rig.snapshot().zones[0].setpoint_c == 35

    rig.play(60)
    page.tap("#stop")
    page.expect("#runs").to_contain_text(
        re.compile(r"✕ It was stopped.*Peak [\d.]+ °F for 95.0 °F")
    )
    page.tap("#runs button")
    assert 60 < span_after(page, None) < 100
    with page.expect_download() as download:
        page.tap("#runs-csv")
    assert ",p,main," in download.value.path().read_text()


def test_the_page_and_status_set_the_bill_beside_a_thermostats(page, dashboard, mosquitto):
    today = BillReport(unit="EUR", used=3, thermostat=4, doubt=0.5).worded()
    month = BillReport(unit="EUR", used=41, thermostat=40, doubt=3).worded()
    rig = LinkedRig(settings_for(mosquitto))
    rig.snapshot = snapshot(zones=(zone(has_schedule=True),), today=today, this_month=month)
    page.goto(dashboard.url)
    rig.until(lambda: "Today" in page.text_content("#energy"))
    for shown in page.inner_text("#energy"), "\n".join(describe(rig.snapshot)):
        assert re.search(r"Today\W+3.00 EUR. A saving of 1.00 EUR: .* 4.00 ± 0.50 EUR", shown)
        assert re.search(r"This month\W+41.00 EUR. No saving", shown)
    rig.close()
