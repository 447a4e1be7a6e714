"""Published results, each with claims that are checked and can fail."""

import os
from pathlib import Path

import pandas as pd

from acesim.base.errors import InputError, suggestion
from acesim.runner.job import Job
from acesim.studies.ames import Ames
from acesim.studies.axelrod import Axelrod
from acesim.studies.beans import Beans
from acesim.studies.calvano import Calvano
from acesim.studies.cliff import Cliff
from acesim.studies.npt import Npt
from acesim.studies.pentapalli import Pentapalli
from acesim.studies.pricebots import Pricebots
from acesim.studies.redispatch import Redispatch
from acesim.studies.study import Reproduction, Study
from acesim.studies.vriend import Vriend

STUDIES: dict[str, type[Study]] = {
    study.name: study
    for study in (
        Npt,
        Pentapalli,
        Beans,
        Pricebots,
        Cliff,
        Calvano,
        Axelrod,
        Vriend,
        Ames,
        Redispatch,
    )
}


def find_study(name: str, against: str | os.PathLike[str] | None = None) -> Study:
    if name == "all":
        raise InputError("name one study here; in Python, acesim.reproduce_all() runs them all")
    if name not in STUDIES:
        raise InputError(f'unknown study "{name}"; {suggestion(name, STUDIES)}')
    return STUDIES[name](None if against is None else Path(against))


def reproduce(
    study: str,
    *,
    runs: int | None = None,
    out: str | os.PathLike[str] | None = None,
    workers: int | None = 1,
    against: str | os.PathLike[str] | None = None,
) -> Reproduction:
    """Run a published study and check its claims. `out` and `workers` are as in `acesim.run`.

    `against` is a table of figures to set beside the study's own.
    """
    chosen = find_study(study, against)
    return chosen.conclude(Job(chosen.scenario(runs)).run(out, workers))


def reproduce_all(
    *, runs: int | None = None, out: str | os.PathLike[str] | None = None, workers: int | None = 1
) -> pd.DataFrame:
    """Run every study, each into a folder of its name under `out`, and return all their claims."""
    claims = {
        name: reproduce(name, runs=runs, out=out and Path(out, name), workers=workers).claims
        for name in STUDIES
    }
    return pd.concat(claims, names=["study"]).reset_index(level=0).reset_index(drop=True)
