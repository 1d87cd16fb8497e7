"""The page in a browser: what it shows and sends."""

import csv
import re
import subprocess
import time

import pytest

from edge.config.simulation import Fault
from edge.messages import Account, Bounds, FaultReport, LearningReport, Past, SensorReport
from edge.storage.history import read_history
from edge.telemetry import remote
from edge.telemetry.dashboard.server import serve_dashboard
from tests.rigs import HEATER_PID, tables_of
from tests.telemetry.support import LinkedRig, settings_for, snapshot, until, zone

SCRIPT = "<img src=x onerror=document.title='run'>"


def read_at(page, share):
    """What is written under the chart with the cursor that far across it."""
    plot = page.locator(".u-over").first
    plot.hover(position={"x": share * plot.bounding_box()["width"], "y": 20})
    page.evaluate("new Promise(requestAnimationFrame)")
    return page.text_content("#readout")


def test_a_visitor_to_the_demo_pulls_the_sensor_and_resets(page, spawn):
    demo = spawn("demo", "room", "--no-browser", "--speed", 1000, stdout=subprocess.PIPE)
    page.goto(re.search(r"http\S+", demo.stdout.readline())[0])
    page.expect("#readout").to_contain_text("forecast")
    page.expect("#energy").to_contain_text(re.compile(r"Cost[1-9][.\d]+ EUR"))
    page.click("#presets >> text=Away")
    page.expect("#aim").to_have_text("10.0 to 24.0 °C")
    page.click("text=Pull the sensor")
    page.expect("#fault").to_contain_text("room is lost")
    page.expect("#temperature").to_have_text("–")
    page.expect("#drive").to_have_text("0 %")
    page.expect("#events").to_contain_text("Fault: The sensor room is lost")
    page.expect("#sensors").not_to_contain_text("lost")
    page.click("#reset")
    page.expect("#mode").to_have_text("off")
    page.click("#on")
    page.expect("#mode").to_contain_text("on")
    sizes = [button.bounding_box() for button in page.locator("button:visible").all()]
    assert min(min(size["width"], size["height"]) for size in sizes) >= 44


def test_only_what_was_meant_is_sent_and_only_once(page, dashboard, run, listener):
    rig = run()
    page.goto(dashboard.url)
    for typed in "6o", "1,050", "1.2.3":
        page.fill("#setpoint", typed)
        page.press("#setpoint", "Enter")
        page.expect("#answer").to_contain_text(re.compile(f"Nothing was sent. '?{typed}"))
    page.fill("#setpoint", "50,9 F")
    page.press("#setpoint", "Enter")
    page.press("#setpoint", "Enter")
    page.expect("#aim").to_have_text("10.50 °C")
    page.fill("#setpoint", "700")
    page.expect("#on").to_have_text("Set and switch on")
    page.click("#on")
    page.expect("#answer").to_contain_text("700 °C is outside")
    page.expect("#mode").to_have_text("off")
    rig.command(setpoint_c=40)
    page.expect("#answer").to_be_hidden()
    page.fill("#setpoint", "")
    page.click("#on")
    page.expect("#mode").to_have_text("on")
    assert rig.snapshot().zones[0].setpoint_c == 40

    page.fill("#setpoint", "95")
    page.click("#units >> text=°F")
    page.expect("#setpoint").to_have_value("")
    page.fill("#setpoint", "500")
    page.click("#set")
    page.expect("#answer").to_contain_text("500 °F is outside 38.0 to 224.0 °F")
    for typed in "38.0", "224.0", "122":
        page.fill("#setpoint", typed)
        page.click("#set")
        page.expect("#aim").to_have_text(f"{float(typed):.2f} °F")
    page.expect("#events").to_contain_text("Command: zone main, setpoint 122.00 °F")
    page.press("#law", "ArrowDown")
    law = page.input_value("#law")
    sent_c = [sent.get("setpoint_c") for sent in listener.decoded("/command")]
    assert sent_c == pytest.approx([10.5, None, 10 / 3, 320 / 3, 50], abs=1e-3)
    page.click("#use")
    page.expect("#model").to_contain_text(law)
    assert rig.snapshot().law == law != "mpc"

    page.click("#start button")
    page.expect("#progress").to_contain_text(re.compile(r"Program bake, at least \d+ min left"))
    page.expect("#progress").to_contain_text("°F")
    page.click("#stop")
    page.expect("#start").to_be_visible()
    assert rig.snapshot().program is None


def test_each_rig_and_zone_keeps_to_itself(page, dashboard, run):
    zones = [each | {"pid": HEATER_PID} for each in tables_of("two-zones")["zones"]]
    locked, two = run("locked", commands=False), run("two", "two-zones", zones=zones)
    page.goto(f"{dashboard.url}#rig=locked-sim")
    page.expect("#locked").to_contain_text("commands = true")
    page.expect("#on").to_be_disabled()
    page.expect("#off").to_be_disabled()
    page.expect("#chart canvas").to_have_count(2)

    page.route("**/api/history?*", lambda route: route.abort())
    page.click("#rigs >> text=two")
    page.expect("#chart-note").to_contain_text("not up to date")
    page.expect("#chart canvas").to_have_count(0)
    page.fill("#setpoint", "95")
    page.click("#zones >> text=right")
    page.expect("#setpoint").to_have_value("")
    page.fill("#setpoint", "45")
    page.click("#on")
    page.expect("#rigs").to_contain_text(re.compile("○ off.*● on"))
    assert [(z.setpoint_c, z.switched_off) for z in two.snapshot().zones] == [
        (None, True),
        (45, False),
    ]
    page.click("#off")
    page.expect("#mode").to_have_text("off")
    page.click("#all-on")  # though the left zone has never had a setpoint
    page.expect("#all-on").to_be_disabled()
    page.expect("#rigs").to_contain_text("● on")
    left, right = two.snapshot().zones
    assert (left.setpoint_c, right.setpoint_c) == (pytest.approx(left.temperature_c, abs=2), 45)
    page.reload()
    page.expect("#aim").to_have_text("45.00 °C")

    locked.close()
    page.click("#rigs >> text=locked")
    page.once("dialog", lambda dialog: dialog.accept())
    page.click("#remove")
    page.expect("#rigs").to_be_hidden()
    page.expect("#name").to_have_text("two (simulated)")


def test_of_two_rigs_with_one_name_only_the_first_obeys(page, dashboard, run, tmp_path):
    first = run()
    page.goto(dashboard.url)
    page.expect("#mode").to_have_text("off")
    second = run(folder=tmp_path / "second")
    until(lambda: second.link.warning and "Another rig" in second.link.warning)
    page.fill("#setpoint", "50")
    page.click("#on")
    page.expect("#mode").to_have_text("on")
    page.expect("#warnings").to_contain_text("A second rig with this name")
    assert (first.snapshot().mode, second.snapshot().mode) == ("on", "off")


def test_what_is_not_confirmed_is_not_claimed(page, dashboard, mosquitto, run, mocker):
    for limit in "COMMAND_LIFE_S", "ANSWER_S", "LATE_S":
        mocker.patch.object(remote, limit, getattr(remote, limit) / 2.5)
    (probe,) = tables_of("heater")["sensors"]
    limit = probe | {"name": "limit", "role": "limit", "id": "28-000000000002"}
    rig = run(sensors=[probe, limit])
    rig.command(setpoint_c=40)
    page.goto(dashboard.url)
    page.expect("#mode").to_have_text("off")
    with rig.held:
        page.click("#on")
        page.expect("#mode").to_have_text("silent")
        page.expect("#last-seen").to_contain_text(re.compile(r"\d\d:\d\d:\d\d, \d+ s ago"))
        page.expect("#set").to_be_disabled()
        page.expect("#answer").to_contain_text("did not answer")
    page.expect("#answer").to_be_hidden()
    assert rig.snapshot().mode == "off"

    page.click("#on")
    page.expect("#mode").to_have_text("on")
    with rig.held:
        world = rig.scenario.world
        world.inject(Fault(kind="unplug", target="limit", at_s=world.time_s))
        rig.play(6)
    page.expect("#mode").to_have_text("sensor lost")
    page.expect("#drive").to_have_text("0 %")
    mosquitto.stop()
    page.expect("#mode").to_have_text("silent")
    dashboard.close()
    page.expect("#mode").to_have_text("unknown")
    page.expect("#rig").to_have_class("stale")


def test_the_past_is_the_rigs_own_with_its_gaps(page, mosquitto, run, mocker):
    """No dashboard runs while the rig heats, stops for ten minutes and starts again."""
    rig = run()
    rig.command(mode="on", setpoint_c=87)
    rig.play(600)
    began_unix_s = rig.snapshot().unix_s - 600
    rig.close()
    clock = mocker.patch("edge.service.assembly.time", wraps=time)
    clock.time.return_value = began_unix_s + 1200
    run().play(600)
    with serve_dashboard(settings_for(mosquitto), ("127.0.0.1", 0)) as url:
        page.goto(f"{url}#rig=oven-sim&from={began_unix_s}&to={began_unix_s + 1800}")
        page.expect("#chart-note").to_contain_text("the mean and the extremes of 2 s")
        assert re.search(
            r"min 8[67]\.\d\d °Cmean temperature 8[67]\.\d\d °Cmax 8[67]", read_at(page, 0.25)
        )
        assert "°C" not in read_at(page, 0.5)
        assert re.search(r"^\d+ \w+, \d\d:\d\d:\d\d.*mean temperature 2[12]\.", read_at(page, 0.85))

        read_at(page, 0.2)
        page.mouse.down()
        read_at(page, 0.3)
        page.mouse.up()
        page.expect("#readout").to_contain_text(re.compile(r"(?<!mean )temperature"))
        assert re.search(r"temperature 8[67]\.\d\d °Csetpoint 87.00", read_at(page, 0.5))
        page.expect("#rms").to_have_text(re.compile(r"^0\.\d\d K"))

        with page.expect_download() as download:
            page.click("#csv")
        rows = list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))
    from_s, to_s = map(int, re.search(r"from=(\d+)&to=(\d+)", page.url).groups())
    measured = [r.temperature_c for r in read_history(rig.paths.history, from_s) if r.unix_s < to_s]
    assert len(rows) > 150 and [float(row["temperature_c"]) for row in rows] == measured


def test_the_new_things_are_shown_and_names_stay_text(
    page, dashboard, mosquitto, closed_later, tmp_path
):
    now_s = snapshot().unix_s
    (report := tmp_path / "report.html").write_text(f"{'x ' * 50_000}Trust it. {SCRIPT}")
    columns = {"temperature_c": [20.0] * 600, f"sensor:{SCRIPT}": [140.0] * 600}
    past = Past(unix_s=[now_s - 599 + s for s in range(600)], columns=columns, modes=["on"] * 600)
    settings = settings_for(mosquitto, commands=True)
    rig = closed_later(LinkedRig(settings, history=lambda _: past, report=report))
    sun = SensorReport(name=SCRIPT, role="input", value_c=140, age_s=0, stale=False, unit="W/m²")
    bounds = Bounds(now_s, 20, 24), Bounds(now_s + 60, 17, None)
    rig.snapshot = snapshot(
        rig=SCRIPT,
        fault=FaultReport(code="x", what=SCRIPT, check=SCRIPT, unix_s=0),
        warnings=(SCRIPT,),
        zones=(
            zone(
                has_schedule=True, following="schedule", bounds=bounds, stable_c=0.02, respond_s=60
            ),
        ),
        sensors=(sun,),
        account=Account(energy_kwh=12.5, cost=3.75),
        currency="EUR",
        learning=LearningReport(stage="exciting", share=0.4, words=SCRIPT),
    )
    page.goto(dashboard.url)
    rig.until(lambda: page.locator("#chart canvas").count() == 3)
    assert f"{SCRIPT} 140 W/m²" in read_at(page, 0.3)
    for where, text in {
        "#name": SCRIPT,
        "#fault-what": SCRIPT,
        "#learning": SCRIPT,
        "#temperature": "39.500 °C",
        "#aim": "20.0 to 24.0 °C",
        "#energy": "12.50 kWhCost3.75 EUR",
    }.items():
        page.expect(where).to_contain_text(text)
    assert page.locator("img").count() == 0
    rig.until(lambda: page.is_visible("#report"))
    page.click("#presets >> text=Away")
    assert rig.until(lambda: rig.obeyed)[0].preset == "away"
    with page.expect_popup() as opened:
        page.click("#report")
    until(lambda: "Trust it." in opened.value.text_content("body"))
    assert opened.value.title() != "run"
