"""Feeds the plots from stored results."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from acesim.core.arrays import Floats
from acesim.core.errors import InputError, listing, suggestion
from acesim.core.greedy_play import ROUNDS_AFTER, choices
from acesim.core.market import Market
from acesim.core.measures import UnitNames
from acesim.experiment.sensitivity import slices
from acesim.experiment.wording import figure, with_margin
from acesim.plots import maps
from acesim.plots.cases import MOST_ROWS_NAMED, plot_dots, plot_grid, plot_line
from acesim.plots.pictures import find_picture
from acesim.plots.power import plot_durations
from acesim.plots.run import Rounds, RunView, of_measure
from acesim.plots.series import MOST_POINTS, across_runs, plot_series
from acesim.plots.style import COLOURS, new_axes

if TYPE_CHECKING:
    from acesim.experiment.results import Results

MOST_ROUNDS_DRAWN = 2000
OF_ANY_AUCTION = {"supply-demand", "merit-order"}  # though its report has only one
# A plot over time reads no more of a case, so that its memory does not grow with the runs.
MOST_ROWS, LEAST_RUNS = 1_000_000, 100


def plot(results: "Results", what: str, case: int | list[int] | None, ax: Axes | None) -> Axes:
    entries = results.manifest["cases"]
    played = [each["case"] for each in entries if each["runs"]]
    chosen = played if case is None else pd.Series(case).tolist()
    if not chosen or not set(chosen) <= set(range(len(entries))):
        raise InputError(f"there is no case {case}; they are numbered 0 to {len(entries) - 1}")
    for number in set(chosen).difference(played):
        raise InputError(f"case {number} failed, so there is nothing to draw; see results.failures")
    entry, over_time = entries[chosen[0]], what in results.measures
    picture = None if over_time else find_picture(what, entry["traders"]["trader"])
    kinds = {name.partition(" of ")[0] for name in (*entry["pictures"], "probabilities")}
    if kinds & OF_ANY_AUCTION:
        kinds |= OF_ANY_AUCTION
    if not over_time and (picture is None or what.partition(" of ")[0] not in kinds):
        known = dict.fromkeys([*entry["pictures"], *results.measures])
        raise InputError(f'there is no plot "{what}"; {suggestion(what, known)}')
    most = len(COLOURS) if over_time or what == "price-duration" else 1
    if len(chosen) > most:
        raise InputError(
            f'"{what}" shows at most {most} of the {len(chosen)} cases at once; choose with '
            "case=, by the numbers in results.cases"
        )
    if what == "price-duration" and len(chosen) > 1:
        curves = {results.case_name(number): _price_duration(results, number) for number in chosen}
        shared = len({results.references("price", n).get("Competitive") for n in chosen}) == 1
        run, title = results.first_run(chosen[0]), ", ".join(results.axes)
        plot_durations(ax := ax or new_axes(), run, curves, title, shared)
        return ax
    if picture is not None:
        run = results.first_run(chosen[0])
        picture.draw(ax := ax or new_axes(), run)
        return ax
    documents = [entries[number]["scenario"] for number in chosen]
    runs = max(
        LEAST_RUNS, MOST_ROWS // max(-(-d["rounds"] // d["record_every"]) for d in documents)
    )
    some = f" (the first {runs:,})" * (runs < results.manifest["runs"])
    alone = f"Mean of runs{some}" if results.manifest["runs"] > 1 else "The run"
    courses = [
        across_runs(
            results.case_name(number) if len(chosen) > 1 else alone,
            results.of_case("series", number, runs),
            what,
            results.references(what, number),
        )._replace(
            steps=[
                (s["round"], of_measure(s["references"], what))
                for s in entries[number]["stretches"]
            ]
        )
        for number in chosen
    ]
    title = ", ".join(results.axes) + some.replace(")", " runs)") if len(chosen) > 1 else ""
    plot_series(ax := ax or new_axes(), results.measures[what], courses, title)
    return ax


def plot_cases(results: "Results", name: str, ax: Axes | None) -> Axes:
    results.chosen_measures(name)
    if results.manifest["sampled"] and len(results.axes) > 1:
        raise InputError("sampled cases form no grid; draw them with plot_map")
    ax = ax or new_axes()
    measure = results.run_measures[name]
    axes = results.axes
    cases = results.cases
    summary = results.summary[results.summary["measure"] == name]
    summary = summary.assign(margin=summary["ci_high"] - summary["mean"])
    references = [results.references(name, case) for case in cases["case"]]
    if len(axes) == 1 and cases[axes[0]].dtype.kind in "iuf":
        plot_line(ax, measure, axes[0], cases[axes[0]].to_numpy(float), summary, references)
    elif len(axes) < 2 or (len(axes) > 2 and len(cases) <= MOST_ROWS_NAMED):
        plot_dots(ax, measure, [results.case_name(n) for n in cases["case"]], summary, references)
    else:
        labels = [
            [figure(case["labels"][axis]) for axis in axes] for case in results.manifest["cases"]
        ]
        width = cases[axes[-1]].nunique()
        rows = (", ".join(axes[:-1]), [", ".join(own[:-1]) for own in labels[::width]])
        columns = (axes[-1], [own[-1] for own in labels[:width]])
        plot_grid(ax, measure.label, rows, columns, summary, _briefly)
    return ax


def plot_map(
    results: "Results",
    name: str,
    over: Sequence[str] | None,
    where: Mapping[str, Any],
    level: float | None,
    ax: Axes | None,
) -> Axes:
    results.chosen_measures(name)
    ranges = results.manifest["ranges"]
    keys = list(over or ranges)
    if len(set(keys) & set(ranges)) != 2 or len(keys) != 2:
        raise InputError(
            f"a map is over two keys that are swept over ranges: {listing(ranges) or 'none is'}"
        )
    fitting = [cases for labels, cases in slices(results) if labels == dict(where)]
    if not fitting:
        raise InputError(f"say which cases to draw, as in where={next(slices(results))[0]}")
    means = results.summary.loc[results.summary["measure"] == name, "mean"]
    limits = (means.min(), means.max()) if means.notna().any() else (0.0, 1.0)
    points, own = results.cases.loc[fitting[0], keys].to_numpy(float), means.to_numpy()[fitting[0]]
    measure, ax = results.run_measures[name], ax or new_axes()
    maps.plot_map(ax, measure, keys, points, own, limits, level, filled=len(ranges) == 2)
    return ax


def _briefly(mean: float, margin: float) -> str:
    return with_margin(mean if margin > 0 else float(f"{mean:.4g}"), margin)


def first_run(results: "Results", case: int) -> RunView:
    entry = results.manifest["cases"][case]
    market, traders = results.market(case), len(entry["traders"]["trader"])
    played, series, learned = (
        results.of_case(n, case, 1) for n in ("trader_series", "series", "learned")
    )

    if market.bands > 1:
        market.curves(int(played["round"].max()), None)  # type: ignore[attr-defined]
        learned = learned[learned["band"] == market.band()]

    def grid(column: str) -> Any:
        return played[column].to_numpy().reshape(-1, traders)

    recorded = Rounds(grid("round")[:, 0], grid("action"), {d: grid(d) for d in market.details})
    return RunView(
        market,
        UnitNames(entry["scenario"]["currency"], entry["scenario"]["quantity_unit"]),
        learners=entry["learners"],
        path=recorded,
        whole=_in_stretches(recorded),
        rounds=series["round"].to_numpy(),
        measures={name: series[name].to_numpy() for name in results.measures},
        probabilities=[own if np.ndim(own) else None for own in learned["probabilities"]],
        action_values=[
            np.reshape(own, (-1, count)) if np.ndim(own) else None
            for own, count in zip(learned["action_values"], market.action_counts, strict=True)
        ],
        price_duration=lambda: _price_duration(results, case),
        profits=lambda: results.profits(case),
        deviation=lambda: _deviation(results.of_case("greedy_play", case), market),
    )


def _price_duration(results: "Results", case: int) -> tuple[Floats, Floats]:
    table = results.of_case("price_duration", case, 10 * LEAST_RUNS)
    runs = max(1, table["run"].nunique())
    shares, prices = (table[n].to_numpy().reshape(runs, -1) for n in ("share", "price"))
    return shares[0], prices.T


def _in_stretches(rounds: Rounds) -> Rounds:
    """Means over stretches of a long run, whose single rounds would only blot a plot."""
    count = len(rounds.numbers)
    if count <= MOST_ROUNDS_DRAWN:
        return rounds
    starts = np.arange(0, count, -(-count // MOST_POINTS))
    lengths = np.diff(starts, append=count)
    means = {
        n: np.add.reduceat(own, starts) / lengths[:, None] for n, own in rounds.details.items()
    }
    last = starts + lengths - 1
    return Rounds(rounds.numbers[last], rounds.actions[last], means, averaged=True)


def _deviation(played: pd.DataFrame, market: Market) -> tuple[int, Floats] | None:
    played, traders = played[played["after_deviation"]], len(market.traders)
    if played.empty:
        return None
    actions = played["action"].to_numpy().reshape(-1, ROUNDS_AFTER + 1, traders)
    return played["forced"].argmax() % traders, choices(market, actions.transpose(1, 2, 0))
