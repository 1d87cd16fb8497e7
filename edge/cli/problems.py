"""The problem that `tune` solves, from a rig file's datasheet figures or from a bundle."""

from dataclasses import replace

from edge.config.rig import Rig
from edge.errors import InputError
from edge.learn.gains.problem import Problem
from edge.model.bundle import Bundle
from edge.model.physics import LagPhysics, TecPhysics

ROOM_C = 25.0
LEAST_NOISE_C = 0.003


def datasheet_problem(rig: Rig) -> Problem | None:
    tec = rig.tec(rig.zones[0].name)
    if tec is None or tec.mount is None or len(rig.zones) > 1:
        return None
    (zone,), mount = rig.law_zones(), tec.mount
    physics = TecPhysics(
        module=tec.module,
        supply_v=tec.supply_v,
        filtered=tec.filtered,
        capacity=mount.block_j_per_k,
        block_loss_w_per_k=mount.block_loss_w_per_k,
        sink_j_per_k=mount.sink_j_per_k,
        sink_k_per_w=mount.sink_k_per_w,
        sensor_lag_s=mount.sensor_lag_s,
    )
    noise_c = max(rig.step_c(zone.name) / 2, LEAST_NOISE_C)
    range_c = zone.min_c, zone.max_c
    most = tec.most_drive(0.0)  # the gains are tuned for the drive of a block near its sink
    drives = max(zone.min_drive, -most), min(zone.max_drive, most)
    return Problem(physics, *drives, range_c, ROOM_C, noise_c, rig.tick_s)


def learned_problem(bundle: Bundle) -> Problem:
    manifest, zone = bundle.manifest, bundle.manifest.zones[0]
    if len(manifest.zones) > 1 or not (manifest.model and zone.response and zone.trained_c):
        raise InputError(
            "Tuning needs one zone, and either a commissioned bundle or a `mount` table under the "
            "output's `tec`. Run `thermedge commission`, or see `thermedge init tec`."
        )
    ambient_c = manifest.model.ambient_c if manifest.model.layout.ambient else ROOM_C
    physics = LagPhysics(response=zone.response, ambient_c=ambient_c)
    drives = zone.min_drive, zone.max_drive
    return Problem(
        physics, *drives, zone.trained_c, ambient_c, zone.response.noise_c, manifest.period_s
    )


def narrowed(problem: Problem, range_c: tuple[float, float]) -> Problem:
    low_c, high_c = problem.reach_c()
    if not low_c <= range_c[0] < range_c[1] <= high_c:
        raise InputError(
            f"Setpoints from {range_c[0]:g} to {range_c[1]:g} °C are not in reach. Within its "
            f"limits, this rig can hold {low_c:.1f} to {high_c:.1f} °C."
        )
    return replace(problem, range_c=range_c)
