"""The pictures and tables of networks and storage, and their keys in the app."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from matplotlib.collections import LineCollection, PathCollection, PolyCollection
from matplotlib.figure import Figure
from networks import network

import acesim
from acesim.app.desk import Desk
from acesim.app.item_list import lists_in
from acesim.app.setup import Setup
from acesim.app.stage import Stage
from acesim.app.trace import Trace
from acesim.markets.exchange.storage_picture import plot_storage
from acesim.markets.power_network.layout import WIDTH, places_of
from acesim.markets.power_network.picture import plot_network
from acesim.markets.power_network.tables import buses_shown, lines_shown
from acesim.plots.captions import caption
from acesim.plots.probabilities import plot_probabilities

PRICINGS = {"double-auction": "uniform", "power-network": "nodal"}
OUT = {"in_service": False}


def two_towns(lines=(("south", "$north$", 1, 30),), **keys):
    """The north can send only 30 of the south's 50, so their prices are their costs."""
    sellers = [("$north$", 100, 10), ("south", 100, 40)]
    return network(lines, sellers, [("south", 50, 1000)], **keys)


def view_of(scenario, rounds=1):
    trace = Trace(scenario.cases[0])
    trace.play(rounds)
    return trace.view()


def drawn(plot, view):
    plot(ax := Figure().add_subplot(), view)
    return ax, caption("", ax)


def of_kind(ax, kind):
    return [own for own in ax.collections if type(own) is kind]


def fills(ax):
    return {tuple(fill) for own in of_kind(ax, PathCollection) for fill in own.get_facecolors()}


def places(scenario):
    return places_of(scenario.cases[0].build_market())


def test_buses_have_their_prices_and_the_arrow_runs_to_the_dearer():
    results = acesim.run(two_towns())
    ax = results.plot("network", ax=Figure().add_subplot())
    assert {own.get_text() for own in ax.texts} == {"$north$\n10", "south\n40"}
    assert not any(own.get_parse_math() for own in ax.texts)
    assert ax.child_axes[0].get_ylim() == (10, 40)
    south, north = places(two_towns())
    tip, *tail = of_kind(ax, PolyCollection)[0].get_paths()[0].vertices[:3] @ [1, 1j]
    assert np.angle((tip - np.mean(tail)) / (south - north)) == pytest.approx(0, abs=1e-9)
    assert "No line" not in caption("", ax)


def test_one_price_is_one_colour_and_one_row():
    view = view_of(two_towns(pricing="zonal"))
    ax, words = drawn(plot_network, view)
    assert len(fills(ax)) == 1
    assert "the same mean price, 10." in words
    assert "after redispatch" in words
    assert list(buses_shown(view.case).index) == ["All 2"]


def test_pay_as_bid_prices_are_not_passed_off_as_payments():
    ax, words = drawn(plot_network, view_of(two_towns(pricing="pay-as-bid")))
    assert ax.child_axes[0].get_ylabel().startswith("Marginal price")
    assert "paid their own asks" in words


def test_a_shortage_and_a_bus_with_no_price_leave_the_scale_to_the_rest():
    lines = [("a", "b", 1, 30), ("b", "c", 1, 5), ("c", "d", 1, 0, OUT)]
    sellers, buyers = [("a", 100, 10), ("b", 100, 40)], [("b", 50, 5000), ("c", 9, 5000)]
    view = view_of(network(lines, sellers, buyers))
    ax, words = drawn(plot_network, view)
    assert ax.child_axes[0].get_ylim() == (10, 40)
    assert "up to 5,000" in words
    assert "no price" in words
    assert len(fills(ax)) == 4
    assert [own.get_linestyle()[0][1] is None for own in of_kind(ax, LineCollection)] == [
        True,
        False,
    ]
    assert lines_shown(view.case).index[0][0] == "c-d, out of service"


def test_a_table_of_many_buses_says_how_many_it_leaves_out():
    lines = [(bus, bus + 1, 1, 1) for bus in range(1, 30)]
    units = [
        [(bus, size, price + bus) for bus in range(1, 31)] for size, price in ((99, 0), (9, 99))
    ]
    shown = list(buses_shown(view_of(network(lines, *units)).case).index)
    assert shown == [*map(str, range(30, 20, -1)), "10 in between", *map(str, range(10, 0, -1))]


def test_parallel_lines_are_apart_whichever_way_they_are_written():
    lines = [("south", "$north$", 1), ("$north$", "south", 1), ("south", "$north$", 1)]
    ax, _ = drawn(plot_network, view_of(two_towns(lines)))
    middles = sorted(own[len(own) // 2, 1] for own in of_kind(ax, LineCollection)[0].get_segments())
    assert np.diff(middles).min() > 0.03


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    st.lists(
        st.lists(st.integers(1, 12), min_size=2, max_size=2, unique=True), min_size=1, max_size=16
    )
)
def test_every_bus_has_a_place_of_its_own_which_an_outage_leaves_alone(pairs):
    units = [(pairs[0][0], 1, 1)], [(pairs[0][0], 1, 2)]
    found = places(network([(*own, 1) for own in pairs], *units))
    assert (np.abs(found - found[:, None]) + np.eye(len(found))).min() > 0.03
    assert np.abs(found.real - WIDTH / 2).max() <= WIDTH / 2 + 1e-9
    assert np.abs(found.imag - 0.5).max() <= 0.5 + 1e-9
    assert (found == places(network([(*own, 1, 0, OUT) for own in pairs], *units))).all()


def test_given_places_keep_their_shape_and_a_bus_with_none_lies_among_its_neighbours():
    corners = [{"name": n, "x": x, "y": y} for n, x, y in (("a", 0, 0), ("b", 4, 0), ("c", 0, 3))]
    lines = [(own, "hub", 1) for own in "abc"]
    a, b, c, hub = places(network(lines, [("a", 1, 1)], [("b", 1, 2)], buses=corners))
    assert (c - a) / (b - a) == pytest.approx(0.75j)
    assert abs(hub - (a + b + c) / 3) < 0.3


def test_one_bus_has_no_picture():
    assert "network" not in acesim.load("storage").cases[0].build_market().pictures


def with_a_store(kind, rule="truthful", thresholds=(15,)):
    """Of a cheap plant's 100, the night leaves 30. Two hours of storing 80% of them hold 48."""
    store = {"power": 90, "energy": 500, "efficiency": 0.8, "thresholds": list(thresholds)}
    return acesim.Scenario(
        rounds=2,
        market={"type": kind, "pricing": PRICINGS[kind], "hours": 2, "clearings": 2},
        buyers=[{"value": 99, "capacity": {"values": [70, 150, 90, 150]}, "rule": "truthful"}],
        sellers=[{"cost": own, "capacity": 100, "rule": "truthful"} for own in (10, 40)],
        storage=[{"name": "dam", "rule": rule, **store}],
    )


@pytest.mark.parametrize("kind", PRICINGS)
@pytest.mark.parametrize(
    ("threshold", "round", "held", "best"), [(15, 1, 48, 48), (15, 2, 16, 16), (5, 1, 0, 48)]
)
def test_storage_is_drawn_as_played_beside_the_best_schedule(kind, threshold, round, held, best):
    ax, _ = drawn(plot_storage, view_of(with_a_store(kind, thresholds=[threshold]), round))
    assert ax.collections[0].get_paths()[0].vertices[:, 1].max() == pytest.approx(held)
    assert ax.lines[0].get_ydata() == pytest.approx([0, best, 0], abs=1e-5)
    assert ax.child_axes[0].patches[1].get_data().values[1] == 40


def test_the_merit_order_takes_storage_off_demand():
    ax = acesim.run(with_a_store("double-auction")).plot("merit-order", ax=Figure().add_subplot())
    assert [own.get_xdata()[0] for own in ax.lines[-2:]] == pytest.approx([150, 150 - 8])


def test_each_of_two_choices_in_one_unit_has_a_row():
    view = view_of(with_a_store("power-network", "roth-erev", (10, 20)), 0)
    view.probabilities[-1][:] = 0, 1, 0, 0  # to buy below 10, and sell above 20
    ax, _ = drawn(plot_probabilities, view)
    assert [own.get_text() for own in ax.get_yticklabels()] == ["dam: buy below", "dam: sell above"]
    is_dark = ax.images[0].get_array()[:, [10, -10], 0] < 100
    assert is_dark.tolist() == [[True, False], [False, True]]


def test_a_lerner_markup_has_its_unit():
    assert view_of(two_towns(markup="lerner"), 0).label("markup") == "Markup (share of ask)"


def test_a_line_edited_in_the_app_is_a_shock_that_moves_the_colour_bar():
    desk = Desk.of(Setup.of(two_towns(rounds=9, top={"average_last": 1})))
    desk = Desk(desk.shown, desk.valid, desk.start, desk.spec, strikes=True)
    model = desk.spec.cases[0].market_type.Parameters
    assert [key for key, _ in lists_in(model, desk.shown.keys["market"])] == ["lines"]
    desk = desk.edited(lambda setup: setup.with_item("lines", 0, ("limit",), 60), 1)
    assert desk.shocks == ((2, {"market.lines.1.limit": 60}),)
    stage, scales = Stage(desk.spec), []
    for round in range(3):
        stage.play(round)
        words = stage.draw().frames[0].help
        scales.append([own.get_ylim() for own in stage._board._panels[0]._ax.child_axes])
    assert scales[:2] == [[], [(10, 40)]]
    assert 9 < scales[2][0][0] < 10 < scales[2][0][1] < 11
    assert "No line was ever full" in words


def test_a_round_s_volume_is_not_drawn_on_the_curves_of_one_clearing():
    ax = acesim.run(with_a_store("double-auction")).plot("supply-demand", ax=Figure().add_subplot())
    assert not ax.collections
    assert "last of a round's 2 clearings" in caption("", ax)


def test_dates_do_not_run_into_each_other_where_two_passes_meet():
    load = [("a", {"values": [1, 2] * 168}, 9)]
    keys = {"start": "2020-01-01", "step": "1h"}
    results = acesim.run(network([], [("a", 5, 1)], load, rounds=672, top=keys))
    ax = results.plot("price", ax=Figure((3, 2.3)).add_axes((0, 0, 1, 1)))
    boxes = [own.get_window_extent() for own in ax.get_xticklabels()]
    assert len(boxes) > 2
    assert all(left.x1 < right.x0 for left, right in pairwise(boxes))


def test_a_stored_network_with_a_drawn_cost_has_its_report(tmp_path):
    sellers = [("a", 100, {"draw": "uniform", "min": 5, "max": 15, "levels": 2}), ("b", 100, 40)]
    acesim.run(network([("a", "b", 1, 30)], sellers, [("b", 50, 99)], rounds=4), out=tmp_path)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "The network." in page
    assert "100.0%" in page
