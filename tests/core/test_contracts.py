"""What the author of a rule is told: by `help`, and on forgetting a need."""

import ast
import inspect
import re
from graphlib import TopologicalSorter

import numpy as np
import pytest
from support import ROOT, beans
from toys import batch_of

import acesim
from acesim import Need

FOR_THE_ENGINE = {"registry", "batched"}


@pytest.mark.parametrize(
    "name", ["Market", "Rule", "SimpleRule", "Observation", "Feedback", "Outcome"]
)
def test_help_explains_every_attribute(name):
    kind = getattr(acesim, name)
    heads = re.findall(r"^ +([\w, ]+): ", kind.__doc__, re.MULTILINE)
    explained = {word for head in heads for word in head.split(", ")}
    assert set(inspect.get_annotations(kind)) - FOR_THE_ENGINE <= explained


def test_a_market_has_at_most_twenty_methods():
    members = inspect.getmembers(acesim.Market, inspect.isroutine)
    assert len([name for name, _ in members if not name.startswith("_")]) <= 20


def test_no_files_import_each_other_in_a_circle():
    """Imports inside functions, and those for type checkers, count too."""
    paths = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
        for path in (ROOT / "acesim").rglob("*.py")
    }
    imports = {name: set() for name in paths}
    for name, path in paths.items():
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            for own in node.names if isinstance(node, ast.ImportFrom) else ():
                whole = f"{node.module}.{own.name}"
                imports[name] |= {whole if whole in paths else node.module} & paths.keys()
    assert len(list(TopologicalSorter(imports).static_order())) == len(paths)


def failure(base, error=acesim.ContractError, **methods):
    def first(self, observation):
        return np.zeros((1, 1), int) if base is acesim.Rule else 0

    members = {"name": "forgetful", "choose": first, "learn": lambda self, feedback: None}
    type("Forgetful", (base,), {"__module__": __name__, **members, **methods})
    with pytest.raises(error) as raised:
        batch_of(beans(rule="forgetful")).step()
    return str(raised.value)


def checks_first(self, feedback):
    assert feedback.foregone_payoffs is not None


@pytest.mark.parametrize("base", [acesim.Rule, acesim.SimpleRule])
@pytest.mark.parametrize(
    ("methods", "need"),
    [
        ({"choose": lambda self, seen: self.truthful_action}, "TRUTHFUL_ACTION"),
        ({"setup": lambda self: self.state_count}, "DISCRETE_STATE"),
        ({"choose": lambda self, seen: seen.features[0]}, "FEATURES"),
        ({"choose": lambda self, seen: np.zeros((2, 2))[seen.discrete_state]}, "DISCRETE_STATE"),
        ({"learn": lambda self, told: told.next_observation.rival_action + 1}, "RIVAL_ACTION"),
        ({"learn": lambda self, told: max(told.foregone_payoffs)}, "FOREGONE_PAYOFFS"),
        ({"learn": checks_first}, "FOREGONE_PAYOFFS"),
    ],
)
def test_a_forgotten_need_is_named(base, methods, need):
    message = failure(base, **methods)
    assert message.startswith("Forgetful reads")
    assert f"needs = {{acesim.Need.{need}}}" in message


def test_the_line_to_write_keeps_the_needs_that_are_listed():
    message = failure(acesim.Rule, needs={Need.FEATURES}, setup=lambda self: self.mean_payoffs)
    assert "needs = {acesim.Need.MEAN_PAYOFFS, acesim.Need.FEATURES}" in message


def test_another_error_is_left_as_it_is():
    def choose(self, observation):
        self.features, mask = 0, observation.action_mask
        if mask is not None or observation.rival_action is not None:
            return mask[observation.rival_action]
        assert not hasattr(self, "marginal_cost")
        return self.features[observation.discrete_state]

    failure(acesim.Rule, TypeError, needs={Need.DISCRETE_STATE}, choose=choose)
