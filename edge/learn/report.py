"""Commissioning's one-page report."""

import base64
import html
import io
from collections.abc import Sequence

from edge.learn.fit import Fitted
from edge.learn.plots import plot_fit
from edge.learn.record import Record
from edge.model.summary import summarise

_PAGE = """<!doctype html>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{name}: commissioning</title>
<style>
body {{ font: 16px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem }}
img {{ width: 100% }}
td, th {{ padding: .2rem 1rem; text-align: right }}
</style>
<h1>{name}: commissioning</h1>
<p>Learned from {minutes:.0f} minutes of data ({origin}).
<img alt="The data, forecasts and the actuator's curve" src="data:image/png;base64,{picture}">
{sentences}
<table>
<tr><th>°C<th>Largest pole<th>Peak sensitivity<th>Gain margin<th>Delay margin, s<th>Lyapunov
{rows}
</table>
"""


def write_report(name: str, fitted: Fitted, records: Sequence[Record]) -> str:
    manifest = fitted.bundle.manifest
    plot_fit(fitted, records).savefig(picture := io.BytesIO(), format="png")
    rows = [
        f"<tr><td>{p.temperature_c:.1f}<td>{abs(complex(*p.poles[0])):.4f}"
        f"<td>{p.peak_sensitivity:.2f}<td>{p.gain_margin:.1f}<td>{p.delay_margin_s:.3g}"
        f"<td>{'holds' if p.lyapunov else 'not shown'}"
        for p in manifest.stability
    ]
    return _PAGE.format(
        name=html.escape(name),
        minutes=sum(len(record) * record.period_s for record in records) / 60,
        origin=manifest.origin.kind,
        picture=base64.b64encode(picture.getvalue()).decode(),
        sentences="\n".join(f"<p>{html.escape(line)}" for line in summarise(manifest)),
        rows="\n".join(rows),
    )
