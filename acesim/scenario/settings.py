"""The keys at the top of a scenario."""

from typing import Literal, NamedTuple

from pydantic import Field, ValidationInfo, field_validator

from acesim.base import limits
from acesim.base.errors import Fault, InputError
from acesim.base.parameters import Name, Parameters
from acesim.base.sides import SIDES
from acesim.cases.case import WINDOWS_PLANNED
from acesim.core.variants import VARIANTS
from acesim.inputs.calendar import Length, Moment, Zone

UNSWEPT = (
    *("description", "runs", "record", "regret", "currency", "quantity_unit"),
    *("verdict_by", "verdict_measure"),
)
MEASURED_WHEN_STABLE = 1000
_TOO_LONG = "is {}, but must be at most rounds, which is {}"


def all_sections() -> tuple[str, ...]:
    return "market", "rules", *VARIANTS.names(), *SIDES


class Lengths(NamedTuple):
    rounds: int
    average_last: int
    record_every: int


class Settings(Parameters):
    description: str = Field("", description="The question that the scenario asks")
    rounds: int | None = Field(
        None, ge=1, le=limits.ROUNDS, description="Rounds in each run. Required, or else passes"
    )
    passes: int | None = Field(
        None, ge=1, le=limits.ROUNDS, description="With a series: how often a run goes through it"
    )
    step: Length | None = Field(
        None,
        description='The length of a round, such as "15min" or "1h", or of each of its clearings. '
        "By default the shortest step of any series with dates",
    )
    start: Moment | None = Field(
        None, description="When a pass begins. By default where the buyers' series with dates do"
    )
    end: Moment | None = Field(None, description="When a pass ends, or its last day")
    timezone: Zone | None = Field(
        None,
        description="The time zone of the results, and of times that state none, as in "
        '"Europe/Berlin"',
    )
    planned_rounds: int | None = Field(
        None,
        ge=1,
        le=limits.ROUNDS,
        description="The length of run that rules' defaults follow. By default `rounds`; with "
        f"stop_when_stable, at most {WINDOWS_PLANNED} times that",
    )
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
        f"with stop_when_stable, at most that and {MEASURED_WHEN_STABLE:,}; "
        "with a series, the last pass",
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
        None,
        description="The trader who is forced to deviate for a round, to test whether rivals "
        "punish. By default the first learner",
    )
    regret: bool = Field(
        False, description="Report what each learner would have gained from its best fixed action"
    )
    verdict_by: str | None = Field(
        None,
        description="The swept key whose values the verdict compares. By default the first that "
        "changes the market itself, as a rule, a grid or a run's length does not",
    )
    verdict_measure: str | None = Field(
        None,
        description="The measure that the verdict compares. By default consumer cost in a power "
        "market, and otherwise the market's first",
    )
    currency: str = Field(
        "", max_length=20, description='The unit of money on labels, such as "$" or "EUR"'
    )
    quantity_unit: str = Field(
        "", max_length=20, description='The unit of quantity on labels, such as "MWh" or "lb"'
    )

    @field_validator("average_last")
    @classmethod
    def _within_the_run(cls, last: int | None, info: ValidationInfo) -> int | None:
        rounds = info.data.get("rounds")
        if last is not None and rounds is not None and last > rounds:
            raise ValueError(_TOO_LONG.format(last, rounds))
        return last

    def lengths(self, period: int | None, whole: bool, rows_per_round: int = 1) -> Lengths:
        """`period` is that of the series, if there are any. `whole` measures all of a run."""

        def refuse(key: str, problem: str) -> InputError:
            return InputError([Fault(key, problem)])

        if self.passes and self.rounds:
            raise refuse("passes", "replaces rounds; give one of the two")
        if self.passes and not period:
            raise refuse("passes", "needs a key that follows a series")
        rounds = self.rounds or (self.passes or 0) * (period or 0)
        if rounds > limits.ROUNDS:
            raise refuse("passes", f"makes {rounds:,} rounds; the limit is {limits.ROUNDS:,}")
        if (self.average_last or 0) > rounds:
            raise refuse("average_last", _TOO_LONG.format(self.average_last, rounds))
        stable = (self.stop_when_stable, MEASURED_WHEN_STABLE) if self.stop_when_stable else ()
        usual = min((max(1, rounds // 10), *stable))
        # A round that holds a whole series is like every other, and one alone would say little.
        a_pass = None if period == 1 < rows_per_round else period
        usual = rounds if whole else min(a_pass, rounds) if a_pass else usual
        every = self.record_every or -(-rounds // limits.DEFAULT_SERIES_ROWS)
        return Lengths(rounds, self.average_last or usual, every)
