"""The reference's sections on limits and thresholds. Their numbers are the code's own constants."""

from acesim.analysis import endings, rare_outcomes, sensitivity
from acesim.base import limits
from acesim.cases import case
from acesim.cases.varying import versions
from acesim.engine import greedy_play, tracing_check
from acesim.estimation import intervals, likelihood, payoffs, replay, search, space
from acesim.judging import trials, verdict
from acesim.markets import profiles, pure_nash
from acesim.markets.double_auction import band_game, expectation, others
from acesim.markets.exchange import concentration, duration
from acesim.markets.power_network import pivotal
from acesim.markets.tournament import market as tournament, standings
from acesim.recording.endings import cycles, gains, sampling
from acesim.report import comparison, summary
from acesim.tables import summaries


def count(number: float) -> str:
    """Beyond a million, zeros are hard to count."""
    for unit, word in ((1e9, "billion"), (1e6, "million")):
        if number >= unit:
            return f"{number / unit:,g} {word}"
    return f"{number:,g}"


def size(number: int) -> str:
    return f"{number / 1e9:g} GB" if number >= 1e9 else f"{number / 1e6:g} MB"


def share(number: float) -> str:
    return f"{100 * number:g}%"


def table(left: str, right: str, rows: dict[str, str]) -> str:
    lines = [(left, right), ("---", "---"), *rows.items()]
    return "\n".join(f"| {what} | {value} |" for what, value in lines)


INPUT = {
    "A scenario file": f"{size(limits.FILE_BYTES)}, and {limits.NESTING} levels of nesting",
    "The file of a table": f"{size(limits.TABLE_BYTES)}, {count(limits.TABLE_COLUMNS)} columns "
    f"and {count(limits.TABLE_CELLS)} cells",
    "A workbook, unpacked": size(limits.UNPACKED_BYTES),
    "Rows of a table of traders, after `only`": count(limits.TABLE_ROWS),
    "Rows of a series or of a table of choices, after `only`": count(limits.SERIES_ROWS),
    "Numbers in all different series of all cases": count(limits.SERIES_NUMBERS),
    "Characters in a formula": count(limits.FORMULA_CHARACTERS),
    "Rounds": count(limits.ROUNDS),
    "Runs": count(limits.RUNS),
    "Cases": count(limits.CASES),
    "Traders in a case": count(limits.TRADERS),
    "Traders in all cases": count(limits.TRADERS_IN_ALL_CASES),
    "A trader's actions": f"{count(limits.ACTIONS)} prices or quantities, and "
    f"{count(limits.ACTIONS_ON_SEVERAL_AXES)} pairs of them",
    "Traders × the most actions that any has": count(limits.ACTIONS_OF_ALL_TRADERS),
    "Cells of a matrix game": count(limits.CELLS_OF_A_GAME),
    "Entries of a tournament": count(tournament.MOST_ENTRIES),
    "Events": count(limits.EVENTS),
    "Events that have a time, counted in every pass": count(limits.EVENTS_IN_ALL_PASSES),
    "Bands of demand": count(limits.BANDS),
    "Buses, and lines, of a network": f"{count(limits.BUSES)} and {count(limits.LINES)}",
    "Clearings in a round": count(limits.CLEARINGS),
    "[Joint values](draws.md#what-is-refused) of draws and series": count(limits.JOINT_VALUES),
    "Drawn values that one trader tells apart": count(limits.CONTEXTS),
    "States that a rule tells apart": count(limits.STATES),
    "Features that a rule observes": count(limits.FEATURES),
    "A price or a capacity": f"{limits.MAGNITUDE:g}",
    "Rounds × traders × subjects, in a fit": count(limits.SEATED_CHOICES),
    "Memory for one run, with its rules' tables": size(limits.BYTES_PER_RUN),
    "Rows of results": count(limits.OUTPUT_ROWS),
}

STORED = {
    "`series`": f"{count(limits.DEFAULT_SERIES_ROWS)} rows a run, unless `record_every` is given",
    "`trader_series`": f"{count(limits.DEFAULT_TRADER_SERIES_ROWS)} rows a case, unless `record` "
    "asks for all",
    "`learned`": f"The first runs, up to {count(limits.LEARNED_NUMBERS)} probabilities a case, "
    "and at least one run",
    "`action_values` in `learned`": f"The first runs, up to {count(limits.LEARNED_VALUES)} numbers",
    "`greedy_play`": f"The first runs, up to {count(limits.GREEDY_PLAY_ROWS)} rows",
    "`price_duration`": f"{duration.EVEN_POINTS + duration.POINTS_AT_THE_TOP} shares of the rounds",
}

THRESHOLDS = f"""\
These are the numbers behind words such as "large" and "many" on the other pages.

### Endings

[How a case ended](endings.md#how-an-ending-is-found) explains the test.

- A gain is large if it is above {share(endings.MUCH)} of what is at stake for the learner.
  What is at stake is never taken to be under {share(endings.SMALLEST_SCALE)} of the learners' mean.
- A gain is beyond sampling error if it is significant at the {share(endings.LEVEL_OF_A_GAIN)}
  level. For one above {share(2 * endings.MUCH)}, the {share(endings.LEVEL_OF_A_LARGE_GAIN)}
  level is enough.
- A cycle is quick if it repeats within about {cycles.NOTES // 2} rounds. It counts if it shows in
  over {share(endings.QUICK_CYCLES)} of the runs, and a learner that foresaw it would gain over
  {share(2 * endings.MUCH)}.
- A measure drifts if it changes by over {share(endings.LEAST_DRIFT)}, and the change is
  significant at the {share(endings.LEVEL_OF_A_DRIFT)} level.
- A learner keeps to one action if it plays it in {share(gains.STEADY)} of the rounds.
- Gains are tested in the first {min(sampling.RUNS)} to {max(sampling.RUNS)} runs, for up to
  {sampling.MOST_LEARNERS} learners and {count(limits.ACTIONS)} actions, and in up to
  {sampling.MOST_ROUNDS} rounds.
- Deviations are played out for up to {sampling.LEARNERS_AHEAD} learners and
  {sampling.ACTIONS_AHEAD} actions, each for up to {sampling.LONGEST_HORIZON} rounds.

### Error bars

An outcome that none of n runs shows can still have a chance of {rare_outcomes.UNSEEN_RUNS} / n.
So where most runs agree exactly, or about {share(rare_outcomes.FEW)} of them or fewer make the
spread, Student's margin m becomes

    √(m² + ({rare_outcomes.UNSEEN_RUNS} D / n)²)

D stands for how far off such a run could be. It is the standard deviation across runs in the rounds
where that was largest, which are usually the first. The added width stops at the lowest and the
highest value seen.

For up to {summary.CASES_WATCHED} cases, the summary warns of a wide swing if the middle 80% of a
run's prices or volumes, in the measured rounds, span over {share(summary.WIDE_SWING)} of their
level.

A tournament's shares have their intervals from {standings.RESAMPLES} resamples of the runs.

### Comparisons

- A verdict is given unasked for up to {comparison.MOST_CASES} cases. If the key has more than
  {comparison.MOST_VALUES} values, it sets the last against the first.
- `judge` calls a difference negligible if its whole interval lies within
  {share(verdict.NEGLIGIBLE)} of the baseline.
- `judge` tries up to {trials.MOST_VALUES} values of each other swept key, and doubles the length of
  a run that drifts up to {trials.MOST_DOUBLINGS} times.
- Shares of variance need at least {sensitivity.FEWEST_POINTS} points, and
  {sensitivity.FEWEST_FOR_A_KEY} for each range.

### Equilibria

- With posted prices and in Cournot, every combination of actions is tried if there are at most
  {count(pure_nash.MOST_PROFILES)}. Where theory gives the Nash benchmark exactly, that is done up
  to {count(profiles.MOST_TABULATED)}; beyond, best replies start from the actions around it.
- In a large auction, best replies start from up to {band_game.MOST_STARTS} points.
- In that search, more than {expectation.MOST_TIED} tied traders of unequal size share pro rata. If
  `random` traders have more than {others.MOST_DRAWS} combinations of actions, that many are tried.
- `residual_supply_index` is listed for the {concentration.MOST_LISTED} sellers with the lowest.
- `pivotal_behind_lines` tries the {concentration.MOST_LISTED} largest sellers in up to
  {pivotal.MOST_PERIODS} clearings, and in fewer if the network is large.

### Loading and playing

- Under `stop_when_stable = N`, rules' defaults plan for {case.WINDOWS_PLANNED} × N rounds.
- Greedy play looks for its cycle for up to {greedy_play.LONGEST_SEARCH} rounds.
- A round is much slower once draws and series have more than {versions.FEW} joint values.
- A compiled rule of your own is checked over {tracing_check.ROUNDS} rounds as a scenario loads.
- A table's last row is refused as a total, whatever its label, if it is the sum of
  {summaries.LEAST_ROWS_SUMMED} rows or more.

### Fitting

- A payoff may differ from the scenario's by {share(payoffs.TOLERANCE)} of the largest payoff.
- Foregone payoffs that depend on luck are means of {replay.REPLAYS} replays.
- A key with no upper bound is sought within a factor of {count(space.REACH)} of its usual size.
- A choice to which a rule gives no chance counts as a chance of {likelihood.LEAST_CHANCE:g}.
- The bootstrap takes {count(intervals.RESAMPLES)} resamples of the subjects.
- A `stepwise` key is first tried at {search.SCANS[0]} values. To widen its interval, each key is
  tried alone at {intervals.TRIED_VALUES} values."""

SECTIONS = (
    "## Limits on input",
    "Larger input is refused before any work.",
    table("What", "At most", INPUT),
    "## How much is stored",
    table("Table of the [results](results.md)", "Holds at most", STORED),
    "## Thresholds",
    THRESHOLDS,
)
