"""`acesim reproduce`."""

from pathlib import Path

from acesim.cli.playing import play, say_where
from acesim.cli.terminal import say, show_section
from acesim.report.text import Section
from acesim.studies import STUDIES, find_study
from acesim.studies.study import verdict_on


def reproduce_study(
    name: str, runs: int | None, out: Path | None, workers: int | None, against: Path | None
) -> bool:
    """Returns whether every claim holds."""
    study = find_study(name, against)
    results, folder = play(study.scenario(runs), out, workers)
    reproduction = study.conclude(results)
    say(study.title, "bold")
    say()
    answer = Section("Answer", reproduction.contents.answer)
    for section in [*reproduction.sections, answer, reproduction.verdict]:
        show_section(section)
    say_where(results, folder, report=True)
    return reproduction.holds


def reproduce_every_study(runs: int | None, out: Path | None, workers: int | None) -> bool:
    """Each goes into a folder of its own. Returns whether every claim holds."""
    claims, misses, folders = [], list[str](), []
    for name, kind in STUDIES.items():
        say(kind.title, "bold", stderr=True)
        study = kind()
        results, folder = play(study.scenario(runs), out and out / name, workers)
        found = study.conclude(results)
        misses += [own for own in (*found.misses, *found.terms) if own not in misses]
        claims += [claim._replace(claim=f"{name}: {claim.claim}") for claim in found.checks]
        folders.append(folder)
    show_section(verdict_on(claims, misses))
    say("\n".join(["Results and reports:", *map(str, folders)]))
    return all(claim.holds for claim in claims)
