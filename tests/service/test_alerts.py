"""Alerts, through the real Apprise to a server on loopback."""

import json
import threading
from datetime import UTC
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from click.testing import CliRunner

from edge.alerts import mailbag, outbox
from edge.alerts.mailbag import Mailbag
from edge.cli import main
from edge.config.alerts import Alerts
from edge.messages import Alert, Bounds, Command
from edge.service.herald import Herald
from edge.service.runner import Runner
from edge.service.vigil import Vigil
from tests.rigs import write_rig
from tests.telemetry.support import snapshot, until, zone

SECRET = "open-sesame"


class Phone(BaseHTTPRequestHandler):
    def do_POST(self):
        server, message = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        server.awake.wait()
        down = self.path in server.down
        if not down:
            server.heard.append(json.loads(message) | {"path": self.path})
        self.send_response(503 if down else 200)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def phone(tmp_path, mocker, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    mocker.patch.object(mailbag, "FIRST_RETRY_S", 0.05)
    mocker.patch.object(outbox, "LOOK_EVERY_S", 0.02)
    with ThreadingHTTPServer(("127.0.0.1", 0), Phone) as server:
        server.heard, server.down, server.awake = [], set(), threading.Event()
        server.awake.set()
        server.urls = tmp_path / "urls.txt"
        urls = (f"json://127.0.0.1:{server.server_port}/{path}" for path in ("a", SECRET))
        server.urls.write_text("\ufeff# mine\r\n\r\n" + "\r\n".join(urls), "utf-8")
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield server
        server.awake.set()
        server.shutdown()


def test_a_fault_is_told_and_a_server_that_hangs_holds_up_no_tick(start, phone):
    faults = [{"kind": "unplug", "at_s": 5}]
    rig = start("heater", 50, faults=faults, alerts={"urls_file": str(phone.urls)})
    phone.awake.clear()
    runner = Runner(rig.running, speed=1000)

    def watch(now):
        if now.fault and now.unix_s > now.fault.unix_s + 100 and not phone.awake.is_set():
            assert not phone.heard
            phone.awake.set()
        if len(phone.heard) == 2:
            runner.stop()

    runner.run(watch, duration_s=60_000)
    assert {(m["title"], m["type"]) for m in phone.heard} == {("rig (simulated)", "failure")}
    assert all("A fault has switched it off. The sensor" in m["message"] for m in phone.heard)


def test_what_an_outage_held_back_comes_once_even_after_a_restart(phone, tmp_path, caplog):
    def start():
        return Herald(Alerts(urls_file=str(phone.urls)), "oven", UTC, tmp_path / "alerts.json")

    phone.down = {f"/{SECRET}"}
    herald = start()
    herald.tell([Alert(0, "Cold.")], snapshot())
    warning = until(lambda: herald.warning)
    herald.close()
    assert "JSON, on line 4" in warning
    assert SECRET not in warning + caplog.text + (tmp_path / "alerts.json").read_text()
    herald = start()
    until(lambda: herald.warning)
    phone.down = set()
    until(lambda: not herald.warning)
    herald.close()
    heard = [(message["path"], message["message"]) for message in phone.heard]
    assert heard == [("/a", "Thu 00:00 Cold."), (f"/{SECRET}", "Thu 00:00 Cold.")]


def test_check_sends_a_test_only_when_asked_and_never_shows_a_url(phone, tmp_path):
    def check(*options):
        result = CliRunner().invoke(main, ["check", str(path), "--sim", *options])
        assert SECRET not in result.output
        return result.exit_code, result.output

    path = write_rig(tmp_path, alerts={"urls_file": "urls.txt"})
    assert (check()[0], phone.heard) == (0, [])
    phone.down = {f"/{SECRET}"}
    code, output = check("--test-alert")
    assert (code, len(phone.heard)) == (2, 1)
    assert "was taken by JSON, on line 3" in output and "not taken by JSON, on line 4" in output
    phone.urls.write_text(f"nosuch://{SECRET}")
    assert "cannot use the URL on line 1" in check()[1]


def test_a_flood_becomes_few_messages_and_a_fault_in_it_is_not_lost():
    bag, sent = Mailbag(), []
    for unix_s in range(0, 7200, 5):
        bag.add(Alert(unix_s, "Fire." if unix_s == 1000 else "Drip.", urgent=unix_s == 1000))
        if bag.due(unix_s):
            alerts, body = bag.compose(200, UTC)
            bag.note_sent(alerts, unix_s)
            sent.append((unix_s, body))
    assert len(sent) <= 2 * (10 + 4) + 1
    assert max(len(body) for _, body in sent) <= 200
    assert [1000 <= unix_s <= 1060 for unix_s, body in sent if "Fire" in body] == [True]
    assert any("more were dropped" in body for _, body in sent)


def told(changes_at):
    """Over three hours, with the minute of each."""
    vigil = Vigil(Alerts(urls_file="unused"))
    snapshots = (snapshot(time_s=60 * m, unix_s=60 * m, **changes_at(m)) for m in range(180))
    return [(a.unix_s / 60, a.text) for each in snapshots for a in vigil.update(each)]


def test_a_warning_is_told_once_it_has_lasted_however_it_flickers():
    def changes_at(minute):
        brief, flickering = minute % 30 < 5, minute < 100 and minute % 4
        return {"warnings": ("Brief.",) * brief + (f"Lost for {minute} min.",) * bool(flickering)}

    assert told(changes_at) == [(18, "Lost for 18 min."), (110, "No longer: Lost for 99 min.")]


def test_a_zone_is_told_of_only_while_it_comes_no_nearer():
    def heating(minute):  # slowly, and to a setpoint that is raised on the way
        return {"zones": (zone(temperature_c=10 + minute / 4, setpoint_c=20 + 40 * (minute > 25)),)}

    def within_bounds(_):
        return {"zones": (zone(temperature_c=23, setpoint_c=16, bounds=(Bounds(0, 16, None),)),)}

    def sagging(minute):
        return {"zones": (zone(temperature_c=35 if 20 <= minute < 90 else 40),)}

    assert (
        told(heating) == told(within_bounds) == told(lambda m: sagging(m) | {"mode": "off"}) == []
    )
    (began, cold), (ended, back) = told(sagging)
    assert (began, ended) == (35, 90)
    assert "at 35.0 °C and should be at 40.0 °C" in cold and "back on its target" in back


def test_a_programs_end_and_a_restart_that_stays_off_are_news_and_commands_are_not(start):
    rig = start("heater", 40, programs=[{"name": "p", "steps": [{"to_c": 22}]}])
    rig.command(Command(mode="off"))
    rig.command(Command(program="p"))
    list(rig.play(5))
    assert ["has finished" in alert.text for alert in rig.service.news] == [True]
    rig.command(Command(mode="on", setpoint_c=40))
    (alert,) = start("heater").service.news
    assert "After the restart, nothing resumes" in alert.text
    assert not start("heater").service.news
