"""Random draws, each a pure function of (seed, run, trader, purpose, round, index).

The generator is Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011). Its key is a hash of the
seed and the purpose; its counter is (run, trader, round // 4, index); and its four output words
serve four successive rounds. Nothing depends on what was drawn before, so a run makes the same
choices alone, in any batch and on any worker.
"""

import hashlib
import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from acesim.base.arrays import Array, Floats, Integers
from acesim.kernels.kernel import inner_kernel
from acesim.kernels.steps import Program, cell, in_python, is_tracing, step, tracing

WORDS = 4
NO_TRADER = 2**32 - 1
# A narrow batch draws some rounds ahead, so that this many counters share the vector registers.
COUNTERS_AT_ONCE = 128


@step
def _add_one(now: Integers) -> None:
    now[0] += 1


class Clock:
    """Where a batch is: its live runs, and in the cell `now` the round, which is 0 at set-up."""

    def __init__(self, runs: Integers, round: int = 0) -> None:
        self.runs, self.now = runs, cell(round)

    @property
    def round(self) -> int:
        return self.now.item()

    @round.setter
    def round(self, round: int) -> None:
        self.now[0] = round

    def advance(self) -> None:
        """A step to the next round."""
        _add_one(self.now)


@inner_kernel
def philox(counters: Array, steps_on: int, key_low: int, key_high: int, words: Array) -> None:
    low_half, half = np.uint64(0xFFFFFFFF), np.uint64(32)
    for lane in range(words.shape[1]):
        a, b = np.uint64(counters[0, lane]), np.uint64(counters[1, lane])
        c = (np.uint64(counters[2, lane]) + np.uint64(steps_on)) & low_half
        d = np.uint64(counters[3, lane])
        left_key, right_key = np.uint64(key_low), np.uint64(key_high)
        for _ in range(10):
            first = a * np.uint64(0xD2511F53)
            second = c * np.uint64(0xCD9E8D57)
            a = ((second >> half) ^ b ^ left_key) & low_half
            c = ((first >> half) ^ d ^ right_key) & low_half
            b = second & low_half
            d = first & low_half
            left_key += np.uint64(0x9E3779B9)
            right_key += np.uint64(0xBB67AE85)
        words[0, lane], words[1, lane], words[2, lane], words[3, lane] = a, b, c, d


@inner_kernel
def _as_uniform(word: int) -> float:
    """(word + ½) / 2³². Only signed words become floats in vector registers, so it is centred."""
    return np.int32(word ^ np.uint32(2**31)) * 2.0**-32 + (0.5 + 2.0**-33)


@step
def _draw(round: int, counters: Array, key: Any, words: Array, held: Integers, out: Floats) -> None:
    """`words` are those of several steps, from the step in the cell `held` on."""
    first = (round // WORDS - held[0]) * len(out)
    if first < 0 or first >= words.shape[1]:
        held[0], first = round // WORDS, 0
        philox(counters, held[0], key[0], key[1], words)
    for lane in range(len(out)):
        out[lane] = _as_uniform(words[np.uint64(round % WORDS), np.uint64(first + lane)])


@step
def _draw_at(round: int, who: Any, numbers: Any, key: Any, room: Array, out: Floats) -> None:
    """A row of `out` for each of the first `count` who are `chosen`, some counters at a time."""
    (traders, runs, items, chosen, count), counters, words = who, room[0], room[1]
    size, blocks, row, block = out.shape[1], -(-out.shape[1] // WORDS), 0, 0
    for first in range(0, count * blocks, counters.shape[1]):
        lanes, filled, column = min(counters.shape[1], count * blocks - first), row, block * WORDS
        for lane in range(lanes):
            own = np.uint64(chosen[np.uint64(row)])
            counters[0, lane] = numbers[1][np.uint64(runs[own])]
            counters[1, lane] = numbers[0][np.uint64(traders[own])]
            counters[3, lane] = items[own] * blocks + block
            row, block = (row, block + 1) if block + 1 < blocks else (row + 1, 0)
        philox(counters, round, key[0], key[1], words)
        for lane in range(lanes):
            for word in range(WORDS):
                if column + word < size:
                    out[np.uint64(filled), np.uint64(column + word)] = _as_uniform(
                        words[word, lane]
                    )
            filled, column = (filled, column + WORDS) if column + WORDS < size else (filled + 1, 0)


@step
def _below(draws: Floats, bounds: Floats, out: Integers) -> None:
    for trader in range(len(out)):
        for lane in range(out.shape[1]):
            out[trader, lane] = draws[trader, lane] * bounds[trader]


class Draws:
    """The draws of one rule or market, shaped [traders, runs] or [traders, count, runs].

    `purpose` names what a draw is for. Asking for one purpose twice in a round gives the same
    numbers, so give each use its own name. In a `compiled` method, the arrays are filled afresh in
    every round.
    """

    def __init__(self, seed: int, owner: str, traders: Integers, clock: Clock) -> None:
        self._seed = seed
        self._owner = owner
        self._traders = traders
        self._clock = clock
        self._streams: dict[tuple[str, int | None], tuple[Integers, Program, Floats]] = {}

    def on(self, clock: Clock) -> "Draws":
        """The same draws, for another batch."""
        return Draws(self._seed, self._owner, self._traders, clock)

    @cached_property
    def common(self) -> "Draws":
        """Draws that belong to a whole run, such as a demand shock: the first axis has length 1."""
        return Draws(self._seed, self._owner, np.array([NO_TRADER]), self._clock)

    def uniform(self, purpose: str, count: int | None = None) -> Floats:
        """Uniform on (0, 1), in steps of 2⁻³²."""
        if is_tracing():
            return self._drawn(purpose, count)
        runs, program, draws = self._streams.get((purpose, count), (None, None, None))
        if runs is not self._clock.runs or program is None or draws is None:
            with tracing() as trace:
                draws = self._drawn(purpose, count)
            self._streams[purpose, count] = self._clock.runs, (program := Program(trace)), draws
        program.play()
        return draws.copy()

    def _drawn(self, purpose: str, count: int | None) -> Floats:
        runs, traders = self._clock.runs, self._traders
        out = np.empty((len(traders), 1 if count is None else count, len(runs)))
        ahead = max(1, COUNTERS_AT_ONCE // max(1, out.size))
        counters = np.empty((WORDS, ahead, *out.shape), np.uint32)
        counters[0], counters[1] = runs, traders[:, None, None]
        counters[2], counters[3] = np.arange(ahead)[:, None, None, None], 0
        if count:
            counters[3] = np.arange(count)[:, None]
        lanes, now = counters.reshape(WORDS, -1), self._clock.now.reshape(())
        _draw(now, lanes, self._key(purpose), np.empty_like(lanes), cell(-ahead), out.ravel())
        return out[:, 0] if count is None else out

    def normal(self, purpose: str, count: int | None = None) -> Floats:
        """Standard normal, by inverting its distribution function."""
        from scipy.special import ndtri  # slow to import, and few rules need it

        in_python(ndtri, draws := self.uniform(f"{purpose}/normal", count), draws)
        return draws

    def integers(self, purpose: str, high: ArrayLike, count: int | None = None) -> Integers:
        """Whole numbers from 0 to `high` − 1. `high` is one number, or one for each trader."""
        draws = self.uniform(f"{purpose}/integers", count)
        if not is_tracing():
            return (draws * np.reshape(high, (-1,) + (1,) * (draws.ndim - 1))).astype(np.int64)
        out, rows = np.empty(draws.shape, np.int64), (len(draws), -1)
        _below(draws.reshape(rows), np.full(len(draws), np.ravel(high), float), out.reshape(rows))
        return out

    def uniform_at(
        self,
        purpose: str,
        traders: Integers,
        runs: Integers,
        items: Any,
        shape: tuple[int, ...],
        among: tuple[Integers, Integers] | None = None,
    ) -> Floats:
        """`shape` draws for each (trader, run, item) given, for work that few do in any round.

        `traders` and `runs` are positions in the arrays. Here one counter serves one round.
        `among` is a list of places in those three, and a cell that holds its present length. Only
        they draw, each into the row of its place in the list.
        """
        given, out = np.shape(traders), np.empty((np.size(traders), math.prod(shape)))
        chosen, count = among or (np.arange(len(out)), cell(len(out)))
        items = items if np.shape(items) == given else np.full(given, items)
        who = *map(np.ravel, (traders, runs, items)), chosen, count.reshape(())
        room = np.zeros((2, WORDS, COUNTERS_AT_ONCE // 2), np.uint32)
        now, numbers = self._clock.now.reshape(()), (self._traders, self._clock.runs)
        _draw_at(now, who, numbers, self._key(f"{purpose}/at"), room, out)
        return out.reshape(*given, *shape)

    def generator(self, purpose: str, trader: int, run: int) -> np.random.Generator:
        """A NumPy generator for irregular work. `trader` and `run` are positions in the arrays."""
        counter = [0, self._clock.round, int(self._traders[trader]), int(self._clock.runs[run])]
        low, high = self._key(f"{purpose}/generator")
        source = np.random.Philox(key=high << 32 | low, counter=np.array(counter, np.uint64))
        return np.random.Generator(source)

    def _key(self, purpose: str) -> tuple[int, int]:
        digest = hashlib.sha256(f"{self._seed}/{self._owner}/{purpose}".encode()).digest()
        return int.from_bytes(digest[:4], "little"), int.from_bytes(digest[4:8], "little")

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_streams": {}}
