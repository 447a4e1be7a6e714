"""The least and the most that a round of an exchange can pay."""

from typing import Any

import numpy as np

from acesim.base.arrays import Floats
from acesim.markets.exchange.clearings.lots import OF_ITS_COST
from acesim.markets.exchange.clearings.storage import Stores
from acesim.markets.exchange.terms import Terms


def bounds_of(terms: Terms, stores: Stores) -> tuple[Floats, Floats]:
    """By trader, where every price lies between the lowest ask and the highest bid."""
    keenest, buyers, owners = terms.keenest_prices, terms.buyers, terms.owners
    buying = np.arange(len(terms.units)) < buyers
    offers = terms.offers.prices(keenest)
    sizes = terms.supplies.highest.clip(0) * terms.offers.admitted(keenest)
    other_side = np.where(buying, sizes[buyers:].sum(), sizes[:buyers].sum()) + stores.powers.sum()
    most = np.minimum(sizes, other_side)
    lowest, highest = offers[buyers:].min(), offers[:buyers].max()
    if stores.actions:
        lowest, highest = stores.extremes[0], max(highest, stores.thresholds.max())
    worst = np.where(buying, keenest - offers.max(axis=1), offers.min(axis=1) - keenest)
    best = np.where(buying, keenest - lowest, highest - keenest)
    bounds = np.array([most * np.minimum(worst, 0.0), most * np.maximum(best, 0.0)])
    bounds += _beyond_its_offer(terms, offers, (lowest, highest))
    # Where there is no one price, buyers make up what a store gets for its last sales.
    if stores.actions and terms.parameters.pricing in ("pay-as-bid", "discriminatory"):
        bounds[0, :buyers] -= stores.powers.sum() * (highest - lowest)
    found: list[Any] = [np.bincount(owners, own) for own in bounds]
    if stores.actions:
        found = [np.append(*own) for own in zip(found, stores.payoff_bounds(highest), strict=True)]
    return terms.rounds_length * found[0], terms.rounds_length * found[1]


def _beyond_its_offer(terms: Terms, offers: Floats, prices: tuple[float, float]) -> Floats:
    """[least or most, units]: what comes of contracts, of costs that no offer covers, and of output
    that cannot be turned down.
    """
    (lowest, highest), found, buyers = prices, np.zeros((2, len(terms.units))), terms.buyers
    keyed = ((place, vars(terms.units[place].keys)) for place in range(buyers, len(terms.units)))
    sellers = [own for own in keyed if any(map(own[1].get, ("contract", *OF_ITS_COST)))]
    supplies = terms.supplies
    dearest = max(offers[buyers:].max(), terms.prices.highest[buyers:].max())
    found[0, :buyers] = supplies.lowest[:buyers].clip(max=0) * (
        terms.prices.highest[:buyers] - lowest
    )
    for place, keys in sellers:
        size, least = supplies.highest[place], keys.get("min_output", 0.0)
        top = terms.prices.highest[place] + keys.get("cost_slope", 0.0) * size
        if least or top > terms.offers.cap:
            found[0, place] -= abs(least) * (top - lowest if least > 0 else 0.0)
            found[0, place] -= (
                size * max(top - terms.offers.cap, 0.0) * bool(keys.get("cost_slope"))
            )
            found[1, place] -= min(least, 0.0) * max(top - lowest, 0.0)
        found[:, place] -= max(fixed := keys.get("fixed_cost", 0.0), 0.0), min(fixed, 0.0)
        if contract := keys["contract"]:
            sold = contract.quantity + contract.share * size
            kept = supplies.lowest[place] * (1 - terms.offers.withheld[terms.owners[place]].max())
            # Above the dearest ask it sells all that it offers, which covers that much.
            ceiling = min(max(dearest, top), highest)
            loss = sold * (ceiling - contract.price) + max(sold - kept, 0.0) * (highest - ceiling)
            gain = sold * max(contract.price - lowest, 0.0)
            found[:, place] += -max(loss, 0.0), gain
            found[:, :buyers] += [[-gain], [sold * max(highest - contract.price, 0.0)]]
    return found
