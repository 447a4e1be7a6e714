"""Plug-ins, each loaded by a process of its own."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from support import write

RULES = """
from __future__ import annotations

from pydantic import Field

import acesim
from helper import BACK

class Highest(acesim.SimpleRule):
    '''Offers near the top.'''

    name = "highest"

    class Parameters(acesim.SimpleRule.Parameters):
        fails_in: int | None = Field(None, description="The round of its failure")

    def choose(self, observation):
        if self.round == self.parameters.fails_in:
            return 1 / 0
        return BACK(len(self.actions))

    def learn(self, feedback):
        pass
"""
SHORT = ["electricity", "--rounds", "5", "--runs", "4", "--no-report"]
RUN = ["run", *SHORT, "--set", "rules.learner={type='highest'}"]


def acesim(*arguments, status=0, **environment):
    command = [sys.executable, "-m", "acesim", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    assert done.returncode == status, done.stderr
    return done


@pytest.fixture
def plugin():
    Path("my code").mkdir()
    write("my code/helper.py", "def BACK(count):\n    return count - 1\n")
    return str(write("my code/random.py", RULES))


def test_a_file_runs_on_two_workers_and_an_edit_to_its_helper_makes_new_results(plugin):
    acesim(*RUN, "--plugin", plugin, "--plugin", plugin, "--workers", "2")
    (folder,) = Path("results").iterdir()
    assert pd.read_csv(folder / "traders.csv")["offer"][:4].tolist() == [37, 17, 12, 75]
    write("my code/helper.py", "def BACK(count):\n    return count - 2 + 0\n")
    acesim(*RUN, "--plugin", plugin)
    assert len(list(Path("results").iterdir())) == 2


def test_an_error_on_a_worker_is_shown_with_the_rules_own_lines(plugin):
    failing = ["--set", "rules.learner={type='highest',fails_in=3}", "--workers", "2"]
    printed = acesim("run", *SHORT, *failing, "--plugin", plugin, status=1).stderr
    assert re.search(r'random.py", line \d+, in choose\n +return 1 / 0', printed)


def test_list_shows_its_keys(plugin):
    printed = acesim("list", "highest", "--plugin", plugin).stdout
    assert "Offers near the top" in printed
    assert "The round of its failure" in printed
    assert "give its file to --plugin" in acesim(*RUN, status=2).stderr


def test_a_file_that_is_missing_or_defines_nothing_is_bad_input():
    assert "is not a Python file" in acesim("list", "--plugin", "none.py", status=2).stderr
    write("empty.py", "import acesim\nclass Nameless(acesim.Rule): pass\n")
    assert "give the class a name" in acesim("list", "--plugin", "empty.py", status=2).stderr


def test_an_installed_package_needs_no_option_and_a_broken_one_only_warns(plugin):
    folder = Path(plugin).parent.absolute()
    Path(plugin).rename(folder / "their_rules.py")
    (folder / "theirs-1.dist-info").mkdir()
    write(
        folder / "theirs-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: theirs\nVersion: 1\n"
    )
    points = "[acesim.plugins]\nbroken = no_such_module\ntheirs = their_rules\n"
    write(folder / "theirs-1.dist-info/entry_points.txt", points)
    done = acesim(*RUN, "--workers", "2", PYTHONPATH=str(folder))
    assert 'the plug-in "broken" (no_such_module) failed to load' in done.stderr
    assert "Efficiency" in done.stdout
