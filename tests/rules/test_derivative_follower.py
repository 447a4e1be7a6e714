import numpy as np
import pytest
from support import beans, electricity, play_round, refusal
from toys import batch_of

import acesim

BOTH = {"production": "daily", "quantities": {"min": 0, "max": 100, "count": 101}}


def follower(**keys):
    return {"type": "derivative-follower", **keys}


def paths(scenario, rounds, runs=1):
    """Prices and quantities made, each [rounds, runs]."""
    batch = batch_of(scenario, range(runs))
    details = np.array([batch.step().details[:, 0] for _ in range(rounds)])
    return details[:, 0], details[:, 2], details[:, 3]


def test_it_climbs_until_its_payoff_falls_and_then_circles():
    prices, _, _ = paths(beans(rule=follower(step=1, start=1)), 12)
    assert prices[:, 0].tolist() == [1, 2, 3, 4, 5, 6, 7, 6, 5, 6, 7, 6]


def test_on_a_flat_payoff_it_goes_on_and_turns_round_at_the_ends():
    demand = {"type": "table", "points": [[0.5, 1]]}
    prices, _, _ = paths(beans(rule=follower(step=4, start=10), demand=demand), 8)
    assert prices[:, 0].tolist() == [10, 6, 2, 1, 5, 9, 10, 6]


def test_a_step_goes_to_the_nearest_point_of_an_uneven_grid():
    scenario = beans(rule=follower(step=2, start=1), prices=[1, 1.5, 2.9, 3.2, 4.5, 5.9, 6])
    assert paths(scenario, 4)[0][:, 0].tolist() == [1, 2.9, 4.5, 6]


def test_steps_are_drawn_evenly_from_a_range():
    prices, _, _ = paths(beans(rule=follower(step=[1, 3], start=1)), 2, runs=2000)
    assert (prices[1].min(), prices[1].max()) == (2, 4)
    assert prices[1].mean() == pytest.approx(3, abs=4 * 2 / 12**0.5 / 2000**0.5)


def test_it_moves_on_from_the_action_that_was_played():
    batch = batch_of(beans(rule=follower(step=0.1, start=3)))
    play_round(batch, [0])
    assert batch.step().details[0, 0, 0] == 1.1


def test_with_a_quantity_it_makes_a_quarter_turn_after_a_fall_in_steps_of_one_to_three():
    start = {"price": 6, "quantity": 35}
    scenario = beans([{"cost": 1, "cost_slope": 0.01}], follower(start=start), **BOTH)
    prices, made, profits = paths(scenario, 12, runs=200)
    moves = np.array([np.diff(prices, axis=0) * 10, np.diff(made, axis=0)]).round()
    inside = (prices > 2).all(axis=0) & (prices < 10).all(axis=0)
    assert set(np.abs(moves[:, :, inside]).ravel()) == {1, 2, 3}
    (by_price, by_quantity), fell = np.sign(moves), np.diff(profits, axis=0)[:-1] < -1e-9
    expected = np.where(fell, [by_quantity[:-1], -by_price[:-1]], [by_price[:-1], by_quantity[:-1]])
    assert np.array_equal(np.sign(moves)[:, 1:, inside], expected[:, :, inside])


@pytest.mark.parametrize("moves", ["together", "one-at-a-time"])
def test_its_price_covers_marginal_cost(moves):
    scenario = beans([{"cost": 1, "cost_slope": 0.08}], follower(moves=moves), **BOTH)
    prices, made, _ = paths(scenario, 100, runs=100)
    assert (prices >= 1 + 0.08 * made - 1e-9).all()


def test_it_says_where_it_is():
    learned = acesim.run(beans(rule=follower(step=1, start=1), rounds=2)).learned
    assert learned["description"][0] == "price = 3 and rising"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"step": 0.01}, 'step is finer than the grid of "seller-1", whose points are 0.1 apart'),
        ({"step": [3, 1]}, "must be one size, or [least, most]"),
        ({"start": 11}, 'start is 11, but the price of "seller-1" runs from 1 to 10'),
        ({"start": {"size": 1}}, 'start has no axis "size"'),
        ({"quantity_step": 1}, "only price is chosen here"),
    ],
)
def test_bad_input(keys, message):
    assert message in refusal(beans, rule=follower(**keys))


def test_in_the_auction_each_trader_steps_along_its_own_offers():
    played = acesim.run(electricity(rules__learner=follower(), sellers__gas__offers=4))
    moves = played.trader_series.groupby("trader")["action"].diff().dropna()
    assert set(moves) == {-1, 1}
