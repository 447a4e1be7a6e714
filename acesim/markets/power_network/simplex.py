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

from typing import Any

import numpy as np

from acesim.base.arrays import Floats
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


def room_for(lots: int, buses: int, rows: int) -> tuple[Any, ...]:
    most = min(rows, lots + 1, MOST_BINDING) + 1
    stops = 2 * lots + most
    return (
        (*np.zeros((5, lots)), np.zeros(lots, bool)),
        (np.zeros(rows), np.zeros(buses), np.zeros(buses + 1, at), np.zeros(buses, bool)),
        (*np.zeros((2, most), at), *np.zeros((6, most)), *np.zeros((2, most, most))),
        np.zeros((most, lots)),
        (*np.zeros((3, stops)), *np.zeros((4, stops), at)),
        np.zeros((3, buses)),
    )


@inner_kernel
def _sell(lot: Any, quantity: float, sold: Floats, places: Any, flowing: Any, noted: int) -> int:
    """The flows follow only at `_flush`. Returns the number of buses that wait for it."""
    (_, moved, waiting, waits), bus = flowing, places[lot]
    moved[bus] += quantity - sold[lot]
    waiting[at(noted)], noted = bus, noted + (quantity != sold[lot] and not waits[bus])
    waits[bus] |= quantity != sold[lot]
    sold[lot] = quantity
    return noted


@inner_kernel
def _flush(shares: Floats, flowing: Any, noted: int) -> None:
    flows, moved, waiting, waits = flowing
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
def _first_stop(stops: Any, count: int, need: float) -> tuple[Any, float, int]:
    """By selection, the first stop by which `need` is met, how far the prices go, and how many
    they pass. At a stop the quantity jumps, or the rate at which it grows changes.
    """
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
def _list_stops(offers: Any, lots: Any, basis: Any, count: int, size: int, stops: Any) -> int:
    """How far the prices go until each lot changes what it sells, or a line ceases to bind.

    `pulls` are the rates at which the lots' prices move. A row's stop is named by `size` and more.
    """
    (_, _, lows, highs, _), (sold, margins, slopes, pulls, _, is_marginal) = offers, lots
    (_, _, duals, sides, turns, _, _, _, _, _), (times, jumps, rates, names) = basis, stops[:4]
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
def _is_on_its_slope(lot: Any, offers: Any, lots: Any) -> bool:
    slope, margin = lots[2][lot], lots[1][lot]
    return slope > 0.0 and slope * offers[2][lot] <= margin <= slope * offers[3][lot]


@inner_kernel
def _newton(offers: Any, lots: Any, basis: Any, columns: Floats, count: int, size: int) -> None:
    """Turn the gaps of the marginal lots on their slopes into the moves that would close them."""
    marginal, _, _, _, _, moves, gaps, column, inverse, hessian = basis
    for one in range(count):
        moves[one] = gaps[one] if _is_on_its_slope(marginal[one], offers, lots) else 0.0
        hessian[one, :count] = 0.0
    for lot in range(size):
        if _is_on_its_slope(lot, offers, lots):
            for one in range(count):
                total = 0.0
                for row in range(count if _is_on_its_slope(marginal[one], offers, lots) else 0):
                    total += inverse[one, row] * columns[row, lot]
                column[one], weight = total, total / lots[2][lot]
                for other in range(one + 1 if total else 0):
                    hessian[other, one] += weight * column[other]
    for one in range(count):  # Gauss's elimination, on the upper half
        for other in range(one + 1, count if hessian[one, one] > 0.0 else 0):
            factor = hessian[one, other] / hessian[one, one]
            moves[other] -= factor * moves[one]
            for place in range(other, count):
                hessian[other, place] -= factor * hessian[one, place]
    largest = 0.0
    for one in range(count - 1, -1, -1):
        for other in range(one + 1, count):
            moves[one] -= hessian[one, other] * moves[other]
        moves[one] = moves[one] / hessian[one, one] if hessian[one, one] > 0.0 else 0.0
        largest = max(largest, abs(moves[one]))
    for one in range(count):
        moves[one] /= largest


@inner_kernel
def _bind(
    row: int, side: float, grid: Any, basis: Any, columns: Floats, count: int, size: int
) -> None:
    """Add a row, whose own slack is marginal for the moment."""
    (shares, places, _), (marginal, binding, duals, sides, _, moves, _, _, inverse, _) = grid, basis
    for lot in range(size):
        columns[at(count), lot] = shares[places[lot], at(row)]
    for other in range(count):
        inverse[at(count), other] = 0.0
    for one in range(count):
        share, inverse[one, count], moves[one] = columns[count, marginal[one]], 0.0, 0.0
        for other in range(count):
            inverse[at(count), other] -= share * inverse[one, other]
    inverse[count, count], marginal[count], moves[count] = 1.0, size, -side
    binding[count], duals[count], sides[count] = row, 0.0, side


@inner_kernel
def _exchange(entering: Any, lots: Any, basis: Any, columns: Floats, count: int, size: int) -> int:
    """Make a lot marginal, or free a row. Returns the number of rows that bind."""
    marginal, binding, duals, sides, _, moves, _, column, inverse, _ = basis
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
        marginal[leaving], lots[5][entering] = entering, True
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
def _start(offers: Any, usual_lows: Floats, size: int, unit: float, lots: Any) -> float:
    """All lots are at their lows. Returns a price below all offers."""
    (prices, given, lows, highs, priorities), (sold, margins, slopes, _, _, is_marginal) = (
        offers,
        lots,
    )
    lowest = np.inf
    for lot in range(size):
        width = PARTING * (abs(prices[lot]) + unit)
        is_a_step = given[lot] * (highs[lot] - lows[lot]) <= width
        slopes[lot], sold[lot], is_marginal[lot] = (
            0.0 if is_a_step else given[lot],
            usual_lows[lot],
            False,
        )
        margins[lot] = prices[lot] + (width * priorities[lot] if is_a_step else 0.0)
    for lot in range(size):
        lowest = min(lowest, margins[lot] + slopes[lot] * lows[lot])
    for lot in range(size):
        margins[lot] = lowest - margins[lot]
    return lowest


@inner_kernel
def _solve(offers: Any, grid: Any, usual_lows: Floats, size: int, scales: Any, room: Any) -> Any:
    """With the first `size` lots, from the flows at the usual lows. Returns the state, and the
    number of rows that bind.
    """
    (shares, places, limits), (lots, flowing, basis, columns, stops, _) = grid, room
    (_, _, lows, highs, _), (sold, margins, slopes, pulls, _, is_marginal) = offers, lots
    marginal, binding, duals, sides, turns, moves, gaps, _, inverse, _ = basis
    (unit, rounding), flows, noted = scales, flowing[0], 0
    lowest = _start(offers, usual_lows, size, unit, lots)
    for lot in range(size):
        if lows[lot] != usual_lows[lot]:
            noted = _sell(lot, lows[lot], sold, places, flowing, noted)
    _flush(shares, flowing, noted)
    if flows[0] > rounding:
        return INFEASIBLE, 0
    _bind(0, -1.0, grid, basis, columns, 0, size)
    count, need, duals[0], sides[0] = 1, -flows[0], lowest, 0.0

    for turn in range(50 + 4 * (size + len(flows))):
        # The marginal lots whose prices move leave it to their offers, as all others do.
        noted = 0
        for row in range(count):
            turns[row] = 0.0
        for one in range(count):
            if moves[one] != 0.0:
                for row in range(count):
                    turns[row] += moves[one] * inverse[one, row]
                if marginal[one] < size:
                    is_marginal[marginal[one]] = False
        for lot in range(size):
            pulls[lot] = turns[0]
        for row in range(1, count):
            own, rate = columns[at(row)], turns[at(row)]
            for lot in range(size):
                pulls[lot] += rate * own[lot]
        for one in range(count):
            if marginal[one] < size and (moves[one] != 0.0 or slopes[marginal[one]] > 0.0):
                lot = marginal[one]
                pulls[lot], quantity = moves[one], min(max(sold[lot], lows[lot]), highs[lot])
                if slopes[lot] > 0.0:
                    quantity = min(max(margins[lot] / slopes[lot], lows[lot]), highs[lot])
                noted = _sell(lot, quantity, sold, places, flowing, noted)

        found = _list_stops(offers, lots, basis, count, size, stops)
        stop, time, passed = _first_stop(stops, found, need - 0.1 * rounding)
        if stop < 0:
            _flush(shares, flowing, noted)
            is_idle = turn == 0 and found == 0 and _most_broken(flows, limits, rounding)[0] < 0
            return (SOLVED if is_idle and need <= rounding else INFEASIBLE), 0
        entering, sloped = np.int64(stops[3][stop]), 0
        for own in stops[6][:passed]:
            lot = stops[3][own]
            if slopes[lot] == 0.0:
                quantity = highs[lot] if pulls[lot] > 0.0 else lows[lot]
                noted = _sell(lot, quantity, sold, places, flowing, noted)
        for row in range(count):
            duals[row] += time * turns[row]
        for lot in range(size):
            margins[lot] += time * pulls[lot]
            sloped += slopes[lot] > 0.0
        steepest = SMALLEST_PIVOT if time < stops[0][stop] else np.inf  # it stopped on a slope
        for lot in range(size if sloped else 0):
            if slopes[lot] > 0.0 and abs(pulls[lot]) > SMALLEST_PIVOT:
                quantity = min(max(margins[lot] / slopes[lot], lows[lot]), highs[lot])
                noted = _sell(lot, quantity, sold, places, flowing, noted)
                if abs(pulls[lot]) > steepest and _is_on_its_slope(lot, offers, lots):
                    entering, steepest = np.int64(lot), abs(pulls[lot])
        count = _exchange(entering, lots, basis, columns, count, size)

        for row in range(count):
            turns[row] = sides[row] * limits[binding[row]] - flows[binding[row]]
        for bus in flowing[2][:noted]:
            for row in range(count):
                turns[row] -= flowing[1][bus] * shares[bus, binding[row]]
        leaving, need, unsettled = -1, rounding, 0
        for one in range(count):
            lot, more = marginal[one], 0.0
            for row in range(count):
                more += inverse[one, row] * turns[row]
            noted = _sell(lot, sold[lot] + more, sold, places, flowing, noted)
            wanted = margins[lot] / slopes[lot] if slopes[lot] > 0.0 else sold[lot]
            gaps[one], moves[one] = sold[lot] - min(max(wanted, lows[lot]), highs[lot]), 0.0
            if _is_on_its_slope(lot, offers, lots):
                unsettled += abs(gaps[one]) > rounding
            elif abs(gaps[one]) > need:
                leaving, need = one, abs(gaps[one])
        _flush(shares, flowing, noted)

        if unsettled:
            _newton(offers, lots, basis, columns, count, size)
            need = 0.0
            for one in range(count):
                need += moves[one] * gaps[one]
            continue
        row, need = _most_broken(flows, limits, need)
        if row >= 0 and count < len(marginal):
            _bind(row, np.sign(flows[row]), grid, basis, columns, count, size)
            count += 1
        elif row >= 0:
            break
        elif leaving >= 0:
            moves[leaving] = np.sign(gaps[leaving])
        else:
            return SOLVED, count
    return FAILED, 0


@inner_kernel
def _price(offers: Any, grid: Any, count: int, unit: float, room: Any, prices: Floats) -> int:
    """From the true offers of the marginal lots. Returns how many lines bind, or −1 if one has a
    multiplier of the wrong sign.
    """
    (_, margins, slopes, _, _, _), (marginal, binding, _, sides, _, _, _, _, inverse, _) = (
        room[0],
        room[2],
    )
    prices[:], strained = 0.0 if count else np.nan, 0
    for row in range(count):
        dual, place = 0.0, binding[row]
        for one in range(count):
            lot = marginal[one]
            dual += inverse[one, row] * (offers[0][lot] + (margins[lot] if slopes[lot] else 0.0))
        if not sides[row] * dual <= OF_THE_CHECK * unit:
            return -1
        if row == 0 or abs(dual) > 1e-3 * PARTING * unit:
            strained += row > 0
            for bus in range(len(prices)):
                prices[bus] += dual * grid[0][bus, place]
    return strained


@inner_kernel
def _is_optimal(offers: Any, places: Any, sold: Floats, prices: Floats, scales: Any) -> bool:
    """No lot would gain at its bus's price by selling otherwise."""
    (asks, slopes, lows, highs, _), (unit, rounding), wrong = offers, scales, 0
    for lot in range(len(sold)):
        margin = prices[places[lot]] - asks[lot] - slopes[lot] * sold[lot]
        slack = OF_THE_CHECK * (unit + abs(asks[lot])) + 10 * rounding * slopes[lot]
        wrong += (margin > slack) & (sold[lot] < highs[lot] - 10 * rounding)
        wrong += (margin < -slack) & (sold[lot] > lows[lot] + 10 * rounding)
        wrong += sold[lot] != sold[lot]
    return wrong == 0


@inner_kernel
def _has_a_range(offers: Any, limits: Floats, count: int, rounding: float, room: Any) -> bool:
    """Whether a load ends exactly on a step or a line's limit, so that other prices would do."""
    sold, flows, full = room[0][0], room[1][0], 0
    for lot in room[2][0][:count]:
        if min(sold[lot] - offers[2][lot], offers[3][lot] - sold[lot]) <= 10 * rounding:
            return True
    for row in range(len(flows)):
        full += abs(flows[row]) >= limits[row] - 10 * rounding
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
    scales, own_flows, by_load = (unit, ROUNDING * scale[0]), room[1][0], room[5]
    failures[0] = 0
    for run in range(len(sold)):
        offers = (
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
            state, count = _solve(offers, grid, usual_lows, size, scales, room)
            if state == SOLVED:
                binding = _price(offers, grid, count, unit, room, by_load[load])
                for lot in range(0 if load else len(own)):
                    quantity = room[0][0][lot] if lot < size else usual_lows[lot]
                    low, high = offers[2][lot], offers[3][lot]
                    quantity = low if quantity < low + scales[1] else quantity
                    own[lot] = high if quantity > high - scales[1] else quantity
                slack = unit, scales[1] + 10 * abs(nudge)
                is_sound = binding >= 0 and _is_optimal(offers, grid[1], own, by_load[load], slack)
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
                if state != SOLVED or not _has_a_range(offers, grid[2], count, scales[1], room):
                    break
            load += 1 + (load == 1 and k == 0.0 and state == SOLVED)
        low = 1 if has_prices & 2 else (2 if has_prices & 4 else 0)
        high = 2 if has_prices & 4 else low
        for place, bus in enumerate(buses):
            lower = by_load[low, place]
            prices[run, bus] = lower + k * (by_load[high, place] - lower)
        strain[run, 1] = (strain[run, 1] > 0.0 and first > 0) or strained > 0
