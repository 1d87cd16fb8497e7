"""The dashboard's HTTP side. With no secret it answers only to its own loopback names."""

import hmac
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from functools import partial
from typing import Any
from urllib.parse import quote, unquote, urlsplit
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import msgspec
from flask import Flask, Response, abort, request

from edge import quantities
from edge.errors import InputError
from edge.messages import MAX_POINTS, Answer, Command, Edit, HistoryQuery, decode
from edge.runs import runs_csv
from edge.telemetry.dashboard.downloads import BYTE_ORDER_MARK, minutes_csv, samples_csv
from edge.telemetry.dashboard.minutes import MinuteStore
from edge.telemetry.dashboard.overview import overview
from edge.telemetry.remote import LAST_UNIX_S, Remote

LOOPBACK = "127.0.0.1", "localhost", "::1"
CHART_POINTS = 1000
MAX_EDIT_BYTES = 60_000
"""With its tag, it fits a message."""
_PAGE_POLICY = "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'"
_REPORT_POLICY = "sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'"
"""A report comes from the broker, so it may run and fetch nothing."""
_READERS: dict[str, Callable[[str], float]] = {
    "temperature": quantities.celsius,
    "difference": quantities.kelvins,
    "rate": quantities.kelvins_per_minute,
    "time": quantities.seconds,
}

Pranks = Mapping[str, Callable[[], object]]
"""Buttons that the demo adds, by their labels."""


def make_app(
    remote: Remote, secret: str | None, store: MinuteStore | None, pranks: Pranks
) -> Flask:
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = MAX_EDIT_BYTES

    @app.before_request
    def admit() -> Response | None:
        if secret is None and urlsplit(request.host_url).hostname not in LOOPBACK:
            abort(403)  # another site's name, pointed at this machine
        given = request.authorization and request.authorization.password
        if secret is not None and not hmac.compare_digest((given or "").encode(), secret.encode()):
            return Response(status=401, headers={"WWW-Authenticate": 'Basic realm="thermedge"'})
        foreign = request.origin and urlsplit(request.origin).netloc != request.host
        if request.method == "POST" and (foreign or not request.is_json):
            abort(403)
        return None

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.setdefault("Content-Security-Policy", _PAGE_POLICY)
        response.headers.update({"X-Content-Type-Options": "nosniff", "Cache-Control": "no-store"})
        return response

    @app.errorhandler(InputError)
    def explain(error: InputError) -> Response:
        return Response(str(error), status=409, mimetype="text/plain")

    def chosen() -> str:
        key = request.args.get("rig", "")
        return key if key in remote.rigs else abort(404)

    def reachable() -> str:
        if remote.rigs[key := chosen()].stale:
            raise InputError("The rig keeps its own history and report, and is not answering.")
        return key

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.get("/api/rigs")
    def rigs() -> Response:
        has_minutes = bool(store and store.has_rows)
        return _json(overview(remote, request.args.get("rig", ""), list(pranks), has_minutes))

    @app.get("/api/quantity/<kind>")
    def quantity(kind: str) -> Response:
        return _json((_READERS.get(kind) or abort(404))(request.args["text"]))

    @app.get("/api/history")
    def history() -> Response:
        return _json(remote.history(reachable(), _query(CHART_POINTS)))

    @app.get("/api/history.csv")
    def download() -> Response:
        key, query = reachable(), _query(MAX_POINTS)
        pieces = samples_csv(partial(remote.history, key), query, _time_zone())
        now = datetime.now(_time_zone())
        return _csv(pieces, f"{unquote(key)}-{query.zone}-{now:%Y-%m-%d-%H%M}.csv")

    @app.get("/api/runs")
    def runs() -> Response:
        return _json(remote.runs(reachable()))

    @app.get("/api/runs.csv")
    def download_runs() -> Response:
        text = runs_csv(remote.runs(key := reachable()), _time_zone())
        return _csv(
            iter([BYTE_ORDER_MARK * (not text.isascii()) + text]), f"{unquote(key)}-runs.csv"
        )

    @app.get("/api/minutes.csv")
    def minutes() -> Response:
        if not (store and store.has_rows):
            abort(404)
        return _csv(minutes_csv(store.read(), _time_zone()), "minutes.csv")

    @app.get("/report")
    def report() -> Response:
        policy = {"Content-Security-Policy": _REPORT_POLICY}
        return Response(remote.report(reachable()), mimetype="text/html", headers=policy)

    @app.post("/api/command")
    def command() -> Response:
        try:
            wanted = decode(request.data, Command)
        except ValueError as error:
            raise InputError(f"Not a command: {error}.") from None
        return _json(remote.command(chosen(), wanted))

    @app.get("/api/plans")
    def plans() -> Response:
        return _json(remote.plans(reachable()))

    @app.post("/api/edit")
    def edit() -> Response:
        try:
            wanted = decode(request.data, Edit)
        except ValueError as error:
            raise InputError(f"Not an edit: {error}.") from None
        return _json(remote.edit(chosen(), wanted))

    @app.post("/api/remove")
    def remove() -> Response:
        remote.remove(chosen())
        return _json(Answer(True))

    @app.post("/api/prank")
    def prank() -> Response:
        (pranks.get(request.args.get("name", "")) or abort(404))()
        return _json(Answer(True))

    return app


def _query(most: int) -> HistoryQuery:
    return HistoryQuery(
        zone=request.args["zone"],
        from_unix_s=request.args.get("from", 0.0, float),
        to_unix_s=request.args.get("to", LAST_UNIX_S, float),
        most=most,
    )


def _time_zone() -> ZoneInfo:
    name = request.args.get("tz", "UTC")
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(f"The dashboard's machine does not know the time zone {name}.") from None


def _json(value: Any) -> Response:
    return Response(msgspec.json.encode(value), mimetype="application/json")


def _csv(pieces: Iterator[str], name: str) -> Response:
    """An error on the way breaks the connection, so a browser never keeps part as the whole."""
    disposition = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}
    return Response(pieces, mimetype="text/csv", headers=disposition)
