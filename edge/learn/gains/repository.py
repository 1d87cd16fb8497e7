"""Solve every scenario, in parallel chunks that are saved so that an interrupted run can resume."""

import io
from collections.abc import Callable
from pathlib import Path

import joblib
import numpy as np
from threadpoolctl import threadpool_limits

from edge.arrays import Floats
from edge.files import write_atomically
from edge.learn.gains.objective import Objective, WorstCase
from edge.learn.gains.problem import Problem
from edge.learn.gains.searches import Method, Solved, start_search

CHUNK = 250
FIRST_CHUNK_EFFORT = 3
"""Multiplies the first chunk's generations: it starts cold, and it seeds all the others."""


def solve(
    problem: Problem, scenarios: Floats, method: Method, seed: int, known: Solved | None
) -> Solved:
    random = np.random.default_rng(seed)
    objective = (
        WorstCase(problem, scenarios, random)
        if method.worst_case
        else Objective(problem, scenarios)
    )
    effort = FIRST_CHUNK_EFFORT if method.neighbours and known is None else 1
    with threadpool_limits(1), np.errstate(all="ignore"):
        search = start_search(objective, method, random, known)
        for _ in range(effort * method.generations):
            search.advance()
    return search.best


def build_repository(
    problem: Problem,
    scenarios: Floats,
    method: Method,
    seed: int,
    folder: Path,
    advance: Callable[[int], object] = lambda _: None,
) -> Solved:
    """It runs on joblib's active back end. `advance` is told of each chunk's size."""
    chunks = np.array_split(scenarios, -(-len(scenarios) // CHUNK))
    stem = joblib.hash((repr(problem), scenarios, method, seed))
    paths = [folder / f"{stem}-{index}.npz" for index in range(len(chunks))]
    folder.mkdir(parents=True, exist_ok=True)
    advance(sum(len(chunk) for chunk, path in zip(chunks, paths, strict=True) if path.exists()))
    for wave in [0], range(1, len(chunks)):
        known = _read(paths[0]) if paths[0].exists() else None
        wanted = [index for index in wave if not paths[index].exists()]
        jobs = (joblib.delayed(solve)(problem, chunks[i], method, seed + i, known) for i in wanted)
        for index, solved in zip(wanted, joblib.Parallel(return_as="generator")(jobs), strict=True):
            np.savez(file := io.BytesIO(), allow_pickle=False, **solved._asdict())
            write_atomically(paths[index], file.getvalue())
            advance(len(solved.costs))
    parts = [_read(path) for path in paths]
    return Solved(*map(np.concatenate, zip(*parts, strict=True)))


def _read(path: Path) -> Solved:
    with np.load(path) as arrays:
        return Solved(*(arrays[name] for name in Solved._fields))
