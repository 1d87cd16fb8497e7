import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from edge.errors import InputError
from edge.messages import Answer, Command, Forecast, HistoryQuery, Past
from edge.telemetry.forecasts import read_forecast
from edge.telemetry.remote import Remote
from tests.rigs import make_rig
from tests.telemetry.paced import PacedRig
from tests.telemetry.support import LinkedRig, settings_for, snapshot, until

OVEN = "thermedge/v1/oven"
EVERYTHING = HistoryQuery(zone="main", from_unix_s=0, to_unix_s=2e9)


@pytest.fixture
def connect(mosquitto, closed_later):
    def connect(**archive):
        settings = settings_for(mosquitto, commands=True, interval_s=0.05)
        rig, remote = closed_later(LinkedRig(settings, **archive)), closed_later(Remote(settings))
        rig.until(lambda: "oven" in remote.rigs and not remote.rigs["oven"].stale)
        return rig, remote

    return connect


def test_a_reply_of_many_parts_comes_whole_and_one_too_large_is_refused(connect, tmp_path):
    past = Past(unix_s=[1.8e9 + s / 7 for s in range(5000)], modes=["on"] * 5000)
    _, remote = connect(history=lambda _: past, report=(report := tmp_path / "report.html"))
    assert remote.history("oven", EVERYTHING) == past
    with pytest.raises(InputError, match="No such file"):
        remote.report("oven")
    report.write_bytes(bytes(10_000_000))
    with pytest.raises(InputError, match="over 9 MB"):
        remote.report("oven")


def test_slow_queries_hold_up_no_command_and_do_not_pile_up(connect, listener):
    release = threading.Event()
    rig, _ = connect(history=lambda _: release.wait(30) and Past())
    query = {"id": "q", "history": {"zone": "main", "from_unix_s": 0, "to_unix_s": 1}}
    for _ in range(30):
        listener.publish(f"{OVEN}/query", json.dumps(query).encode())
    listener.publish(f"{OVEN}/command", b'{"mode": "off"}')
    assert rig.until(lambda: rig.obeyed) == [Command(mode="off")]
    release.set()
    rig.until(lambda: len(listener.payloads("/reply")) == 30)
    assert sum(not reply["error"] for reply in listener.decoded("/reply")) in (8, 9)


def test_a_command_expires_by_the_rigs_clock_however_wrong(connect):
    rig, remote = connect()
    rig.snapshot = snapshot(host_unix_s=1000.0)
    rig.until(lambda: remote.rigs["oven"].snapshot.host_unix_s == 1000)
    with ThreadPoolExecutor() as sender:
        sender.submit(remote.command, "oven", Command(mode="on"))
        assert 1005 <= rig.until(lambda: rig.obeyed)[0].expires_unix_s < 1035


def test_a_running_rig_is_not_removed(connect):
    with pytest.raises(InputError, match="Stop its service"):
        connect()[1].remove("oven")


def test_a_retained_forecast_counts_and_a_bad_one_warns_until_it_is_mended(connect, listener):
    good = b'{"unix_s": [10, 20], "price": [0.3, -0.1]}'
    listener.publish(f"{OVEN}/forecast/prices", good, retain=True)
    rig, _ = connect()
    assert rig.until(lambda: rig.foreseen) == [Forecast((10, 20), {"price": (0.3, -0.1)})]
    listener.publish(f"{OVEN}/forecast", b'{"unix_s": [10, 20], "ambient": [4]}')
    assert "ambient has 1 values for 2 times" in rig.until(lambda: rig.link.warning)
    rig.foresee = lambda _: Answer(False, "There is no such input.")
    listener.publish(f"{OVEN}/forecast", good)
    rig.until(lambda: "no such input" in (rig.link.warning or ""))
    del rig.foresee
    listener.publish(f"{OVEN}/forecast", good)
    rig.until(lambda: rig.link.warning is None)


def test_a_price_from_the_broker_reaches_the_service(mosquitto, listener, tmp_path, closed_later):
    rig = closed_later(PacedRig(make_rig("room"), tmp_path, settings_for(mosquitto)))
    now_s = rig.snapshot().unix_s
    prices = {"unix_s": [now_s - 60, now_s + 3600], "price": [0.77, 0.11]}
    listener.publish(
        "thermedge/v1/rig-sim/forecast/prices", json.dumps(prices).encode(), retain=True
    )
    until(lambda: rig.snapshot().price == 0.77)


@pytest.mark.parametrize(
    ("payload", "cause"),
    [
        ('{"price": [1]}', "needs unix_s"),
        ('{"unix_s": [1]}', "series"),
        ('{"unix_s": [2, 2], "price": [1, 1]}', "later than"),
        ('{"unix_s": [1], "price": [null]}', "null"),
        ('{"unix_s": [1], "price": [1e999]}', "out of range"),
        ('{"unix_s": ["2027-01-15T08:00"], "price": [1]}', "got `str`"),
        (json.dumps({"unix_s": [*range(1001)], "price": [1] * 1001}), "1 to 1000"),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_no_forecast_is_refused_with_its_cause(payload, cause):
    with pytest.raises(ValueError, match=cause):
        read_forecast(payload.encode())
