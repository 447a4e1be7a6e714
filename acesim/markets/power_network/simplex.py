"""DC optimal power flow for one island: a dual simplex method that also takes sloped offers.

    minimise Σ (price × sold + slope × sold² / 2), with low ≤ sold ≤ high and |flow| ≤ limit

Each *row*, which is the balance or a line, has a multiplier once it binds, and those give the price
at every bus. Each lot sells what its offer says at its bus's price, except for the *marginal* lots,
one for each binding row, which sell what those rows need.

The method starts with a price below all offers. It then takes the worst broken rule: the balance, a
line's limit, or a marginal lot's own bounds. It moves the prices so as to mend that rule and keep
the others, past as many offers as it takes, and the offer at which it stops becomes marginal. Where
several marginal lots are sloped, their prices move together by Newton's method.

So its matrices are only as large as the set of lines that bind. Every clearing starts afresh, which
keeps a run apart from its batch, and is checked against the conditions of an optimum.
"""

from typing import Any, NamedTuple

import numpy as np

from acesim.base.arrays import Array, Bools, Floats
from acesim.kernels.kernel import inner_kernel
from acesim.kernels.steps import step

MOST_BINDING = 400
# As shares: of the island's load, a quantity that is an error of rounding, and the nudge that shows
# which prices hold on either side of a step; of an offer, what parts it from an equal one.
ROUNDING, NUDGE, PARTING = 1e-11, 1e-8, 1e-9
SMALLEST_PIVOT, OF_THE_CHECK, ENDLESS = 1e-9, 1e-7, 1e30
ROW_BITS = 2**16 - 1
SOLVED, INFEASIBLE, FAILED = range(3)
at = np.uint64


class Offers(NamedTuple):
    """One run's, by lot, as on a `Sheet`."""

    prices: Floats
    slopes: Floats
    lows: Floats
    highs: Floats
    priorities: Floats


class Grid(NamedTuple):
    shares: Floats  # [buses, rows]
    places: Array  # each lot's bus
    limits: Floats  # by row


class Trades(NamedTuple):
    """By lot."""

    sold: Floats
    margins: Floats  # its bus's price less that of its offer
    slopes: Floats  # 0 for what is as good as a step
    pulls: Floats  # how fast its bus's price is moving
    is_marginal: Bools


class Flows(NamedTuple):
    by_row: Floats
    moved: Floats  # by bus, what has been sold and is not yet in the flows
    waiting: Array  # a list of those buses
    waits: Bools  # by bus


class Basis(NamedTuple):
    """Lists of the rows that bind, and of as many marginal lots."""

    binding: Array
    duals: Floats
    sides: Floats  # 1 at the upper limit, −1 at the lower, and 0 for the balance
    turns: Floats  # how fast each dual is moving
    marginal: Array
    moves: Floats  # how fast the price of each marginal lot is moving
    gaps: Floats  # what it must sell, less what its offer allows
    column: Floats  # room for one lot's column in terms of the marginal ones
    inverse: Floats  # [marginal, binding], of those lots' shares in those rows
    hessian: Floats  # [marginal, marginal]
    columns: Floats  # [binding, lots], every lot's share


class Stops(NamedTuple):
    """Where the moving prices meet something. There the quantity jumps, or its rate changes."""

    times: Floats
    jumps: Floats
    rates: Floats
    names: Array  # a lot; or past the lots, a row that ceases to bind
    left: Array
    later: Array
    passed: Array


class Work(NamedTuple):
    """What one solve has. It takes the first `size` lots, and leaves the rest at their lows."""

    offers: Offers
    grid: Grid
    trades: Trades
    flows: Flows
    basis: Basis
    stops: Stops
    size: int


def room_for(lots: int, buses: int, rows: int) -> tuple[Any, ...]:
    """The last has the prices by bus: at the load as it is, a little lower, and a little higher."""
    most = min(rows, lots + 1, MOST_BINDING) + 1
    (binding, marginal), vectors = np.zeros((2, most), at), np.zeros((6, most))
    matrices = *np.zeros((2, most, most)), np.zeros((most, lots))
    return (
        (*np.zeros((4, lots)), np.zeros(lots, bool)),
        (np.zeros(rows), np.zeros(buses), np.zeros(buses + 1, at), np.zeros(buses, bool)),
        (binding, *vectors[:3], marginal, *vectors[3:], *matrices),
        (*np.zeros((3, 2 * lots + most)), *np.zeros((4, 2 * lots + most), at)),
        np.zeros((3, buses)),
    )


@inner_kernel
def _sell(lot: Any, quantity: float, sold: Floats, places: Array, flows: Flows, noted: int) -> int:
    """The flows follow only at `_flush`. Returns the number of buses that wait for it."""
    bus, change = places[lot], quantity - sold[lot]
    flows.moved[bus] += change
    flows.waiting[at(noted)] = bus
    noted += change != 0.0 and not flows.waits[bus]
    flows.waits[bus] |= change != 0.0
    sold[lot] = quantity
    return noted


@inner_kernel
def _flush(shares: Floats, pending: Flows, noted: int) -> None:
    flows, moved, waiting, waits = pending
    for place in range(0, noted - 2, 3):
        a, b, c = waiting[at(place)], waiting[at(place + 1)], waiting[at(place + 2)]
        one, two, three, x, y, z = shares[a], shares[b], shares[c], moved[a], moved[b], moved[c]
        for row in range(len(flows)):
            flows[row] += x * one[row] + y * two[row] + z * three[row]
    for bus in waiting[noted - noted % 3 : noted]:
        one, x = shares[bus], moved[bus]
        for row in range(len(flows)):
            flows[row] += x * one[row]
    for bus in waiting[:noted]:
        moved[bus], waits[bus] = 0.0, False


@inner_kernel
def _allowed(lot: Any, offers: Offers, trades: Trades) -> float:
    """What its offer says at its price; for a step, the nearest that it may to what it sells."""
    slope = trades.slopes[lot]
    wanted = trades.margins[lot] / slope if slope > 0.0 else trades.sold[lot]
    return min(max(wanted, offers.lows[lot]), offers.highs[lot])


@inner_kernel
def _is_on_its_slope(lot: Any, offers: Offers, trades: Trades) -> bool:
    slope, margin = trades.slopes[lot], trades.margins[lot]
    return slope > 0.0 and slope * offers.lows[lot] <= margin <= slope * offers.highs[lot]


@inner_kernel
def _first_stop(stops: Stops, count: int, need: float) -> tuple[Any, float, int]:
    """By selection: the first stop by which `need` is met, the time, and how many were passed."""
    times, jumps, rates, _, left, later, passed = stops
    for place in range(count):
        left[place] = place
    stop, done, since, amount, rate = np.int64(-1), 0, 0.0, 0.0, 0.0
    while count:
        pivot = left[at(count >> 1)]
        time, before, after, more, faster = times[pivot], 0, 0, 0.0, 0.0
        for own in left[:count]:
            is_before = (times[own] < time) | ((times[own] == time) & (own < pivot))
            left[at(before)], later[at(after)] = own, own
            before, after = before + is_before, after + (not is_before) - (own == pivot)
            more += (jumps[own] + rates[own] * (time - times[own])) * is_before
            faster += rates[own] * is_before
        reached = amount + rate * (time - since) + more
        if reached >= need and (before or rate > 0.0):
            stop, count = np.int64(pivot), before
            continue
        for own in left[:before]:
            passed[at(done)], done = own, done + 1
        if reached + jumps[pivot] >= need:
            return np.int64(pivot), time, done
        passed[at(done)], done = pivot, done + 1
        since, amount, rate = time, reached + jumps[pivot], rate + faster + rates[pivot]
        for place in range(after):
            left[place] = later[place]
        count = after
    if stop < 0:
        return stop, 0.0, done
    time = since + (need - amount) / rate if rate > 0.0 else times[at(stop)]
    return stop, min(max(time, since), times[at(stop)]), done


@inner_kernel
def _list_stops(work: Work, count: int) -> int:
    lows, highs, size = work.offers.lows, work.offers.highs, work.size
    sold, margins, slopes, pulls, is_marginal = work.trades
    duals, sides, turns = work.basis.duals, work.basis.sides, work.basis.turns
    times, jumps, rates, names = work.stops[:4]
    found = 0
    for lot in range(size):
        pull, place = pulls[lot], at(found)
        room = highs[lot] - sold[lot] if pull > 0.0 else sold[lot] - lows[lot]
        moves = (abs(pull) > SMALLEST_PIVOT) & (room > 0.0)
        if slopes[lot] == 0.0:
            times[place], jumps[place] = max(-margins[lot] / pull, 0.0), abs(pull) * room
            rates[place], names[place] = 0.0, lot
            found += moves & (not is_marginal[lot])
        elif moves:
            one = (slopes[lot] * lows[lot] - margins[lot]) / pull
            other = (slopes[lot] * highs[lot] - margins[lot]) / pull
            times[place], times[place + at(1)] = max(min(one, other), 0.0), max(one, other, 0.0)
            rates[place] = rate = pull * pull / slopes[lot]
            rates[place + at(1)], jumps[place], jumps[place + at(1)] = -rate, 0.0, 0.0
            names[place] = names[place + at(1)] = lot
            found += 2
    for row in range(1, count):
        if sides[row] * turns[row] > SMALLEST_PIVOT:
            times[found], jumps[found] = max(-duals[row] / turns[row], 0.0), ENDLESS
            rates[found], names[found], found = 0.0, size + row, found + 1
    return found


@inner_kernel
def _newton(work: Work, count: int) -> float:
    """Set the moves that would close the gaps of the marginal lots that are on their slopes.

    Returns the gaps as weighted by the moves.
    """
    _, _, _, _, marginal, moves, gaps, column, inverse, hessian, columns = work.basis
    offers, trades = work.offers, work.trades
    for one in range(count):
        moves[one] = gaps[one] if _is_on_its_slope(marginal[one], offers, trades) else 0.0
        hessian[one, :count] = 0.0
    for lot in range(work.size):
        for one in range(count if _is_on_its_slope(lot, offers, trades) else 0):
            total = 0.0
            for row in range(count if _is_on_its_slope(marginal[one], offers, trades) else 0):
                total += inverse[one, row] * columns[row, lot]
            column[one], weight = total, total / work.trades.slopes[lot]
            for other in range(one + 1 if total else 0):
                hessian[other, one] += weight * column[other]
    for one in range(count):  # Gauss's elimination, on the upper half
        for other in range(one + 1, count if hessian[one, one] > 0.0 else 0):
            factor = hessian[one, other] / hessian[one, one]
            moves[other] -= factor * moves[one]
            for place in range(other, count):
                hessian[other, place] -= factor * hessian[one, place]
    largest = need = 0.0
    for one in range(count - 1, -1, -1):
        for other in range(one + 1, count):
            moves[one] -= hessian[one, other] * moves[other]
        moves[one] = moves[one] / hessian[one, one] if hessian[one, one] > 0.0 else 0.0
        largest = max(largest, abs(moves[one]))
    for one in range(count):
        moves[one] /= largest
        need += moves[one] * gaps[one]
    return need


@inner_kernel
def _bind(row: Any, side: float, grid: Grid, basis: Basis, count: Any, size: int) -> None:
    """Add a row, whose own slack is marginal for the moment."""
    binding, duals, sides, _, marginal, moves, _, _, inverse, _, columns = basis
    for lot in range(size):
        columns[at(count), lot] = grid.shares[grid.places[lot], at(row)]
    for other in range(count):
        inverse[at(count), other] = 0.0
    for one in range(count):
        share, inverse[one, count], moves[one] = columns[count, marginal[one]], 0.0, 0.0
        for other in range(count):
            inverse[at(count), other] -= share * inverse[one, other]
    inverse[count, count], marginal[count], moves[count] = 1.0, size, -side
    binding[count], duals[count], sides[count] = row, 0.0, side


@inner_kernel
def _exchange(entering: Any, basis: Basis, is_marginal: Bools, count: int, size: int) -> int:
    """Make a lot marginal, or free a row. Returns the number of rows that bind."""
    binding, duals, sides, _, marginal, moves, _, column, inverse, _, columns = basis
    leaving, largest = 0, -1.0
    for one in range(count):
        total = 0.0 if entering < size else inverse[one, entering - size]
        for row in range(count if entering < size else 0):
            total += inverse[one, row] * columns[row, entering]
        column[one] = total
        if abs(total * moves[one]) > largest:
            leaving, largest = one, abs(total * moves[one])
    own, scale = inverse[leaving], 1.0 / column[leaving]
    for row in range(count):
        own[row] *= scale
    for one in range(count):
        other, factor = inverse[one], column[one]
        for row in range(count if one != leaving else 0):
            other[row] -= factor * own[row]
    if entering < size:
        marginal[leaving], is_marginal[entering] = entering, True
        return count
    freed, last = entering - size, count - 1
    for row in range(count):
        inverse[leaving, row] = inverse[last, row]
    for one in range(count):
        inverse[one, freed] = inverse[one, last]
    for lot in range(size):
        columns[freed, lot] = columns[last, lot]
    marginal[leaving], binding[freed] = marginal[last], binding[last]
    duals[freed], sides[freed] = duals[last], sides[last]
    return last


@inner_kernel
def _most_broken(flows: Floats, limits: Floats, worst: float) -> tuple[int, float]:
    """Its number rides in the last bits of its excess, so that vector registers can find it."""
    most: Any = 0
    for row in range(len(flows)):
        excess = np.float64(abs(flows[row]) - limits[row]).view(np.int64)
        most = max(most, excess & ~ROW_BITS | row)
    row = most & ROW_BITS
    excess = abs(flows[row]) - limits[row]
    return (row, excess) if row and excess > worst else (-1, worst)


@inner_kernel
def _start(work: Work, usual_lows: Floats, unit: float) -> float:
    """Put all lots at their lows, and return a price below all offers."""
    prices, given, lows, highs, priorities = work.offers
    (sold, margins, slopes, _, is_marginal), lowest, noted = work.trades, np.inf, 0
    places = work.grid.places
    for lot in range(work.size):
        width = PARTING * (abs(prices[lot]) + unit)
        is_a_step = given[lot] * (highs[lot] - lows[lot]) <= width
        slopes[lot] = 0.0 if is_a_step else given[lot]
        margins[lot] = prices[lot] + (width * priorities[lot] if is_a_step else 0.0)
        sold[lot], is_marginal[lot] = usual_lows[lot], False
    for lot in range(work.size):
        lowest = min(lowest, margins[lot] + slopes[lot] * lows[lot])
        if lows[lot] != usual_lows[lot]:
            noted = _sell(lot, lows[lot], sold, places, work.flows, noted)
    for lot in range(work.size):
        margins[lot] = lowest - margins[lot]
    _flush(work.grid.shares, work.flows, noted)
    return lowest


@inner_kernel
def _aim(work: Work, count: int) -> int:
    """From the moves, find the turns and the pulls. Marginal lots that move, and all that are
    sloped, go back to what their offers allow. Returns the number of buses that wait.
    """
    _, _, _, turns, marginal, moves, _, _, inverse, _, columns = work.basis
    offers, trades, places = work.offers, work.trades, work.grid.places
    sold, pulls, size, noted = trades.sold, trades.pulls, work.size, 0
    for row in range(count):
        turns[row] = 0.0
    for one in range(count):
        for row in range(count if moves[one] else 0):
            turns[row] += moves[one] * inverse[one, row]
    for lot in range(size):
        pulls[lot] = turns[0]
    for row in range(1, count):
        own, rate = columns[at(row)], turns[at(row)]
        for lot in range(size):
            pulls[lot] += rate * own[lot]
    for one, leaving in enumerate(marginal[:count]):
        if leaving < size and (moves[one] != 0.0 or work.trades.slopes[leaving] > 0.0):
            pulls[leaving], work.trades.is_marginal[leaving] = moves[one], False
            noted = _sell(
                leaving, _allowed(leaving, offers, trades), sold, places, work.flows, noted
            )
    return noted


@inner_kernel
def _go_to(stop: int, time: float, passed: int, work: Work, count: int, noted: int) -> Any:
    """Move the prices. Returns what is to become marginal, and the number of buses that wait."""
    offers, trades, places, stops = work.offers, work.trades, work.grid.places, work.stops
    sold, margins, slopes, pulls, _ = trades
    entering, sloped = np.int64(stops.names[stop]), 0
    for own in stops.passed[:passed]:
        flat = stops.names[own]
        if slopes[flat] == 0.0:
            quantity = offers.highs[flat] if pulls[flat] > 0.0 else offers.lows[flat]
            noted = _sell(flat, quantity, sold, places, work.flows, noted)
    for row in range(count):
        work.basis.duals[row] += time * work.basis.turns[row]
    for lot in range(work.size):
        margins[lot] += time * pulls[lot]
        sloped += slopes[lot] > 0.0
    steepest = SMALLEST_PIVOT if time < stops.times[stop] else np.inf  # it stopped on a slope
    for lot in range(work.size if sloped else 0):
        if slopes[lot] > 0.0 and abs(pulls[lot]) > SMALLEST_PIVOT:
            noted = _sell(lot, _allowed(lot, offers, trades), sold, places, work.flows, noted)
            if abs(pulls[lot]) > steepest and _is_on_its_slope(lot, offers, trades):
                entering, steepest = np.int64(lot), abs(pulls[lot])
    return entering, noted


@inner_kernel
def _meet_the_rows(work: Work, count: int, noted: int) -> None:
    """The marginal lots sell what the binding rows need, which leaves each with its gap."""
    binding, _, sides, lacking, marginal, moves, gaps, _, inverse, _, _ = work.basis
    flows, grid, offers, trades = work.flows, work.grid, work.offers, work.trades
    sold, places = trades.sold, grid.places
    for row in range(count):
        lacking[row] = sides[row] * grid.limits[binding[row]] - flows.by_row[binding[row]]
    for bus in flows.waiting[:noted]:
        for row in range(count):
            lacking[row] -= flows.moved[bus] * grid.shares[bus, binding[row]]
    for one, lot in enumerate(marginal[:count]):
        more = 0.0
        for row in range(count):
            more += inverse[one, row] * lacking[row]
        noted = _sell(lot, sold[lot] + more, sold, places, work.flows, noted)
        gaps[one], moves[one] = sold[lot] - _allowed(lot, offers, trades), 0.0
    _flush(work.grid.shares, work.flows, noted)


@inner_kernel
def _solve(work: Work, usual_lows: Floats, unit: float, rounding: float) -> tuple[int, int]:
    """From the flows at the usual lows. Returns the state, and the number of rows that bind."""
    basis, flows, lowest = work.basis, work.flows.by_row, _start(work, usual_lows, unit)
    offers, trades = work.offers, work.trades
    if flows[0] > rounding:
        return INFEASIBLE, 0
    _bind(np.int64(0), -1.0, work.grid, basis, np.int64(0), work.size)
    count, need, basis.duals[0], basis.sides[0] = 1, -flows[0], lowest, 0.0
    for turn in range(50 + 4 * (work.size + len(flows))):
        noted = _aim(work, count)
        found = _list_stops(work, count)
        stop, time, passed = _first_stop(work.stops, found, need - 0.1 * rounding)
        if stop < 0:
            _flush(work.grid.shares, work.flows, noted)
            is_idle = (
                turn == 0 and found == 0 and _most_broken(flows, work.grid.limits, rounding)[0] < 0
            )
            return (SOLVED if is_idle and need <= rounding else INFEASIBLE), 0
        entering, noted = _go_to(stop, time, passed, work, count, noted)
        count = _exchange(entering, basis, trades.is_marginal, count, work.size)
        _meet_the_rows(work, count, noted)

        leaving, need, unsettled = -1, rounding, 0
        for one, gap in enumerate(basis.gaps[:count]):
            if _is_on_its_slope(basis.marginal[one], offers, trades):
                unsettled += abs(gap) > rounding
            elif abs(gap) > need:
                leaving, need = one, abs(gap)
        if unsettled:
            need = _newton(work, count)
            continue
        row, need = _most_broken(flows, work.grid.limits, need)
        if row >= 0 and count < len(basis.marginal):
            _bind(row, np.sign(flows[row]), work.grid, basis, count, work.size)
            count += 1
        elif row >= 0:
            break
        elif leaving >= 0:
            basis.moves[leaving] = np.sign(basis.gaps[leaving])
        else:
            return SOLVED, count
    return FAILED, 0


@inner_kernel
def _price(work: Work, count: int, unit: float, prices: Floats) -> int:
    """From the true offers of the marginal lots. Returns how many lines bind, or −1 if one has a
    multiplier of the wrong sign.
    """
    basis, trades = work.basis, work.trades
    prices[:], strained = 0.0 if count else np.nan, 0
    for row, place in enumerate(basis.binding[:count]):
        dual = 0.0
        for one, lot in enumerate(basis.marginal[:count]):
            rise = trades.margins[lot] if trades.slopes[lot] else 0.0
            dual += basis.inverse[one, row] * (work.offers.prices[lot] + rise)
        if not basis.sides[row] * dual <= OF_THE_CHECK * unit:
            return -1
        if row == 0 or abs(dual) > 1e-3 * PARTING * unit:
            strained += row > 0
            for bus in range(len(prices)):
                prices[bus] += dual * work.grid.shares[bus, place]
    return strained


@inner_kernel
def _is_optimal(work: Work, sold: Floats, prices: Floats, unit: float, leeway: float) -> bool:
    """No lot would gain at its bus's price by selling otherwise."""
    (asks, slopes, lows, highs, _), wrong = work.offers, 0
    for lot in range(len(sold)):
        margin = prices[work.grid.places[lot]] - asks[lot] - slopes[lot] * sold[lot]
        slack = OF_THE_CHECK * (unit + abs(asks[lot])) + leeway * slopes[lot]
        wrong += (margin > slack) & (sold[lot] < highs[lot] - leeway)
        wrong += (margin < -slack) & (sold[lot] > lows[lot] + leeway)
        wrong += sold[lot] != sold[lot]
    return wrong == 0


@inner_kernel
def _has_a_range(work: Work, count: int, leeway: float) -> bool:
    """Whether a load ends exactly on a step or a line's limit, so that other prices would do."""
    sold, flows, full = work.trades.sold, work.flows.by_row, 0
    for lot in work.basis.marginal[:count]:
        if min(sold[lot] - work.offers.lows[lot], work.offers.highs[lot] - sold[lot]) <= leeway:
            return True
    for row in range(len(flows)):
        full += abs(flows[row]) >= work.grid.limits[row] - leeway
    return full > count > 0


@step
def find_base(grid: Any, offsets: Floats, lows: Floats, reserve: float, base: Any) -> None:
    """The flows when all lots are at their usual lows, and the scale of the quantities."""
    (shares, places, _), (flows, by_bus, scale) = grid, base
    by_bus[:], scale[0] = 0.0, reserve
    for lot, bus in enumerate(places):
        by_bus[bus] += lows[lot]
        scale[0] += abs(lows[lot])
    for row, offset in enumerate(offsets):
        flows[row] = offset
    for bus, quantity in enumerate(by_bus):
        own = shares[bus]
        for row in range(len(flows) if quantity else 0):
            flows[row] += quantity * own[row]


@step
def dispatch(
    offered: Any, island: Any, grid: Any, base: Any, rules: Any, room: Any, found: Any
) -> None:
    """For each run, fill in an island's part of what is sold, the prices and the flows.

    Where a range of prices would do, they are k of the way from those at a slightly lower load to
    those at a slightly higher. Buyers are at first taken to be served, if `firm` is before `end`.
    """
    (first, firm, end, buses, first_row, evenly), (k, unit) = island, rules
    (usual_lows, usual_flows, scale), (sold, prices, flows, strain, states, failures) = base, found
    trades, flowing, basis = Trades(*room[0]), Flows(*room[1]), Basis(*room[2])
    rounding, own_flows, by_load = ROUNDING * scale[0], flowing.by_row, room[4]
    failures[0] = 0
    for run in range(len(sold)):
        offers = Offers(
            offered[0][run, first:end],
            offered[1][run, first:end],
            offered[2][run, first:end],
            offered[3][run, first:end],
            offered[4][run, first:end],
        )
        own, full_flows, size = sold[run, first:end], flows[run, first_row:], firm - first
        load, has_prices, strained = 0, 0, 0  # as it is, and then lower and higher
        while load < 3:
            nudge = NUDGE * scale[0] * (0.0, 1.0, -1.0)[load]
            for row in range(len(own_flows)):
                own_flows[row] = usual_flows[row] + nudge * evenly[row]
            work = Work(offers, Grid(*grid), trades, flowing, basis, Stops(*room[3]), size)
            state, count = _solve(work, usual_lows, unit, rounding)
            if state == SOLVED:
                binding = _price(work, count, unit, by_load[load])
                for lot in range(0 if load else len(own)):
                    quantity = trades.sold[lot] if lot < size else usual_lows[lot]
                    low, high = offers.lows[lot], offers.highs[lot]
                    quantity = low if quantity < low + rounding else quantity
                    own[lot] = high if quantity > high - rounding else quantity
                leeway = 10 * rounding + 100 * abs(nudge)
                is_sound = binding >= 0 and _is_optimal(work, own, by_load[load], unit, leeway)
                state = SOLVED if is_sound and (count or size == len(own)) else FAILED
            if state != SOLVED and size < len(own):
                size = len(own)
                continue
            if state == SOLVED:
                has_prices, strained = has_prices | 1 << load, strained | binding
            if load == 0:
                states[run], failures[0] = state, failures[0] + (state != SOLVED)
                for row in range(len(own_flows)):
                    full_flows[row] = own_flows[row]
                if state != SOLVED or not _has_a_range(work, count, 10 * rounding):
                    break
            load += 1 + (load == 1 and k == 0.0 and state == SOLVED)
        low = 1 if has_prices & 2 else (2 if has_prices & 4 else 0)
        high = 2 if has_prices & 4 else low
        for place, bus in enumerate(buses):
            lower = by_load[low, place]
            prices[run, bus] = lower + k * (by_load[high, place] - lower)
        strain[run, 1] = (strain[run, 1] > 0.0 and first > 0) or strained > 0
