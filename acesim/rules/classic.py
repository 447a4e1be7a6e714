"""The classic strategies of a repeated game in which two players cooperate or defect."""

from abc import abstractmethod
from itertools import product
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import AfterValidator, Field

from acesim.base.arrays import Bools, Floats, Integers
from acesim.base.parameters import Share
from acesim.core.needs import Feedback, Need, Observation
from acesim.core.rule import Rule
from acesim.kernels.steps import compiled, step

# A move is the chance of cooperating.
DEFECT, COOPERATE = 0, 1


class Past(NamedTuple):
    """The moves as they were played, which under noise need not be as they were meant."""

    own: int
    rival: int
    rival_before: int  # a rival counts as having cooperated before the first round
    rival_at_worst: int


PASTS = [Past(*moves) for moves in product((DEFECT, COOPERATE), repeat=len(Past._fields))]
FIRST_ROUND = len(PASTS) + PASTS.index(Past(*[COOPERATE] * 4))


@step
def _remember(
    pasts: Integers, actions: Integers, rivals: Integers, cooperative: Integers, active: Bools
) -> None:
    """A past is its place in PASTS, so its moves are its last four binary digits."""
    for trader, cooperate in enumerate(cooperative):
        for run in range(pasts.shape[1]):
            past = pasts[trader, run]
            own, rival = actions[trader, run] == cooperate, rivals[trader, run] == cooperate
            before, at_worst = past // 4 % 2, past % 2 * rival
            now = 8 * own + 4 * rival + 2 * before + at_worst
            pasts[trader, run] = now if active[trader, run] else past


@step
def _reply(
    pasts: Integers, replies: Floats, draws: Floats, cooperative: Integers, actions: Integers
) -> None:
    for trader, cooperate in enumerate(cooperative):
        for run in range(pasts.shape[1]):
            cooperates = draws[trader, run] < replies[np.uint64(pasts[trader, run])]
            actions[trader, run] = cooperate if cooperates else 1 - cooperate


class Strategy(Rule):
    """A first move, and a reply to each `Past`. They are looked up in a table made at the start."""

    needs = frozenset({Need.COOPERATIVE_ACTION, Need.RIVAL_ACTION})
    learns = False

    pasts: Integers

    def first_move(self) -> float:
        return COOPERATE

    @abstractmethod
    def reply(self, last: Past) -> float: ...

    def setup(self) -> None:
        self.state("pasts", self.traders, FIRST_ROUND, dtype=np.int64)
        self._replies = np.full(FIRST_ROUND + 1, self.first_move(), float)
        self._replies[: len(PASTS)] = [self.reply(past) for past in PASTS]
        self._mixes = not set(self._replies) <= {DEFECT, COOPERATE}

    @compiled
    def choose(self, observation: Observation) -> Integers:
        draws = self.random.uniform("choice") if self._mixes else np.zeros(self.pasts.shape)
        actions = np.empty_like(self.pasts)
        _reply(self.pasts, self._replies, draws, self.cooperative_action, actions)
        return actions

    @compiled
    def learn(self, feedback: Feedback) -> None:
        rivals = feedback.next_observation.rival_action
        _remember(self.pasts, feedback.action, rivals, self.cooperative_action, feedback.active)


def _five_bits(text: str) -> str:
    if len(text) != 5 or set(text) - {"0", "1"}:
        raise ValueError(f'must be five digits, each 0 or 1, such as "11010"; not "{text}"')
    return text


class FiveBits(Strategy):
    """Any strategy that looks one round back, as five bits in which 1 is to cooperate.

    The first is its first move. The others are its replies to the last moves

        (own, rival's) = (1, 1), (1, 0), (0, 1), (0, 0)

    A player may give the bits as its rule, as in rule = "10001".
    """

    name = "five-bits"

    class Parameters(Rule.Parameters):
        bits: Annotated[str, AfterValidator(_five_bits)] = Field(
            "11010", description="The five bits, in quotes. The default is tit-for-tat"
        )

    def first_move(self) -> float:
        return int(self.parameters.bits[0])

    def reply(self, last: Past) -> float:
        return int(self.parameters.bits[4 - 2 * last.own - last.rival])


class Cooperator(Strategy):
    """Always cooperates. Its five bits are 11111."""

    name = "cooperator"

    def reply(self, last: Past) -> float:
        return COOPERATE


class Defector(Strategy):
    """Always defects. Its five bits are 00000."""

    name = "defector"

    def first_move(self) -> float:
        return DEFECT

    def reply(self, last: Past) -> float:
        return DEFECT


class Alternator(Strategy):
    """Cooperates first, and then does the opposite of its own last move. Its bits are 10011."""

    name = "alternator"

    def reply(self, last: Past) -> float:
        return DEFECT if last.own == COOPERATE else COOPERATE


class TitForTat(Strategy):
    """Cooperates first, and then copies its rival's last move (Axelrod, 1980). It is 11010."""

    name = "tit-for-tat"
    citation = (
        "Axelrod, R. (1980). Effective choice in the prisoner's dilemma. Journal of Conflict "
        "Resolution 24(1), 3–25."
    )

    def reply(self, last: Past) -> float:
        return last.rival


class SuspiciousTitForTat(Strategy):
    """Defects first, and then copies its rival's last move. Its five bits are 01010."""

    name = "suspicious-tit-for-tat"

    def first_move(self) -> float:
        return DEFECT

    def reply(self, last: Past) -> float:
        return last.rival


class WinStayLoseShift(Strategy):
    """Cooperates first, and changes its move when its rival defects (Nowak and Sigmund, 1993).

    Its five bits are 11001.
    """

    name = "win-stay-lose-shift"
    citation = (
        "Nowak, M. and Sigmund, K. (1993). A strategy of win-stay, lose-shift that outperforms "
        "tit-for-tat in the Prisoner's Dilemma game. Nature 364, 56–58."
    )

    def reply(self, last: Past) -> float:
        return last.own if last.rival == COOPERATE else 1 - last.own


class TitForTwoTats(Strategy):
    """Defects only if its rival has defected in both of the last two rounds (Axelrod, 1984)."""

    name = "tit-for-two-tats"
    citation = "Axelrod, R. (1984). The Evolution of Cooperation. Basic Books."

    def reply(self, last: Past) -> float:
        return DEFECT if last.rival == last.rival_before == DEFECT else COOPERATE


class Grudger(Strategy):
    """Cooperates until its rival defects once, and then never again (Friedman, 1971)."""

    name = "grudger"
    citation = (
        "Friedman, J. W. (1971). A non-cooperative equilibrium for supergames. Review of "
        "Economic Studies 38(1), 1–12."
    )

    def reply(self, last: Past) -> float:
        return DEFECT if last.rival_at_worst == DEFECT else COOPERATE


class GenerousTitForTat(Strategy):
    """Tit-for-tat that lets a defection pass with chance g (Nowak and Sigmund, 1992)."""

    name = "generous-tit-for-tat"
    citation = (
        "Nowak, M. A. and Sigmund, K. (1992). Tit for tat in heterogeneous populations. Nature "
        "355, 250–253."
    )

    class Parameters(Rule.Parameters):
        generosity: Share = Field(
            1 / 3, description="g. With payoffs 5, 3, 1 and 0, more than a third can be exploited"
        )

    def reply(self, last: Past) -> float:
        return self.parameters.generosity if last.rival == DEFECT else COOPERATE
