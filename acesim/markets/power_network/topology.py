"""The buses and lines of a network, its islands, and how power flows in each."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from acesim.base import limits
from acesim.base.arrays import Floats, Integers
from acesim.base.errors import FAULTS_SHOWN, Fault, InputError, suggestion
from acesim.base.sides import section_of
from acesim.core.market import Unit
from acesim.markets.power_network.parameters import NetworkParameters

BASE_POWER = 100.0
ONLY_BUS = "all"
NEGLIGIBLE_SHARE = 1e-13


class Flows(NamedTuple):
    """Of one island, as in `Island`. `lines` are those in service, by their places in the whole."""

    buses: Integers
    lines: Integers
    shares: Floats
    offsets: Floats


class Topology:
    """Buses are numbered as lines first name them, so an outage changes no number.

    Attributes:
        buses, lines: their names.
        ends: [from or to, lines].
        limits: by line; infinite for none.
        bus_of: for each unit.
    """

    def __init__(self, parameters: NetworkParameters, units: Sequence[Unit]) -> None:
        self._lines = lines = parameters.lines
        named = [
            *(own.name for own in parameters.buses),
            *(e for n in lines for e in (n.start, n.to)),
        ]
        named = named or [unit.keys.bus for unit in units if unit.keys.bus] or [ONLY_BUS]
        spelled: dict[str, str] = {}
        for name in named:
            spelled.setdefault(name.casefold(), name)
        if len(spelled) > limits.BUSES:
            problem = f"join {len(spelled):,} buses; the limit is {limits.BUSES:,}"
            raise InputError([Fault("market.lines", problem)])
        self.buses = list(spelled.values())
        self.number_of = dict(zip(spelled, range(len(spelled)), strict=True))
        ends = [[self.number_of[end.casefold()] for end in (own.start, own.to)] for own in lines]
        self.ends = np.array(ends, np.int64).reshape(-1, 2).T
        self.limits = np.array([own.limit or np.inf for own in lines])
        self.in_service = np.array([own.in_service for own in lines], bool)
        self.bus_of = self._buses_of(units)

    def _buses_of(self, units: Sequence[Unit]) -> Integers:
        numbers = self.number_of | ({"": 0} if len(self.buses) == 1 else {})
        found = np.array([numbers.get((own.keys.bus or "").casefold(), -1) for own in units])
        faults = []
        for unit in (units[place] for place in np.flatnonzero(found < 0)[:FAULTS_SHOWN]):
            problem = (
                f'is "{unit.keys.bus}", which no line reaches' if unit.keys.bus else "is required"
            )
            hint = suggestion(unit.keys.bus or "", self.buses)
            faults.append(Fault(f"{section_of(unit.side)}.{unit.name}.bus", f"{problem}; {hint}"))
        if faults:
            raise InputError(faults)
        return found

    @cached_property
    def lines(self) -> list[str]:
        seen, names = Counter[str](), []
        for line in self._lines:
            seen[name := line.name or f"{line.start}-{line.to}"] += 1
            names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
        return names

    @cached_property
    def islands(self) -> tuple[Flows, ...]:
        used = np.flatnonzero(self.in_service)
        lines = [self._lines[place] for place in used]
        numbers = [(own.reactance * (own.tap or 1.0), np.radians(own.shift)) for own in lines]
        table = np.column_stack([used, *self.ends[:, used], np.reshape(numbers, (-1, 2))])
        return _islands(len(self.buses), table.tobytes())

    @cached_property
    def limits_that_count(self) -> Floats:
        """Of lines side by side, only the one that is full first needs a limit."""
        limits, tightest = self.limits.copy(), dict[Any, tuple[float, int]]()
        for place, line in enumerate(self._lines):
            if line.in_service and line.limit and not line.shift:
                own = abs(line.limit * line.reactance * (line.tap or 1.0)), place
                other = tightest.setdefault(ends := frozenset(self.ends[:, place].tolist()), own)
                if other is not own:
                    tightest[ends], limits[max(own, other)[1]] = min(own, other), np.inf
        return limits

    @cached_property
    def island_of(self) -> Integers:
        """By bus."""
        found = np.empty(len(self.buses), np.int64)
        for number, island in enumerate(self.islands):
            found[island.buses] = number
        return found


def _solver(susceptances: Any) -> Any:
    from scipy.sparse.linalg import splu

    try:
        return splu(susceptances.tocsc()).solve
    except RuntimeError:
        problem = "have reactances that cancel each other, which leaves the flows undecided"
        raise InputError([Fault("market.lines", problem)]) from None


@lru_cache(2)  # a job sets a case up several times, and an outage comes and goes
def _islands(buses: int, lines: bytes) -> tuple[Flows, ...]:
    """A line carries (the difference of its ends' angles − its shift) / its reactance."""
    from scipy import sparse  # slow to import

    table = np.frombuffer(lines).reshape(-1, 5).T
    (places, starts, ends), (reactances, shifts) = table[:3].astype(np.int64), table[3:]
    rows, signs = np.tile(np.arange(len(places)), 2), np.repeat([1.0, -1.0], len(places))
    incidence = sparse.csr_array((signs, (rows, np.append(starts, ends))), (len(places), buses))
    count, labels = sparse.csgraph.connected_components(abs(incidence).T @ abs(incidence))
    found = []
    for island in range(count):
        own, joining = np.flatnonzero(labels == island), np.flatnonzero(labels[starts] == island)
        shares = np.zeros((len(own), 1 + len(joining)))
        shares[:, 0], ends_of = 1.0, incidence[joining][:, own]
        by_angle = sparse.diags_array(1 / reactances[joining]) @ ends_of[:, 1:]
        if len(joining):
            solve = _solver(ends_of[:, 1:].T @ by_angle)
            for first in range(0, len(joining), 500):  # in parts, to save memory
                part = solve(by_angle[first : first + 500].T.toarray())
                shares[1:, 1 + first : 501 + first] = part * (abs(part) > NEGLIGIBLE_SHARE)
        forced = -BASE_POWER * shifts[joining] / reactances[joining]
        offsets = np.append(0.0, forced - (ends_of.T @ forced) @ shares[:, 1:])
        found.append(Flows(own, places[joining], shares, offsets))
    return tuple(found)
