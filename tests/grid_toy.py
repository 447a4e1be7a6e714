"""A plug-in market with storage, several rows to a round and a list of lines. It only adds up."""

from typing import ClassVar

import numpy as np
from pydantic import Field, model_validator

import acesim
from acesim import Actions, Measure, Outcome
from acesim.base.errors import Fault
from acesim.base.parameters import Amount, Label, Name, Parameters
from acesim.inputs.series import VaryingAmount


class Line(Parameters):
    name: Name | None = None
    from_: Label = Field(alias="from")
    to: Label
    reactance: float
    limit: Amount = 0
    tap: Amount = 0
    shift: float = 0
    in_service: bool = True

    @model_validator(mode="after")
    def _conducts(self):
        if self.in_service and not self.reactance:
            raise ValueError("has a reactance of 0")
        return self


class Bus(Parameters):
    name: Label
    x: float | None = None


class Contract(Parameters):
    quantity: Amount = 0
    price: float


class Load(acesim.Entry):
    bus: Label | None = None
    value: float = 100
    capacity: VaryingAmount


class Generator(acesim.Entry):
    cost: float = 0
    capacity: float = 1
    bus: Label | None = None
    owner: Name | None = None
    min_output: float = 0
    cost_slope: float = 0
    fixed_cost: float = 0
    contract: Contract | None = None


class Store(acesim.Entry):
    is_optional: ClassVar[bool] = True

    power: float
    energy: float


class Ledger(acesim.Market):
    """Reports the load in the rows of each round, the power of storage and the lines' limits."""

    name = "ledger"
    sides: ClassVar = {"buyer": Load, "seller": Generator, "storage": Store}
    measures = (Measure("load", unit="{units} per {time}"), Measure("power"), Measure("limit"))

    class Parameters(acesim.Market.Parameters):
        clearings: int | None = None  # 0 for all rows at once
        hours: float | None = None
        lines: tuple[Line, ...] = ()
        buses: tuple[Bus, ...] = ()

        @property
        def rows_per_round(self):
            return self.clearings or 1

        def for_series(self, units, rows, hours):
            clearings = rows if self.clearings == 0 else self.clearings
            return self.model_copy(update={"clearings": clearings, "hours": self.hours or hours})

    def prepare(self):
        return [Actions.labelled(["idle", "busy"])] * len(self.traders)

    def payoff_bounds(self):
        return 0, 1

    def check(self, learners):
        for position, line in enumerate(self.parameters.lines, 1):
            if line.from_ == line.to:
                yield Fault(f"market.lines.{position}.to", "is where it begins")
        for unit in self.units:
            if unit.side == "seller" and unit.keys.min_output > unit.keys.capacity:
                yield Fault(f"sellers.{unit.name}.min_output", "is more than its capacity")

    def keys_of(self, side):
        return [unit.keys for unit in self.units if unit.side == side]

    def clear(self, actions):
        count = self.parameters.clearings or 1
        rows = (self.round - 1) * count + np.arange(count)
        loads = (acesim.levels_of(keys.capacity) for keys in self.keys_of("buyer"))
        load = sum(own[rows % len(own)].mean() for own in loads)
        power = sum(keys.power for keys in self.keys_of("storage"))
        limit = sum(line.limit for line in self.parameters.lines if line.in_service)
        runs = np.ones(actions.shape[1])
        return Outcome(1.0 * actions, [load * runs, power * runs, limit * runs])

    def without(self, unit):
        key = "power" if unit.side == "storage" else "capacity"
        return type(unit)(unit.name, unit.side, unit.keys.model_copy(update={key: 0.0}))


BATTERY = {"name": "battery", "power": 5, "energy": 20, "rule": "random"}


def ledger(load=10, market=None, **top):
    keys = {
        "runs": 1,
        "market": {"type": "ledger", **(market or {})},
        "buyers": [{"capacity": load, "rule": "random"}],
        "sellers": [{"name": "Atlas", "rule": "random"}],
    }
    return acesim.Scenario(**{**({} if "passes" in top else {"rounds": 4}), **keys, **top})
