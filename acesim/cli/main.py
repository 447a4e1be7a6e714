"""The commands and their options. Each imports what it needs, so that `--help` is quick."""

import gc
import io
import sys
import warnings
from concurrent.futures import BrokenExecutor, CancelledError
from pathlib import Path
from typing import Annotated, Any

import typer

from acesim.base.errors import ContractError, InputError
from acesim.base.version import __version__
from acesim.cli.terminal import say

FAILED, BAD_INPUT = 1, 2

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

ScenarioName = Annotated[
    str, typer.Argument(metavar="SCENARIO", help="A scenario file, or the name of a shipped one.")
]
Folder = Annotated[Path, typer.Argument(metavar="DIR", help="A result folder.")]
Out = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="The result folder; by default results/NAME-HASH."),
]
Runs = Annotated[int | None, typer.Option(metavar="N", help="Runs of each case.")]
Rounds = Annotated[int | None, typer.Option(metavar="N", help="Rounds in each run.")]
Workers = Annotated[
    int | None,
    typer.Option(metavar="N", help="Processes; by default as many cores as the job is worth."),
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Play on this Dask scheduler's workers.")
]
By = Annotated[str, typer.Option(metavar="KEY", help="A swept key, such as market.pricing.")]
Baseline = Annotated[
    str | None,
    typer.Option(metavar="VALUE", help="The value to compare with; by default the first."),
]
Against = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A table of figures to set beside a study's.")
]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Override a key, such as market.k=0.3."),
]


def _many(option: str, metavar: str, help: str) -> Any:
    return typer.Option(option, metavar=metavar, help=f"{help}. It may be repeated.")


def _load_plugins(files: list[Path] | None) -> None:
    from acesim.scenario.plugins import load_installed_plugins, load_plugin_file

    load_installed_plugins()
    for file in files or ():
        load_plugin_file(file)


Plugins = Annotated[
    list[Path] | None,
    typer.Option("--plugin", metavar="FILE", help="A Python file of your own rules or markets."),
]


def _print_version(asked: bool) -> None:
    if asked:
        say(f"acesim {__version__}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """What does this market do when its traders learn?"""


@app.command()
def run(
    scenario: ScenarioName,
    out: Out = None,
    runs: Runs = None,
    rounds: Rounds = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="Seed of all draws.")] = None,
    overrides: Overrides = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    plugins: Plugins = None,
    no_report: Annotated[bool, typer.Option("--no-report", help="Skip report.html.")] = False,
) -> None:
    """Run a scenario, store its results and print the summary."""
    from acesim.cli import running
    from acesim.cli.overrides import load_with

    _load_plugins(plugins)
    loaded = load_with(scenario, overrides, runs=runs, rounds=rounds, seed=seed)
    if not running.run_scenario(loaded, out, workers, scheduler, report=not no_report):
        raise typer.Exit(FAILED)


@app.command()
def reproduce(
    study: Annotated[str, typer.Argument(metavar="STUDY", help="One from `acesim list`, or all.")],
    out: Out = None,
    runs: Runs = None,
    workers: Workers = None,
    against: Against = None,
) -> None:
    """Run a published study, or all, and check its claims."""
    from acesim.cli import reproducing

    if study != "all":
        holds = reproducing.reproduce_study(study, runs, out, workers, against)
    elif against is None:
        holds = reproducing.reproduce_every_study(runs, out, workers)
    else:
        raise InputError("--against is for one study, such as npt")
    if not holds:
        raise typer.Exit(FAILED)


@app.command()
def viz(
    scenario: ScenarioName = "",
    port: Annotated[
        int, typer.Option(metavar="N", help="The port; 0 takes any that is free.")
    ] = 8765,
    no_open: Annotated[bool, typer.Option("--no-open", help="Do not open a browser.")] = False,
    overrides: Overrides = None,
    plugins: Plugins = None,
) -> None:
    """Watch a scenario live in the browser; by default, the NPT market under both rules."""
    from acesim.app import launch, server
    from acesim.cli.overrides import load_with

    _load_plugins(plugins)
    launch.OPENING = launch.Opening(load_with(scenario or launch.NPT, overrides), not scenario)
    with server.listen(port) as listener:
        say(f"acesim is at {server.url_of(listener)}  (Ctrl+C stops it)")
        server.serve(listener, not no_open)


@app.command()
def report(
    folder: Folder,
    against: Against = None,
    plugins: Plugins = None,
) -> None:
    """Draw the report and its figures again from stored results."""
    from acesim.studies.reports import write_report

    _load_plugins(plugins)
    say(f"Report:  {write_report(folder, against)}")


@app.command()
def compare(
    folder: Folder,
    by: By,
    baseline: Baseline = None,
    measures: Annotated[
        list[str] | None,
        typer.Option(
            "--measure", metavar="NAME", help="One to compare; by default the headline ones."
        ),
    ] = None,
    csv: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A new file for the table.")
    ] = None,
) -> None:
    """Give each case's paired difference from a baseline, and whether its sign always holds."""
    from acesim.cli import comparing

    comparing.compare(folder, by, baseline, measures or [], csv)


@app.command()
def judge(
    scenario: ScenarioName,
    by: By,
    measure: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="By default consumer cost, or else the first measure."),
    ] = None,
    baseline: Baseline = None,
    value: Annotated[
        str | None,
        typer.Option("--value", metavar="VALUE", help="The value to compare; by default the next."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The folder; by default results/NAME-judged-HASH."),
    ] = None,
    runs: Annotated[
        int | None,
        typer.Option(metavar="N", help="Runs of each case; by default the scenario's, up to 30."),
    ] = None,
    rounds: Rounds = None,
    budget: Annotated[
        float,
        typer.Option(metavar="X", help="Spend at most X times as much again on runs that drift."),
    ] = 1,
    overrides: Overrides = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    plugins: Plugins = None,
) -> None:
    """Say whether a comparison holds however traders learn, and whatever was set arbitrarily."""
    from acesim.cli.judging import show_judgement
    from acesim.cli.overrides import load_with
    from acesim.judging.judge import Judge
    from acesim.scenario.keys import typed_value

    _load_plugins(plugins)
    base, other = (own and typed_value(own) for own in (baseline, value))
    loaded = load_with(scenario, overrides, rounds=rounds)
    planned = Judge(loaded, by, measure, base, other, runs, budget)
    show_judgement(planned, out, workers, scheduler)


@app.command()
def fit(
    choices: Annotated[
        Path, typer.Argument(metavar="CHOICES", help="A table, or a file from z-Tree or oTree.")
    ],
    scenario: Annotated[str, typer.Option("--scenario", metavar="SCENARIO", help="The game.")],
    rules: Annotated[list[str], _many("--rule", "TYPE", "A rule to fit")],
    more_rules: Annotated[
        list[str] | None, typer.Argument(metavar="[TYPE]...", hidden=True)
    ] = None,
    columns: Annotated[
        list[str] | None, _many("--column", "KEY=HEADER", "A column of the table, as in subject=id")
    ] = None,
    actions: Annotated[
        list[str] | None,
        _many("--action", "CELL=ACTION", "What a code means, as in 1=C or row.1=C"),
    ] = None,
    roles: Annotated[
        list[str] | None, _many("--role", "CELL=TRADER", "Whom a role stands for, as in 1=row")
    ] = None,
    traders: Annotated[
        list[str] | None, _many("--trader", "NAME", "Whose choices count, or whom all play")
    ] = None,
    fix: Annotated[list[str] | None, _many("--fix", "KEY=VALUE", "A rule's key to hold")] = None,
    free: Annotated[list[str] | None, _many("--free", "KEY", "A further key to estimate")] = None,
    case: Annotated[
        int | None, typer.Option(metavar="N", help="The case of a sweep that was played.")
    ] = None,
    treatment: Annotated[
        int | None, typer.Option(metavar="N", help="The treatment in z-Tree's raw output.")
    ] = None,
    otree_app: Annotated[
        str | None, typer.Option("--app", metavar="NAME", help="The app in oTree's wide export.")
    ] = None,
    only: Annotated[
        list[str] | None, _many("--only", "HEADER=VALUE", "Rows to read, as in session=1,2")
    ] = None,
    sheet: Annotated[
        str | None, typer.Option(metavar="NAME", help="The sheet of a workbook.")
    ] = None,
    decimal: Annotated[
        str | None, typer.Option(metavar="MARK", help="The decimal mark, if it is in doubt.")
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="Of a text file that is not Unicode.")
    ] = None,
    starts: Annotated[
        int, typer.Option(metavar="N", help="Points that the search starts from.")
    ] = 4,
    folds: Annotated[
        int, typer.Option(metavar="N", help="For the held-out score; 0 skips it.")
    ] = 5,
    seed: Annotated[
        int, typer.Option(metavar="N", help="Seed of the starts, folds and resamples.")
    ] = 0,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="A new or empty folder.")] = None,
    workers: Workers = None,
    overrides: Overrides = None,
    plugins: Plugins = None,
) -> None:
    """Estimate rules from observed choices, and say which predicts them best."""
    from acesim.cli.fitting import fit_rules, lists_in
    from acesim.cli.overrides import load_with, pairs, typed_pairs

    _load_plugins(plugins)
    fit_rules(
        choices, out, scenario=load_with(scenario, overrides), rules=[*rules, *(more_rules or ())],
        columns=lists_in("--column", "subject=id", columns),
        actions=pairs("--action", "1=C", actions), treatment=treatment, app=otree_app,
        only=lists_in("--only", "session=1", only), decimal=decimal, encoding=encoding,
        roles=pairs("--role", "1=row", roles), traders=traders or (), case=case, sheet=sheet,
        fix=typed_pairs("--fix", "imagination=1", fix), free=free or (),
        starts=starts, folds=folds, seed=seed, workers=workers,
    )  # fmt: skip


@app.command()
def equilibrium(
    scenario: ScenarioName,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    overrides: Overrides = None,
    plugins: Plugins = None,
) -> None:
    """Print the benchmarks, with no simulation.

    As JSON they are one object, or a list with one for each case and each stretch between events.
    """
    from acesim.cli import describing
    from acesim.cli.overrides import load_with

    _load_plugins(plugins)
    describing.show_benchmarks(load_with(scenario, overrides), as_json)


@app.command()
def check(
    scenario: ScenarioName,
    runs: Runs = None,
    rounds: Rounds = None,
    overrides: Overrides = None,
    plugins: Plugins = None,
) -> None:
    """Validate a scenario, and estimate its time, memory and disk from a short trial."""
    from acesim.cli import describing
    from acesim.cli.overrides import load_with

    _load_plugins(plugins)
    describing.show_size(load_with(scenario, overrides, runs=runs, rounds=rounds))


@app.command("list")
def list_all(
    name: Annotated[
        str | None,
        typer.Argument(metavar="[NAME]", help="One to show in full, or a kind such as rules."),
    ] = None,
    plugins: Plugins = None,
) -> None:
    """Show the rules, markets, scenarios and studies."""
    from acesim.cli import listing

    _load_plugins(plugins)
    listing.show(name)


@app.command()
def new(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The file to write, as NAME.toml.")],
    source: Annotated[
        str, typer.Option("--from", metavar="SCENARIO", help="The scenario to copy.")
    ] = "electricity",
    plugins: Plugins = None,
) -> None:
    """Copy a commented example, and its tables, to start from. It overwrites nothing."""
    from acesim.scenario import copying

    _load_plugins(plugins)
    for path in copying.new(name, source):
        say(f"Wrote {path}")


@app.command()
def schema(plugins: Plugins = None) -> None:
    """Print the JSON schema of a scenario, for editors."""
    import json

    import acesim

    _load_plugins(plugins)
    print(json.dumps(acesim.schema(), indent=2))


def main() -> None:
    gc.set_threshold(50_000)  # by default, a tenth of the time of imports goes to collecting
    if isinstance(sys.stdout, io.TextIOWrapper):
        # An older code page has no φ, which is no reason to lose the results.
        sys.stdout.reconfigure(errors="replace")
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
    try:
        app(prog_name="acesim")
    except InputError as error:
        say(f"error: {error}", stderr=True)
        sys.exit(BAD_INPUT)
    except (ContractError, OSError, BrokenExecutor, CancelledError) as error:
        say(f"error: {error}", stderr=True)
        sys.exit(FAILED)
