import pytest

from acesim.base.words import capitalised, key_in_words


@pytest.mark.parametrize(
    ("key", "label"),
    [
        ("market.pricing", "Pricing"),
        ("market.k", "k"),
        ("market.demand.slope", "Demand slope"),
        ("sellers.rule", "Sellers' rule"),
        ("sellers.cost.scale", "Sellers' cost scale"),
        ("sellers.big_coal.cost_slope", "Cost slope of big_coal"),
        ("rules.learner.type", "Rule"),
        ("rules.learner.initial_propensity", "Initial propensity"),
        ("parameter_set", "Parameter set"),
        ("RCON", "RCON"),
    ],
)
def test_a_key_as_a_label(key, label):
    assert capitalised(key_in_words(key)) == label


def test_keys_that_would_read_the_same_say_more():
    keys = ["rules.a.recency", "rules.b.recency", "market.k"]
    assert [key_in_words(key, keys) for key in keys] == ["recency of a", "recency of b", "k"]
