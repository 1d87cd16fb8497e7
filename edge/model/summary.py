"""What a bundle holds, in sentences."""

from collections.abc import Iterator

from edge.model.manifest import Manifest

STABILITY_CAVEAT = (
    "These hold for the model, near each trained temperature, while no limit is active. They prove "
    "nothing about saturation, or about a rig that differs from its model by more than the margins."
)


def summarise(manifest: Manifest) -> Iterator[str]:
    if model := manifest.model:
        precision = "int8" if manifest.choices.int8 else "float"
        network = f"{model.hidden_units} {precision} hidden units"
        network = network if model.hidden_units else "no network"
        if outside := manifest.outside:
            network = f'{outside.name} from "{outside.rows}" to "{outside.gives}"'
        yield (
            f"Model: {model.structure}, a period of {manifest.period_s:g} s, {model.layout.lags} "
            f"lags, {model.layout.delay} periods of dead time, {network}"
            + (f", with {', '.join(model.layout.signal_names)}." if model.layout.signals else ".")
        )
        yield (
            f"MPC: a horizon of {model.tuning.horizon} periods, and a move weight of "
            f"{model.tuning.move_weight_c:.3g} °C."
        )
    for draw in manifest.power.draws if manifest.power else ():
        yield (
            f"Power for {'heating' if draw.sign > 0 else 'cooling'} zone "
            f"{manifest.zones[draw.zone].name}: {draw.fixed_w:.0f} W whenever it runs, and "
            f"{draw.fixed_w + draw.drive_w:.0f} W at full drive."
        )
    if symbols := manifest.symbols:
        yield (
            f"Symbolic: a period of {manifest.period_s:g} s, {symbols.past} past and "
            f"{symbols.ahead} ahead. Inputs: {', '.join(symbols.inputs)}. Outputs: "
            f"{', '.join(symbols.outputs)}, of which {', '.join(symbols.holdable)} can be held."
        )
        yield f"Neighbours: {'; '.join(map(' and '.join, symbols.edges))}."
    for zone in manifest.zones:
        if zone.response and zone.trained_c:
            yield (
                f"Zone {zone.name}: trained on {zone.trained_c[0]:.1f} to {zone.trained_c[1]:.1f} "
                f"°C; lag {_seconds(zone.response.lag_s)}, time constant "
                f"{_seconds(zone.response.time_constant_s)}, noise {zone.response.noise_c:.2g} °C."
            )
    if figures := manifest.validation:
        rounded = manifest.choices.int8 and not manifest.outside
        yield (
            f"Held-out error over {figures.horizon} periods: {figures.error_c:.3f} °C"
            + (f"; allow for {figures.worst_c:.3f} on fresh data. " if figures.worst_c else ". ")
            + f"Before quantizing: {figures.unquantized_c:.3f}. " * rounded
            + f"Linear model: {figures.linear_c:.3f}. "
            f"Expecting no change: {figures.persistence_c:.3f}."
        )
        if manifest.outside:
            yield "The network's error is held out only if it was trained on another log."
        if figures.cautions:
            yield f"Warning: {' '.join(figures.cautions)}"
    if points := manifest.stability:
        falls = [p.gain_reduction_margin for p in points if p.gain_reduction_margin is not None]
        falling = f" up and {min(falls):.1f} down" if falls else ""
        yield (
            f"Stability: slowest pole {max(abs(complex(*p.poles[0])) for p in points):.4f}, gain "
            f"margin {min(p.gain_margin for p in points):.1f}{falling}, delay margin "
            f"{_seconds(min(p.delay_margin_s for p in points))}; one Lyapunov function holds at "
            f"{sum(p.lyapunov for p in points)} of {len(points)} temperatures."
        )
        yield STABILITY_CAVEAT


def _seconds(duration_s: float) -> str:
    return f"{duration_s:.3g} s" if duration_s < 100 else f"{duration_s:,.0f} s"
