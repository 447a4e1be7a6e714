"""The studies of power networks, in small versions."""

import acesim
from acesim.studies import find_study


def test_ames_holds_and_can_fail():
    reproduction = acesim.reproduce("ames", runs=20, out="out")
    assert reproduction.claims["holds"].tolist() == [True] * 7
    reproduction.results.runs["mean_bus_price"] += 40
    assert find_study("ames").assess(reproduction.results).claims["holds"].sum() == 4


def test_redispatch_has_the_worked_figures_and_tells_learning_from_chance():
    study = find_study("redispatch")
    sweep = {
        "market.redispatch": ["cost", "market"],
        "sellers.plants.rule": ["q-learning", "random"],
    }
    reproduction = study.conclude(
        acesim.run(study.scenario(4).updated({"sweep": sweep}), out="out")
    )
    assert reproduction.claims["holds"].tolist() == [True] * 4
    assert reproduction.answer == [
        "Firms learn to game the redispatch market under q-learning.",
        "The runs do not show it under random.",
    ]
