"""The service's child process: read a job, learn from the history, and propose a bundle."""

import os
import sys
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np

from edge.commission.building import first_fit, refit
from edge.commission.challenge import challenge
from edge.commission.fitter import Job
from edge.commission.records import records_of
from edge.errors import InputError
from edge.files import write_atomically
from edge.learn.adapt import adapt
from edge.learn.fit import fit
from edge.learn.record import Record
from edge.model.bundle import load_bundle
from edge.model.pairing import crossed_zones
from edge.storage.history import read_history


def work(job: Job) -> None:
    """scikit-learn and Matplotlib take 70 and 30 MiB, so each is loaded only when it is needed."""
    records = history_records(job)
    if job.kind == "adapt" and job.building:
        refit(load_bundle(job.out), records).save(job.out)
    elif job.kind == "adapt":
        adapt(load_bundle(job.out), records).save(job.out)
    elif job.stages:
        from edge.learn.report import write_symbolic_report
        from edge.learn.symbolic import Labels, fit_symbolic

        runs = [Labels(*_labelled(record, *job.stages)) for record in records]
        bundle = fit_symbolic(runs, job.stages[0], job.origin)
        write_atomically(Path(job.report), write_symbolic_report(job.rig, bundle.manifest).encode())
        bundle.save(job.out)
    else:
        if job.kind == "commission":
            fitted = fit(records, job.zones, job.origin, choices=job.choices)
        else:
            fitted = (first_fit if job.building else challenge)(records, job.zones, job.origin)
        if crossed := crossed_zones(fitted.bundle.manifest):
            raise InputError(
                f"The zones {' and '.join(crossed)} answer each other's output more than their "
                "own. Swap their probes, or their outputs."
            )
        from edge.learn.report import write_report

        write_atomically(Path(job.report), write_report(job.rig, fitted, records).encode())
        fitted.bundle.save(job.out)


def _labelled(
    record: Record, period_s: float, drives: list[float], bands_c: list[float]
) -> list[list[str]]:
    """A row for each period, in the phase at which the stages change."""
    factor = round(period_s / record.period_s)
    changes = np.flatnonzero(np.diff(record.drives[:, 0])) + 1
    periods = record[np.bincount(changes % factor, minlength=1).argmax() :].thinned(factor)
    pairs = (periods.drives, drives), (periods.temperatures_c, bands_c)
    nearest = [np.take(known, np.abs(seen - known).argmin(axis=1)) for seen, known in pairs]
    return [[f"{value:g}" for value in column] for column in nearest]


def history_records(job: Job) -> list[Record]:
    mode = "commissioning" if job.kind == "commission" else "on"
    rows = (row for row in read_history(Path(job.history), job.since_unix_s) if row.mode == mode)
    records = records_of(rows, [zone.name for zone in job.zones])
    return [replace(each, of_a_building=job.building and mode == "on") for each in records]


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(10)
    try:
        work(msgspec.json.decode(sys.stdin.buffer.read(), type=Job))
    except (InputError, OSError) as error:
        sys.stdout.buffer.write(str(error).encode())
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
