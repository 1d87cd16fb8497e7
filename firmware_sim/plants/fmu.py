"""A co-simulation FMU of FMI 2 or 3 as the plant, through FMPy."""

import math
import shutil
import sys
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from edge.errors import InputError
from edge.extras import import_extra
from edge.table import Celsius, Seconds, Table
from edge.units import KELVIN
from firmware_sim.plants.plant import Plant

USUAL_STEP_S = 0.25
_ZEROS_C = {"K": -KELVIN, "degC": 0.0}


class Ports(Table, frozen=True, kw_only=True):
    """The rig file's `parameters`: which variable is what, by its name in the FMU."""

    drive: str | list[str] = []
    """With `temperature`, one for each zone. By default, the only input and the only output."""
    temperature: str | list[str] = []
    full_drive: Annotated[float, Meta(ge=-1e12, le=1e12)] = 1.0
    """The input's value at a drive of 1."""
    unit: Literal["K", "degC"] | None = None
    """Of temperatures for which the FMU states none."""
    ambient: str | None = None
    load: str | None = None
    loss: str | None = None
    start: dict[str, float | int | bool | str] = {}
    step_s: Annotated[float, Meta(ge=1e-3, le=86_400)] | None = None
    ambient_c: Celsius | None = None
    delay_s: Seconds = 0.0
    sensor_lag_s: Seconds = 0.0


class Fmu(Plant):
    """It is stepped by a fixed time, under the mean drive of that step, however the rig ticks."""

    def __init__(self, path: str, parameters: Mapping[str, Any]) -> None:
        self._path, fmpy = path, import_extra("fmpy", "fmu")
        with self._explained():
            self._ports = ports = msgspec.convert(parameters, Ports)
            model = fmpy.read_model_description(path, validate=False)
            if model.coSimulation is None or model.fmiVersion == "1.0":
                raise ValueError("Export it for co-simulation, by FMI 2 or 3")
            self._connect(model)
            self._start(fmpy, model)
            temperatures_c = self._temperatures_c()
            ambient_c = temperatures_c[0] if ports.ambient_c is None else ports.ambient_c
            if self._ambient and ports.ambient_c is None:
                ambient_c = self._get([self._ambient[0]])[0] + self._ambient[1]
        fixed = not model.coSimulation.canHandleVariableCommunicationStepSize
        stated_s = fixed and model.defaultExperiment and model.defaultExperiment.stepSize
        self._step_s = ports.step_s or float(stated_s or USUAL_STEP_S)
        super().__init__(
            ambient_c=ambient_c,
            delay_s=ports.delay_s,
            sensor_lag_s=ports.sensor_lag_s,
            max_step_s=self._step_s,
        )
        self.temperatures_c, self.probes_c = temperatures_c, temperatures_c[:]
        self._steps, self._into_s, self._given_s = 0, 0.0, [0.0] * self.zones

    def evolve(self, dt_s: float, drives: Sequence[float]) -> None:
        left_s = self._step_s - self._into_s
        within_s = min(dt_s, left_s)
        self._given_s = [s + within_s * d for s, d in zip(self._given_s, drives, strict=True)]
        self._into_s += within_s
        if dt_s >= left_s - 1e-9:
            self._step([given_s / self._step_s for given_s in self._given_s])
            self._into_s = dt_s - within_s
            self._given_s = [self._into_s * drive for drive in drives]

    def sensor_c(self, name: str) -> float | None:
        if (output := self._outputs.get(name)) is None or name in self._zone_outputs:
            return None
        return self._get([output.valueReference])[0] + _ZEROS_C.get(_unit(output) or "", 0.0)

    def _connect(self, model: Any) -> None:
        ports = self._ports
        reals = [each for each in model.modelVariables if each.type in ("Real", "Float64")]
        inputs = {each.name: each for each in reals if each.causality == "input"}
        self._outputs = {each.name: each for each in reals if each.causality == "output"}
        drives = _named("drive", ports.drive, inputs)
        temperatures = _named("temperature", ports.temperature, self._outputs)
        if len(drives) != len(temperatures):
            raise ValueError("Name as many drives as temperatures: one for each zone")
        self.zones = len(drives)  # type: ignore[misc]
        self._zone_outputs = [each.name for each in temperatures]
        self._drives = [each.valueReference for each in drives]
        self._temperatures = [each.valueReference for each in temperatures]
        self._zeros_c = list(map(self._zero_c, temperatures))
        self._ambient = None
        if ports.ambient:
            (ambient,) = _named("ambient", ports.ambient, inputs)
            self._ambient = ambient.valueReference, self._zero_c(ambient)
        self._faults = {
            field: _named(key, name, inputs)[0].valueReference
            for key, field in (("load", "load_w"), ("loss", "loss_factor"))
            if (name := getattr(ports, key))
        }

    def _zero_c(self, variable: Any) -> float:
        if (unit := _unit(variable) or self._ports.unit) is None:
            raise ValueError(f'{variable.name} has no unit. Set unit = "K" or "degC"')
        if unit not in _ZEROS_C:
            raise ValueError(f"{variable.name} is in {unit}, and a temperature is in K or degC")
        return _ZEROS_C[unit]

    def _start(self, fmpy: Any, model: Any) -> None:
        """Each instance has its own copy of the library, as some FMUs allow only one."""
        folder = fmpy.extract(self._path)
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        with redirect_stdout(sys.stderr):  # FMPy prints the FMU's log, which would spoil --json
            self._fmu = fmu = fmpy.instantiate_fmu(folder, model, "CoSimulation")
            weakref.finalize(self, fmu.freeInstance).atexit = False
            if second := model.fmiVersion == "2.0":
                fmu.setupExperiment(startTime=0.0)
            if unknown := fmpy.simulation.apply_start_values(fmu, model, self._ports.start):
                raise ValueError(f"It has no variable {next(iter(unknown))!r} to start")
            fmu.enterInitializationMode()
            fmu.exitInitializationMode()
        self._get = fmu.getReal if second else fmu.getFloat64
        self._set = fmu.setReal if second else fmu.setFloat64

    def _step(self, drives: Sequence[float]) -> None:
        full = self._ports.full_drive * self.supply_factor
        values = {to: full * drive for to, drive in zip(self._drives, drives, strict=True)}
        values |= {to: getattr(self, field) for field, to in self._faults.items()}
        if self._ambient:
            values[self._ambient[0]] = self.ambient_c - self._ambient[1]
        with self._explained():
            self._set([*values], [*values.values()])
            flags = self._fmu.doStep(self._steps * self._step_s, self._step_s)
            if flags and flags[1]:  # FMI 3's terminateSimulation
                raise ValueError(f"It ended the simulation at {self._steps * self._step_s:g} s")
            self.temperatures_c = self._temperatures_c()
        self._steps += 1

    def _temperatures_c(self) -> list[float]:
        values = self._get(self._temperatures)
        if not math.isfinite(sum(values)):
            raise ValueError("A temperature is not a number. Try a shorter step_s")
        return [value + zero_c for value, zero_c in zip(values, self._zeros_c, strict=True)]

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # FMPy raises the bare class
            raise InputError(f"The FMU {self._path}: {str(error).rstrip('.')}.") from error


def _named(key: str, names: str | list[str], variables: Mapping[str, Any]) -> list[Any]:
    names = [names] if isinstance(names, str) else names or [*variables] * (len(variables) == 1)
    if not names or not all(name in variables for name in names):
        known = ", ".join([*variables][:20]) or "it has none"
        raise ValueError(f"Under [sim.parameters], set {key} to one of: {known}")
    return [variables[name] for name in names]


def _unit(variable: Any) -> str | None:
    return variable.unit or (variable.declaredType and variable.declaredType.unit)
