import itertools
import shutil
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from support import ROOT, RTS_GMLC, electricity, needs

import acesim
from acesim.analysis.theory import benchmarks_by_stretch
from acesim.cli.describing import show_benchmarks
from acesim.markets.double_auction import DoubleAuction, band_game
from acesim.markets.double_auction.band_game import BandGame
from acesim.markets.double_auction.others import Others

LEARNS = "modified-roth-erev"


def duopoly(demand, sellers=({"count": 2},), rule=LEARNS, top=None, **market):
    """That of Fabra, von der Fehr and Harbord (2006), with offers 5 apart."""
    return acesim.Scenario(
        rounds=20,
        market={"type": "double-auction", "pricing": "uniform", "offers": 21, "span": 100} | market,
        buyers=[{"name": "load", "value": 100, "capacity": demand, "rule": "truthful"}],
        sellers=[{"cost": 0, "capacity": 60, "rule": rule} | own for own in sellers],
        **(top or {}),
    )


def solved(scenario):
    first = benchmarks_by_stretch(scenario)[0]
    return first.benchmarks, " ".join(first.notes)


def prices(found):
    return [found[f"nash_price{end}"] for end in ("_low", "", "_high")]


def test_with_slack_prices_stay_within_two_steps_of_cost():
    # At 10 each expects 20 × 10, as much as 40 × 5. At 15, undercutting pays: 400 against 300.
    found, notes = solved(duopoly(40))
    assert (found["pure_nash"], prices(found)) == ("several", [0, 0, 10])
    assert (found["nash_consumer_cost_high"], found["nash_efficiency"]) == (400, 100)
    assert "the traders that learn" in notes


def test_a_seller_that_is_needed_asks_the_buyers_value():
    found, _ = solved(duopoly(90))
    assert (prices(found), found["nash_seller_profit"]) == ([100] * 3, 9000)
    assert max(found["nash_offers"].values()) == 100


def test_paid_as_bid_that_duopoly_has_no_pure_equilibrium():
    found, notes = solved(duopoly(90, pricing="pay-as-bid"))
    assert (found["pure_nash"], prices(found)) == ("none", [None] * 3)
    assert "No pure Nash equilibrium exists" in notes


def test_best_replies_find_the_same_but_cannot_say_that_none_exists(monkeypatch):
    monkeypatch.setattr(band_game.Game, "is_small", False)
    slack, _ = solved(duopoly(40))
    assert (slack["pure_nash"], prices(slack)) == ("found", [0, 0, 10])
    assert prices(solved(duopoly(90))[0]) == [100] * 3
    assert solved(duopoly(90, pricing="pay-as-bid"))[0]["pure_nash"] == "none found"


def test_each_band_has_its_own_equilibrium():
    demand = {"values": [40, 90, 40, 40]}
    found, _ = solved(duopoly(demand, demand_bands=[50]))
    assert prices(found) == [100 / 4, 100 / 4, (100 + 3 * 10) / 4]
    assert found["nash_price_by_band"] == [0, 100]
    found, _ = solved(duopoly(demand, demand_bands=[10, 50], pricing="pay-as-bid"))
    assert (found["pure_nash"], found["pure_nash_by_band"]) == ("none", [None, "several", "none"])
    assert found["nash_offers"]["seller-1"] == [None, 0, None]


def test_each_stretch_between_events_is_solved(capsys):
    events = [{"round": 11, "buyers.capacity": 90}, {"round": 16, "market.pricing": "pay-as-bid"}]
    scenario = duopoly(40, top={"events": events})
    table = acesim.equilibrium(scenario)
    assert table["nash_price_high"][:2].tolist() == [10, 100]
    show_benchmarks(scenario, as_json=False)
    assert "from round 16: No pure Nash" in capsys.readouterr().out


def test_a_seller_withholds_to_let_the_buyer_set_the_price():
    # All 60 would be more than is wanted, and sell at 0. Of 45 and 30, the first earns more.
    found, _ = solved(duopoly(50, [{}], offers=1, withheld=[0, 0.25, 0.5]))
    assert (found["pure_nash"], found["nash_withheld"]) == ("unique", {"seller-1": 0.25})
    assert (found["nash_seller_profit"], found["nash_efficiency"]) == (4500, 90)


@pytest.mark.parametrize(
    ("rival", "offer", "paid"),
    [
        ({"type": "fixed", "action": 60}, 55, 55 * 40),
        # An ask of 5 j wins with chance (20.5 − j) / 21, so j = 10 is best. The lower ask is paid.
        ({"type": "random"}, 50, 40 * sum(min(50, 5 * j) for j in range(21)) / 21),
    ],
)
def test_a_learner_replies_to_those_that_keep_to_their_rules(rival, offer, paid):
    sellers = [{"name": "own"}, {"name": "rival", "rule": "other"}]
    found, _ = solved(duopoly(40, sellers, top={"rules": {"other": rival}}, pricing="pay-as-bid"))
    assert found["nash_offers"] == {"own": offer}
    assert found["nash_consumer_cost"] == pytest.approx(paid)


def test_many_random_rivals_are_sampled_and_a_note_says_so():
    found, notes = solved(duopoly(600, [{}, {"rule": "random", "count": 5}]))
    assert prices(found) == [100] * 3
    assert "a fixed sample" in notes


@pytest.mark.parametrize(
    ("rule", "who"), [("truthful", "the sellers"), ("fixed", "not truthful"), ("random", "not tru")]
)
def test_the_players_where_no_one_learns(rule, who):
    found, notes = solved(duopoly(40, rule=rule))
    assert prices(found) == [0, 0, 10]
    assert who in notes


def test_equilibria_without_trade_are_left_out():
    # Any equal bid and ask is one. So is a bid of 0 against an ask of 100.
    scenario = duopoly(60, [{}]).updated({"buyers.rule": LEARNS, "market.offers": 5})
    found, notes = solved(scenario)
    assert (prices(found), found["nash_volume"]) == ([0, 0, 100], 60)
    assert "leave out the equilibria without trade" in notes
    found, notes = solved(scenario.updated({"sellers.cost": 200}))
    assert (prices(found), found["nash_volume"]) == ([None] * 3, 0)
    assert "Nothing is traded" in notes


def test_cases_of_one_game_share_a_search_and_a_run_makes_none(monkeypatch):
    searches = []
    monkeypatch.setattr(
        DoubleAuction, "search_equilibria", lambda *_: (searches.append(1) or {}, [])
    )
    sweep = {"sellers.rule": [LEARNS, "ewa", "truthful"], "buyers.capacity": [40, 90]}
    scenario = duopoly(40, top={"sweep": sweep})
    acesim.run(scenario, runs=1)
    assert not searches
    acesim.equilibrium(scenario)
    assert len(searches) == 2


def test_a_sweep_axis_may_have_the_name_of_a_benchmark():
    axis = {"low": {"buyers.capacity": 40}, "high": {"buyers.capacity": 90}}
    table = acesim.equilibrium(duopoly(40, top={"sweep": {"nash_price": axis}}))
    assert table[["sweep.nash_price", "nash_price"]].values.tolist() == [["low", 0], ["high", 100]]


def test_ten_thousand_traders_are_too_many():
    found, notes = solved(duopoly(1000, [{"count": 10_000}]))
    assert found["pure_nash"] == "none found"
    assert "too large" in notes


def test_a_large_tie_of_unlike_traders_is_owned_up_to():
    assert "pro rata" in solved(duopoly(20, [{"capacity": 5 + n} for n in range(9)], offers=2))[1]
    assert "pro rata" not in solved(duopoly(20, [{"count": 9}], offers=2))[1]


def plain_round(offers, order, pricing, k, pro_rata):
    """Profits, volume and turnover. An offer is (trader, ±1, true, price, size)."""
    queues = []
    for sign in (-1, 1):
        own = [each for each in offers if each[1] == sign and each[4]]
        own.sort(key=lambda each: (sign * each[3], order.index(each[0]), sign * each[2]))
        groups = itertools.groupby(own, lambda each: each[3] if pro_rata else object())
        lots = [list(lot) for _, lot in groups]
        queues.append([{"price": t[0][3], "left": sum(e[4] for e in t), "of": t} for t in lots])
    (bids, asks), matches = queues, []
    for bid, ask in itertools.product(bids, asks):
        if bid["price"] >= ask["price"] and (amount := min(bid["left"], ask["left"])):
            bid["left"], ask["left"] = bid["left"] - amount, ask["left"] - amount
            matches.append((bid, ask, amount))
    profits, volume, turnover = np.full(len(order), Fraction(0)), 0, 0
    for bid, ask, amount in matches:
        low, high = ask["price"], bid["price"]
        if pricing == "uniform":
            low = max([matches[-1][1]["price"], *(b["price"] for b in bids if b["left"])])
            high = min([matches[-1][0]["price"], *(a["price"] for a in asks if a["left"])])
        price = low + (0 if pricing == "pay-as-bid" else k) * (high - low)
        volume, turnover = volume + amount, turnover + amount * price
        for lot in (bid["of"], ask["of"]):
            for trader, sign, true, _, size in lot:
                profits[trader] += amount * size / sum(e[4] for e in lot) * sign * (price - true)
    return profits, volume, turnover


def two_rounds(low, high):
    number = st.integers(low, high)
    return st.one_of(number.map(lambda each: (each, each)), st.tuples(number, number))


def sides(low, high, most):
    """Traders, each a list of units with a true price and a capacity in each of two rounds."""
    unit = st.tuples(two_rounds(low, high), two_rounds(0, 5))
    return st.lists(st.lists(unit, min_size=1, max_size=2), min_size=1, max_size=most)


RULES = st.tuples(
    st.sampled_from(["uniform", "discriminatory", "pay-as-bid"]),
    st.sampled_from([Fraction(0), Fraction(1, 4), Fraction(1)]),
    st.booleans(),
)


def scenario_of(buyers, sellers, rules, buyer_rule, **market):
    def given_as(pair):
        return pair[0] if pair[0] == pair[1] else {"values": list(pair)}

    def entries(traders, key, rule):
        return [
            {"owner": f"{key}{n}", key: given_as(true), "capacity": given_as(size), "rule": rule}
            for n, units in enumerate(traders)
            for true, size in units
        ]

    market |= {"pricing": rules[0], "k": float(rules[1]), "ties": ["random", "pro-rata"][rules[2]]}
    return acesim.Scenario(
        rounds=2,
        market={"type": "double-auction", "span": 2, "offers": 3} | market,
        buyers=entries(buyers, "value", buyer_rule),
        sellers=entries(sellers, "cost", LEARNS),
    )


def plain_means(buyers, sellers, rules, choices, rounds):
    """Profits, volume and turnover, summed over rounds. A choice is a markup and a share kept."""
    traders, sums = [*buyers, *sellers], []
    signs = [-1] * len(buyers) + [1] * len(sellers)
    orders = [
        [*first, *second]
        for first in itertools.permutations(range(len(buyers)))
        for second in itertools.permutations(range(len(buyers), len(traders)))
    ][: 1 if rules[2] else None]
    for round in rounds:
        offers = [
            (n, signs[n], true[round], true[round] + signs[n] * markup, kept * size[round])
            for n, (units, (markup, kept)) in enumerate(zip(traders, choices, strict=True))
            for true, size in units
        ]
        sums += [np.hstack(plain_round(offers, order, *rules)) for order in orders]
    return sum(sums) / Fraction(len(orders))


@given(sides(2, 5, 3), sides(1, 3, 4), RULES, st.data())
@settings(max_examples=120)
def test_expected_profits_equal_the_mean_over_every_order(buyers, sellers, rules, data):
    scenario = scenario_of(buyers, sellers, rules, LEARNS, withheld=[0, 0.5])
    market = scenario.cases[0].build_market()
    actions = [data.draw(st.integers(0, count - 1)) for count in market.action_counts.tolist()]
    choices = [(action, Fraction(1)) for action in actions[: len(buyers)]]
    choices += [(action // 2, 1 - Fraction(action % 2, 2)) for action in actions[len(buyers) :]]
    game = BandGame(market.terms, np.arange(market.period), Others({}, len(actions)))
    plain = plain_means(buyers, sellers, rules, choices, range(market.period))[: len(actions)]
    assert game.payoffs(np.array(actions)[:, None])[:, 0] == pytest.approx(plain.astype(float))


@given(sides(3, 6, 1), sides(1, 3, 3), RULES, st.booleans(), st.booleans())
@settings(max_examples=60)
def test_the_search_equals_brute_force(buyers, sellers, rules, two_sided, banded):
    two_sided &= len(sellers) < 3
    demands = [sum(size[round] for _, size in buyers[0]) for round in (0, 1)]
    bands = [[0], [1]] if banded and demands[0] != demands[1] else [[0, 1]]
    market = {"demand_bands": [max(demands)]} if len(bands) > 1 else {}
    rule = LEARNS if two_sided else "truthful"
    found, _ = solved(scenario_of(buyers, sellers, rules, rule, **market))

    options = [range(3 if two_sided else 1), *[range(3)] * len(sellers)]
    by_band = []
    for rounds in sorted(bands, key=lambda rounds: demands[rounds[0]]):
        table = {
            own: plain_means(buyers, sellers, rules, [(m, Fraction(1)) for m in own], rounds)
            for own in itertools.product(*options)
        }
        stable = {
            own: sums[-2:]
            for own, sums in table.items()
            if all(
                table[(*own[:n], other, *own[n + 1 :])][n] <= sums[n]
                for n in range(len(own))
                for other in options[n]
            )
        }
        by_band.append({own: sums for own, sums in stable.items() if sums[0]} or stable)
    assert (found["pure_nash"] == "none") == (not all(by_band))
    if all(by_band):
        for end, pick in (("low", min), ("high", max)):
            cost = sum(pick(turnover for _, turnover in own.values()) for own in by_band) / 2
            assert found[f"nash_consumer_cost_{end}"] == pytest.approx(float(cost))
        volume = sum(max(volume for volume, _ in own.values()) for own in by_band) / 2
        assert found["nash_volume"] == pytest.approx(float(volume))
        markups = np.reshape(list(found["nash_markups"].values()), (-1, len(bands)))
        for shown, own in zip(markups.T, by_band, strict=True):
            assert (*[0] * (not two_sided), *shown) in own


@pytest.mark.parametrize("pricing", ["uniform", "discriminatory", "pay-as-bid"])
def test_offers_held_within_a_floor_and_cap_pay_what_the_market_pays(pricing):
    keys = {"market__price_floor": 13, "market__price_cap": 30, "market__ties": "pro-rata"}
    market = electricity(market__pricing=pricing, **keys).cases[0].build_market()
    profiles = np.random.default_rng(0).integers(30, size=(9, 500))
    payoffs = BandGame(market.terms, np.arange(1), Others({}, 9)).payoffs(profiles)
    assert payoffs == pytest.approx(market.book_in(1).clear(profiles, 0.0 * profiles)[0][2])


@needs(RTS_GMLC)
def test_a_year_of_rts_gmlc_pays_what_the_market_pays_round_by_round():
    shutil.copytree(RTS_GMLC, ".", dirs_exist_ok=True)
    shutil.copy(ROOT / "docs" / "rts-gmlc" / "rts.toml", "rts.toml")
    profiles = np.array(
        [[0, 0, 0], [0, 1, 20], [0, 3, 5], [0, 1, 5], [0, 9, 2], [0, 0, 2], [0, 4, 4]]
    )
    for case in acesim.load("rts.toml", {"market.ties": "pro-rata"}).cases[::3]:
        market, sums = case.build_market(), 0
        game = BandGame(market.terms, np.arange(market.period), Others({}, 7))
        for period in range(market.period):
            sums += market.book_in(period + 1).clear(profiles, 0.0 * profiles)[0][2]
        assert game.payoffs(profiles) == pytest.approx(sums, rel=1e-10)
