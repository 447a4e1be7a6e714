"""The classic strategies of a repeated game in which two players cooperate or defect."""

from abc import abstractmethod
from typing import Annotated, ClassVar

import numpy as np
from pydantic import AfterValidator, Field

from acesim.core.arrays import Bools, Integers
from acesim.core.needs import Feedback, Need, Observation
from acesim.core.parameters import Share
from acesim.core.rule import Rule
from acesim.rules.replies import FIRST_MOVE, cooperated, reply_number


class Strategy(Rule):
    """Remembers the last moves as they were played, which under noise need not be as meant."""

    needs = frozenset({Need.COOPERATIVE_ACTION, Need.RIVAL_ACTION})
    learns = False

    situation: Integers  # as `reply_number` gives it
    defections: Integers  # the rival's, in a row

    def setup(self) -> None:
        self.state("situation", self.traders, FIRST_MOVE, dtype=np.int64)
        self.state("defections", self.traders, dtype=np.int64)

    @abstractmethod
    def cooperates(self) -> Bools: ...

    def choose(self, observation: Observation) -> Integers:
        return self.cooperative_action[:, None] ^ ~self.cooperates()

    def learn(self, feedback: Feedback) -> None:
        own, rival = cooperated(self, feedback)
        np.copyto(self.situation, reply_number(own, rival), where=feedback.active)
        np.copyto(self.defections, self.count(rival), where=feedback.active)

    def count(self, rival_cooperated: Bools) -> Integers:
        return (self.defections + 1) * ~rival_cooperated


class Replies(Strategy):
    """A strategy that is five bits."""

    bits: ClassVar[str]

    def written(self) -> str:
        return self.bits

    def setup(self) -> None:
        super().setup()
        self._replies = np.array([bit == "1" for bit in self.written()])

    def cooperates(self) -> Bools:
        return self._replies[self.situation]


def _five_bits(text: str) -> str:
    if len(text) != 5 or set(text) - {"0", "1"}:
        raise ValueError(f'must be five digits, each 0 or 1, such as "11010"; not "{text}"')
    return text


class FiveBits(Replies):
    """Any strategy that looks one round back, as five bits in which 1 is to cooperate.

    The first is its first move. The others are its replies to the last moves

        (own, rival's) = (1, 1), (1, 0), (0, 1), (0, 0)

    A player may give the bits as its rule, as in rule = "10001".
    """

    name = "five-bits"

    class Parameters(Rule.Parameters):
        bits: Annotated[str, AfterValidator(_five_bits)] = Field(
            "11010", description="In quotes. The default is tit-for-tat"
        )

    def written(self) -> str:
        return self.parameters.bits


class Cooperator(Replies):
    """Always cooperates. Its five bits are 11111."""

    name, bits = "cooperator", "11111"


class Defector(Replies):
    """Always defects. Its five bits are 00000."""

    name, bits = "defector", "00000"


class Alternator(Replies):
    """Cooperates first, and then does the opposite of its own last move. Its bits are 10011."""

    name, bits = "alternator", "10011"


class TitForTat(Replies):
    """Cooperates first, and then copies its rival's last move (Axelrod, 1980). It is 11010."""

    name, bits = "tit-for-tat", "11010"


class SuspiciousTitForTat(Replies):
    """Defects first, and then copies its rival's last move. Its five bits are 01010."""

    name, bits = "suspicious-tit-for-tat", "01010"


class WinStayLoseShift(Replies):
    """Cooperates first, and changes its move when its rival defects (Nowak and Sigmund, 1993).

    Its five bits are 11001.
    """

    name, bits = "win-stay-lose-shift", "11001"


class TitForTwoTats(Strategy):
    """Defects only if its rival has defected in both of the last two rounds (Axelrod, 1984)."""

    name = "tit-for-two-tats"

    def cooperates(self) -> Bools:
        return self.defections < 2


class Grudger(Strategy):
    """Cooperates until its rival defects once, and then never again (Friedman, 1971)."""

    name = "grudger"

    def count(self, rival_cooperated: Bools) -> Integers:
        return self.defections + ~rival_cooperated

    def cooperates(self) -> Bools:
        return self.defections == 0


class GenerousTitForTat(Strategy):
    """Tit-for-tat that lets a defection pass with chance g (Nowak and Sigmund, 1992)."""

    name = "generous-tit-for-tat"

    class Parameters(Rule.Parameters):
        generosity: Share = Field(
            1 / 3, description="g. With payoffs 5, 3, 1 and 0, more than a third can be exploited"
        )

    def cooperates(self) -> Bools:
        return (self.defections == 0) | (self.random.uniform("choice") < self.parameters.generosity)
