"""The report of a fit: one page with no script and nothing to fetch, which opens with a verdict."""

import base64
import io
import re
from collections.abc import Callable, Sequence
from datetime import datetime
from importlib import resources
from typing import Any

import jinja2
import matplotlib
from markupsafe import Markup, escape
from matplotlib.figure import Figure

from edge.learn import plots
from edge.learn.assessment import assess, spoken
from edge.learn.fit import Fitted
from edge.learn.record import Record
from edge.model.manifest import Manifest
from edge.model.summary import summarise


def write_report(
    name: str, fitted: Fitted, records: Sequence[Record], notes: Sequence[str] = ()
) -> str:
    """`notes` say how the logs were read."""
    manifest = fitted.bundle.manifest

    def picture(size: tuple[float, float], draw: Callable[..., None], *what: Any) -> str:
        draw(figure := Figure(figsize=size), *what)
        return _as_source(name, figure)

    inputs = min(len(records[0].inputs), plots.MAX_INPUTS_SHOWN)
    pictures = {
        "data": picture((9, 4.2 + inputs), plots.draw_data, manifest, records),
        "forecasts": picture((9, 3), plots.draw_forecasts, fitted),
        "errors": picture((4.5, 3), plots.draw_errors, fitted),
        "curves": picture((4.5, 3), plots.draw_curves, manifest),
    }
    assessment = assess(manifest)
    assumptions = [note for note in notes if "(if not, give --" in note]
    return _page(
        name, manifest, pictures, assessment=assessment, notes=notes, assumptions=assumptions
    )


def write_symbolic_report(name: str, manifest: Manifest) -> str:
    assert manifest.symbols
    return _page(name, manifest, {"graph": _as_source(name, plots.plot_graph(manifest.symbols))})


def _page(name: str, manifest: Manifest, pictures: dict[str, str], **more: Any) -> str:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"spoken": spoken, "with_code": _with_code}
    text = resources.files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    return environment.from_string(text).render(
        name=name,
        manifest=manifest,
        pictures=pictures,
        summary=list(summarise(manifest)),
        written=f"{datetime.now().astimezone():%Y-%m-%d %H:%M %Z}",
        **more,
    )


def _with_code(sentence: str) -> Markup:
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(sentence))))


def _as_source(name: str, figure: Figure) -> str:
    plots.sign(figure, name)
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(picture := io.BytesIO(), format="svg")
    return f"data:image/svg+xml;base64,{base64.b64encode(picture.getvalue()).decode()}"
