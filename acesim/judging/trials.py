"""The comparisons that a judgement plays: one for each rule and variation."""

from collections.abc import Container, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace

from acesim.analysis.as_text import figure
from acesim.analysis.comparison import Pairing, is_of_learning
from acesim.base.errors import InputError
from acesim.cases.case import Case
from acesim.judging.variations import LENGTH, Variation, twice_as_long, under_rule, variations_of
from acesim.results.results import Results
from acesim.scenario.resolve import check_whole
from acesim.scenario.scenario import Scenario

# Reinforcement, action values, attractions, beliefs, no regret and evolution.
PANEL = ("modified-roth-erev", "q-learning", "ewa", "fictitious-play", "regret-matching", "genetic")
AS_GIVEN = "as given"
MOST_VALUES = 6  # of each other swept key
MOST_DOUBLINGS, SERIES_ROWS = 3, 100

Cases = tuple[Case, Case]
"""The baseline, and the case that is compared with it."""


@dataclass(frozen=True)
class Trial:
    rule: str
    variation: str
    topic: str
    cases: Cases
    doublings: int = 0

    @property
    def rounds(self) -> int:
        return sum(case.rounds for case in self.cases)

    @property
    def played(self) -> Hashable:
        """The same for trials that play the same: one as given, once doubled, is twice as long."""
        return self.rule, AS_GIVEN if self.topic == LENGTH else self.variation, self.rounds

    def doubled(self) -> "Trial":
        first, second = map(twice_as_long, self.cases)
        return replace(self, cases=(first, second), doublings=self.doublings + 1)

    def labelled(self, by: str) -> Iterator[Case]:
        """Nothing of a run is kept that a verdict does not need."""
        for case in self.cases:
            labels = {"compared": case.labels[by], "rule": self.rule, "variation": self.variation}
            yield replace(
                case, labels=labels, record=(), record_every=-(-case.rounds // SERIES_ROWS)
            )


def lengthened(
    trials: Sequence[Trial], drifting: Container[Hashable], known: Container[Hashable], budget: int
) -> tuple[list[Trial], int]:
    """The trials with those that drift doubled, and the rounds of one run that this will take.

    The scenario as given comes first, should the budget not reach. It takes the trial that is
    twice as long with it.
    """
    trials, spent = list(trials), 0
    for place in sorted(range(len(trials)), key=lambda place: bool(trials[place].topic)):
        own = trials[place]
        if own.played not in drifting or own.doublings == MOST_DOUBLINGS:
            continue
        longer = {place: own.doubled()}
        longer |= {p: t.doubled() for p, t in enumerate(trials) if t.played == longer[place].played}
        cost = sum(trial.rounds for trial in longer.values() if trial.played not in known)
        if spent + cost <= budget:
            trials, spent = [longer.get(p, trial) for p, trial in enumerate(trials)], spent + cost
    return trials, spent


def _has_learners(cases: Cases) -> bool:
    return any(choice.type.learns for case in cases for choice in case.rules.values())


def trials_of(scenario: Scenario, sweep: Results, paired: Pairing) -> tuple[list[Trial], list[str]]:
    """The trials, and in words those that cannot be played. `sweep` needs only its manifest.

    Other swept keys that set rules add those to the panel. The rest add their values to the
    variations, and are otherwise held at their first.
    """
    pairs = [(scenario.cases[base], scenario.cases[case]) for case, base in paired.pairs]
    pairs = [own for own in pairs if _has_learners(own)]
    if not pairs:
        raise InputError("no trader learns, so there is nothing to judge; use acesim compare")
    of_rules = [axis for axis in paired.others if is_of_learning(sweep, axis)]
    others = [axis for axis in paired.others if axis not in of_rules]

    def differs_in(one: Cases, other: Cases, axes: list[str]) -> list[str]:
        return [axis for axis in axes if one[0].labels[axis] != other[0].labels[axis]]

    def varied(given: Cases) -> Iterator[tuple[Variation, Cases]]:
        yield Variation(AS_GIVEN, "", _as_it_is), given
        yield from ((variation, given) for variation in variations_of(given))
        for axis in others:
            beside = [own for own in pairs if differs_in(own, given, paired.others) == [axis]]
            for own in beside[:: -(-len(beside) // MOST_VALUES) or 1]:
                yield Variation(f"{axis} = {figure(own[0].labels[axis])}", axis, _as_it_is), own

    panel = () if is_of_learning(sweep, paired.by) else PANEL
    rules: dict[str, tuple[Cases, str | None]] = {name: (pairs[0], name) for name in panel}
    for given in [own for own in pairs if not differs_in(own, pairs[0], others)][:MOST_VALUES]:
        used = [choice for case in given for choice in case.rules.values() if choice.type.learns]
        if not all(rule.name in panel and keys == rule.Parameters() for rule, keys in used):
            rules[_name_of(given, of_rules, bool(panel))] = (given, None)

    trials: list[Trial] = []
    refused: dict[str, str] = {}
    for name, (given, rule) in rules.items():
        for variation, cases in varied(given):
            try:
                first, second = (variation.change(own) for own in cases)
                if rule is not None:
                    first, second = under_rule(first, rule), under_rule(second, rule)
                check_whole(first), check_whole(second)
            except InputError as error:
                refused.setdefault(
                    variation.name if variation.topic else name, error.faults[0].problem
                )
                if not variation.topic:
                    break
            else:
                trials.append(Trial(name, variation.name, variation.topic, (first, second)))
    return trials, [f"{what} could not be tried: {why}." for what, why in refused.items()]


def _as_it_is(case: Case) -> Case:
    return case


def _name_of(given: Cases, axes: list[str], has_a_panel: bool) -> str:
    """Of the scenario's own rules."""
    if not has_a_panel and not axes:
        return "those compared"
    names = [name for case in given for name, own in case.rules.items() if own.type.learns]
    values = [figure(given[0].labels[axis]) for axis in axes]
    return f"your {' + '.join(dict.fromkeys([*names, *values]))}"
