"""The keys at the top of a scenario."""

from typing import Literal

from pydantic import Field, ValidationInfo, field_validator

from acesim.core import limits
from acesim.core.parameters import Name, Parameters

SIDES = ("buyers", "sellers", "players")
SECTIONS = ("market", "rules", "tournament", *SIDES)
UNSWEPT = ("description", "runs", "record", "regret", "currency", "quantity_unit")
MEASURED_WHEN_STABLE = 1000


class Settings(Parameters):
    description: str = Field("", description="The question that the scenario asks")
    rounds: int = Field(ge=1, le=limits.ROUNDS, description="Rounds in each run")
    runs: int = Field(100, ge=1, le=limits.RUNS, description="Independent runs of each case")
    seed: int = Field(0, ge=0, lt=2**63, description="The same seed gives the same runs")
    stop_when_stable: int | None = Field(
        None,
        ge=1,
        le=limits.ROUNDS,
        description="A run ends once no best action has changed for so many rounds, or at `rounds`",
    )
    average_last: int | None = Field(
        None,
        ge=1,
        description="The last rounds, over which each run is measured. By default the last tenth; "
        f"with stop_when_stable, at most that and {MEASURED_WHEN_STABLE:,}; in a tournament, all",
    )
    record_every: int | None = Field(
        None,
        ge=1,
        le=limits.ROUNDS,
        description="Rounds per row of the series, which holds their mean. By default the "
        f"fewest that keep a run to {limits.DEFAULT_SERIES_ROWS:,} rows",
    )
    record: tuple[Literal["traders"], ...] = Field(
        (), description='["traders"] keeps every trader\'s every round in every run'
    )
    deviator: Name | None = Field(
        None, description="Who is forced to deviate from greedy play. By default the first learner"
    )
    regret: bool = Field(
        False, description="Report what each trader would have gained from its best fixed action"
    )
    currency: str = Field("", max_length=20, description='For labels, such as "$" or "EUR"')
    quantity_unit: str = Field("", max_length=20, description='For labels, such as "MWh" or "lb"')

    @field_validator("average_last")
    @classmethod
    def _within_the_run(cls, last: int | None, info: ValidationInfo) -> int | None:
        rounds = info.data.get("rounds")
        if last is not None and rounds is not None and last > rounds:
            raise ValueError(f"is {last}, but must be at most rounds, which is {rounds}")
        return last

    def rounds_measured(self, whole: bool) -> int:
        if whole:
            return self.average_last or self.rounds
        stable = (self.stop_when_stable, MEASURED_WHEN_STABLE) if self.stop_when_stable else ()
        return self.average_last or min((max(1, self.rounds // 10), *stable))

    @property
    def rounds_per_row(self) -> int:
        return self.record_every or -(-self.rounds // limits.DEFAULT_SERIES_ROWS)
