"""Random draws, each a pure function of (seed, run, trader, purpose, round, index).

The generator is Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011). Its key is a hash of the
seed and the purpose; its counter is (run, trader, round // 4, index); and its four output words
serve four successive rounds. Nothing depends on what was drawn before, so a run makes the same
choices alone, in any batch and on any worker.
"""

import hashlib
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from acesim.core.arrays import Array, Floats, Integers
from acesim.core.kernel import kernel

WORDS = 4
NO_TRADER = 2**32 - 1
DRAWS_AHEAD = 40_000
ROUNDS_AHEAD, GROWTH = 256, 8


@dataclass
class Clock:
    """Where a batch is: the round being played (from 1; 0 at set-up) and its live runs."""

    runs: Integers
    round: int = 0


@kernel
def _four_words(step: int, lanes: Array, key_low: int, key_high: int, out: Floats) -> None:
    """Fill out[word, lane] with (word + ½) / 2³². `lanes` has rows of run, trader, index."""
    low_half = np.uint64(0xFFFFFFFF)
    half = np.uint64(32)
    # Only signed 32-bit integers become floats in vector registers, so words are centred first.
    top_bit, middle = np.uint64(2**31), 0.5 + 2.0**-33
    for lane in range(out.shape[1]):
        a = np.uint64(lanes[0, lane])
        b = np.uint64(lanes[1, lane])
        d = np.uint64(lanes[2, lane])
        c = np.uint64(step) & low_half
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
        out[0, lane] = np.int32(a ^ top_bit) * 2.0**-32 + middle
        out[1, lane] = np.int32(b ^ top_bit) * 2.0**-32 + middle
        out[2, lane] = np.int32(c ^ top_bit) * 2.0**-32 + middle
        out[3, lane] = np.int32(d ^ top_bit) * 2.0**-32 + middle


@kernel
def philox(first_step: int, lanes: Array, key_low: int, key_high: int, out: Floats) -> None:
    """Fill out[step, word, lane].

    One step at a time: in a nested loop, the compiler's test for overlapping arrays would span
    all steps, fail, and fall back on scalar code.
    """
    for step in range(out.shape[0]):
        _four_words(first_step + step, lanes, key_low, key_high, out[step])


class _Stream:
    """One purpose's draws, computed some rounds ahead so that a small batch shares each call."""

    def __init__(self, key: int, traders: Integers, count: int | None, runs: Integers) -> None:
        self.runs = runs
        self._key_high, self._key_low = divmod(key, 2**32)
        indices = np.arange(1 if count is None else count)
        words = np.empty((3, len(traders), len(indices), len(runs)), np.uint32)
        words[0], words[1], words[2] = runs, traders[:, None, None], indices[:, None]
        self._lanes = words.reshape(3, -1)
        self._shape = (len(traders), *(() if count is None else (count,)), len(runs))
        self.first_round, self.block = 0, np.empty(0)

    def draw_from(self, first_round: int) -> None:
        lanes = self._lanes.shape[1]
        # Each block is longer than the last, since a fork may need only a round or two.
        rounds = min(ROUNDS_AHEAD, DRAWS_AHEAD // max(1, lanes), GROWTH * len(self.block))
        steps = max(1, rounds // WORDS)
        out = np.empty((steps, WORDS, lanes))
        philox(first_round // WORDS, self._lanes, self._key_low, self._key_high, out)
        self.first_round = first_round // WORDS * WORDS
        self.block = out.reshape(steps * WORDS, *self._shape)
        self.block.flags.writeable = False


class Draws:
    """The draws of one rule or market, shaped [traders, runs] or [traders, count, runs].

    `purpose` names what a draw is for. Asking for one purpose twice in a round gives the same
    numbers, so give each use its own name.
    """

    def __init__(self, seed: int, owner: str, traders: Integers, clock: Clock) -> None:
        self._seed = seed
        self._owner = owner
        self._traders = traders
        self._clock = clock
        self._streams: dict[tuple[str, int | None], _Stream] = {}

    def on(self, clock: Clock) -> "Draws":
        """The same draws, for another batch."""
        return Draws(self._seed, self._owner, self._traders, clock)

    @cached_property
    def common(self) -> "Draws":
        """Draws that belong to a whole run, such as a demand shock: the first axis has length 1."""
        return Draws(self._seed, self._owner, np.array([NO_TRADER]), self._clock)

    def uniform(self, purpose: str, count: int | None = None) -> Floats:
        """Uniform on (0, 1), in steps of 2⁻³². The array is read-only."""
        clock, stream = self._clock, self._streams.get((purpose, count))
        if stream is None or stream.runs is not clock.runs:
            stream = _Stream(self._key(purpose), self._traders, count, clock.runs)
            self._streams[purpose, count] = stream
        if not 0 <= clock.round - stream.first_round < len(stream.block):
            stream.draw_from(clock.round)
        return stream.block[clock.round - stream.first_round]

    def normal(self, purpose: str, count: int | None = None) -> Floats:
        """Standard normal, by inverting its distribution function."""
        from scipy.special import ndtri  # slow to import, and few rules need it

        return np.asarray(ndtri(self.uniform(f"{purpose}/normal", count)))

    def integers(self, purpose: str, high: ArrayLike, count: int | None = None) -> Integers:
        """Whole numbers from 0 to `high` − 1. `high` is one number, or one for each trader."""
        draws = self.uniform(f"{purpose}/integers", count)
        bound = np.reshape(high, (-1,) + (1,) * (draws.ndim - 1))
        return (draws * bound).astype(np.int64)

    def uniform_at(
        self, purpose: str, traders: Integers, runs: Integers, items: Any, shape: tuple[int, ...]
    ) -> Floats:
        """`shape` draws for each (trader, run, item) given, for work that few do in any round.

        `traders` and `runs` are positions in the arrays. Here one counter serves one round.
        """
        size = math.prod(shape)
        blocks = -(-size // WORDS)
        lanes = np.empty((3, *np.shape(traders), blocks), np.uint32)
        lanes[0], lanes[1] = self._clock.runs[runs][..., None], self._traders[traders][..., None]
        lanes[2] = np.asarray(items)[..., None] * blocks + np.arange(blocks)
        out = np.empty((1, WORDS, lanes[0].size))
        key_high, key_low = divmod(self._key(f"{purpose}/at"), 2**32)
        philox(self._clock.round, lanes.reshape(3, -1), key_low, key_high, out)
        return out[0].T.reshape(-1, blocks * WORDS)[:, :size].reshape(*np.shape(traders), *shape)

    def generator(self, purpose: str, trader: int, run: int) -> np.random.Generator:
        """A NumPy generator for irregular work. `trader` and `run` are positions in the arrays."""
        counter = [0, self._clock.round, int(self._traders[trader]), int(self._clock.runs[run])]
        key = self._key(f"{purpose}/generator")
        return np.random.Generator(np.random.Philox(key=key, counter=np.array(counter, np.uint64)))

    def _key(self, purpose: str) -> int:
        digest = hashlib.sha256(f"{self._seed}/{self._owner}/{purpose}".encode()).digest()
        return int.from_bytes(digest[:8], "little")

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_streams": {}}
