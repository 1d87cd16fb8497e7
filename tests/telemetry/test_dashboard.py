"""The dashboard's server, with no browser."""

import csv
import http.client
import io
import json
import shutil
import threading
import urllib.error
import urllib.request
from datetime import UTC

import msgspec
import pytest

from edge.errors import InputError
from edge.messages import Past
from edge.storage.history import read_history
from edge.telemetry import remote
from edge.telemetry.dashboard.downloads import minutes_csv
from edge.telemetry.dashboard.minutes import Minute
from edge.telemetry.dashboard.server import serve_dashboard
from tests.processes import thermedge
from tests.rigs import ROOT, make_rig
from tests.telemetry.paced import PacedRig
from tests.telemetry.support import LinkedRig, settings_for, snapshot, until


@pytest.fixture
def url(mosquitto):
    with serve_dashboard(settings_for(mosquitto), ("127.0.0.1", 0)) as url:
        yield url


def listed(url):
    return json.loads(fetch(f"{url}api/rigs")[1])["rigs"]


def table(url):
    return list(csv.DictReader(io.StringIO(fetch(url)[1])))


def fetch(url, data=None, **headers):
    try:
        with urllib.request.urlopen(urllib.request.Request(url, data, headers)) as response:
            return response.status, response.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, ""


def test_an_empty_name_for_the_secrets_file_is_refused(tmp_path):
    arguments = "dashboard", "--secret-file", "", "--port", 0, "--store", tmp_path / "store"
    assert "is empty" in thermedge(*arguments, code=2)


def test_another_site_cannot_command_it(mosquitto):
    with serve_dashboard(settings_for(mosquitto), ("127.0.0.1", 0)) as url:
        command, as_json = (
            (f"{url}api/command?rig=oven", b'{"mode":"on"}'),
            {"Content-Type": "application/json"},
        )
        assert fetch(*command, **as_json)[0] == 404  # let in, to a rig that is not there
        assert fetch(*command)[0] == 403
        assert fetch(*command, **as_json, Origin="http://other.test")[0] == 403
        assert fetch(url, Host="other.test")[0] == 403


def test_it_stops_without_waiting_for_a_rigs_reply(mosquitto, closed_later, mocker):
    def history(_):
        asked.set()
        stopped.wait(60)
        return Past(unix_s=[], columns={}, modes=[])

    mocker.patch.object(remote, "REPLY_S", 600)
    asked, stopped, answers = threading.Event(), threading.Event(), []
    rig = closed_later(LinkedRig(settings_for(mosquitto), history=history))
    with serve_dashboard(settings_for(mosquitto), ("127.0.0.1", 0)) as url:
        rig.until(lambda: [line for line in listed(url) if line["condition"] == "on"])
        query = f"{url}api/history?rig=oven&zone=main&from=0&to=60"
        threading.Thread(target=lambda: answers.append(fetch(query))).start()
        assert asked.wait(30)
    stopped.set()
    assert until(lambda: answers)[0][0] >= 400


def test_beyond_loopback_it_needs_a_secret(mosquitto):
    settings = settings_for(mosquitto)
    with (
        pytest.raises(InputError, match="--secret-file"),
        serve_dashboard(settings, ("0.0.0.0", 0)),
    ):
        pass
    with serve_dashboard(settings, ("127.0.0.1", 0), secret="open sesame!") as url:
        assert fetch(url)[0] == 401
        assert fetch(url, Authorization="Basic dTpvcGVuIHNlc2FtZSE=")[0] == 200


def test_junk_is_ignored_and_a_rig_of_release_0_1_is_followed(url, listener):
    def heard():
        junk = [b"", b"{", b"[1]", b'{"rig": NaN}', b"x" * 100_000]
        for payload in [*junk, msgspec.json.encode(snapshot(zones=()))]:
            listener.publish("thermedge/v1/junk/telemetry", payload)
        listener.publish("thermedge/v1/oven/telemetry", msgspec.json.encode(snapshot()))
        return listed(url)

    assert [(rig["key"], rig["condition"]) for rig in until(heard)] == [("oven", "on")]
    listener.publish("thermedge/v1/oven/availability", b"offline")
    until(lambda: listed(url)[0]["condition"] == "offline")


def test_the_download_has_every_real_sample(url, mosquitto, tmp_path, closed_later, mocker):
    mocker.patch("edge.telemetry.dashboard.web.MAX_POINTS", 500)
    rig = closed_later(PacedRig(make_rig("heater"), tmp_path, settings_for(mosquitto)))
    rig.command(mode="on", setpoint_c=60, law="pid")
    rig.play(700)
    rig.service.history.flush_soon().result()
    rig.command(law="mpc")
    rig.play(600)
    until(lambda: listed(url))
    with rig.held:
        rows = table(f"{url}api/history.csv?rig=rig-sim&zone=main")
        rig.service.history.flush_soon().result()
        stored = list(read_history(rig.paths.history))
    assert len(rows) > 1000
    assert [rows[at]["law"] for at in (100, 600, 800, -1)] == ["pid", "pid", "mpc", "mpc"]
    assert sum('{"law":"mpc"}' in row["events"] for row in rows) == 1
    assert [float(row["unix_s"]) for row in rows] == [round(row.unix_s, 3) for row in stored]
    assert [float(row["temperature_c"] or -1) for row in rows] == [
        row.temperature_c or -1 for row in stored
    ]


def test_a_download_that_breaks_off_is_not_taken_for_whole(url, mosquitto, closed_later):
    def history(query):
        if query.from_unix_s:
            raise InputError("The card has failed.")
        return Past(unix_s=[1.0], modes=["on"], next_unix_s=2.0)

    closed_later(LinkedRig(settings_for(mosquitto), history=history)).until(lambda: listed(url))
    with pytest.raises(http.client.IncompleteRead):
        fetch(f"{url}api/history.csv?rig=oven&zone=main")


def test_the_store_of_release_0_1_opens_whole_and_stays_unchanged(mosquitto, tmp_path):
    sample = ROOT / "tests/stored/format-1/dashboard.sqlite"
    store = shutil.copy(sample, tmp_path / "a store #1")
    with serve_dashboard(settings_for(mosquitto), ("127.0.0.1", 0), store) as url:
        assert json.loads(fetch(f"{url}api/rigs")[1])["has_minutes"]
        lines = fetch(f"{url}api/minutes.csv?tz=Europe/Berlin")[1].splitlines()
    assert lines == [
        "time,time_iso,rig,zone,unix_s,min_c,max_c,last_setpoint_c,mean_drive",
        "2027-01-15 09:00:00,2027-01-15T09:00:00,block,main,1800000000.0,30.0,30.0,35.0,0.5",
        "2027-01-15 09:01:00,2027-01-15T09:01:00,block,main,1800000060.0,31.0,31.0,35.0,0.5",
        "2027-01-15 09:02:00,2027-01-15T09:02:00,block,main,1800000120.0,32.0,32.0,35.0,0.5",
    ]
    assert store.read_bytes() == sample.read_bytes()


def test_a_name_is_never_a_formula():
    lines = "".join(minutes_csv([Minute("=1+1", "@a", 0, 1, 2, None, 0)], UTC))
    assert ",'=1+1,'@a," in lines
