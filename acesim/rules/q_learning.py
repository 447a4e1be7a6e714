"""Learning what each action is worth in each state."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field, ValidationInfo, field_validator

from acesim.base import limits
from acesim.base.arrays import Bools, Floats, Integers, aligned
from acesim.base.errors import InputError
from acesim.base.parameters import Amount, Price, Share
from acesim.core.needs import Feedback, Need, Observation
from acesim.core.rule import Rule, Setting
from acesim.kernels.choice import boltzmann, sample
from acesim.kernels.steps import compiled, step
from acesim.rules import q_table
from acesim.rules.discounting import DISCOUNT, discount_of
from acesim.rules.exploration import USUAL_DECAY, cool, decay_of
from acesim.rules.q_table import TIED, Table


@step
def _update(
    values: tuple[Floats, ...], rewards: Floats, terminated: Bools, learns: Bools, rates: Floats,
    discount: float,
) -> None:  # fmt: skip
    """`values` are Q(s, a), max_b Q(s′, b), and room for the new Q(s, a)."""
    olds, ahead, news = values
    for trader in range(len(rewards)):
        for run in range(rewards.shape[1]):
            old, rate, future = olds[trader, run], rates[trader, run], ahead[trader, run]
            target = rewards[trader, run] + (0.0 if terminated[run] else discount * future)
            new = (1 - rate) * old + rate * target
            news[trader, run] = new if learns[trader, run] & (old > -np.inf) else old


@step
def _slow_down(
    visits: Floats, firsts: Integers, moves: tuple[Integers, ...], learns: Bools, rate: float,
    decay: float, rates: Floats,
) -> None:  # fmt: skip
    for lane in range(len(firsts)):
        if learns[lane]:
            row, action = firsts[lane] + moves[0][lane], moves[1][lane]
            visits[row, action] += 1
            rates[lane] = rate / visits[row, action] ** decay


@step
def _note(states: Integers, chooses: Bools, chosen_in: Integers) -> None:
    for trader in range(len(states)):
        for run in range(states.shape[1]):
            if chooses[trader, run]:
                chosen_in[trader, run] = states[trader, run]


class QLearning(Rule):
    """Looks ahead, through the value of the state that an action leads to (Watkins, 1989).

    After action a in state s earns r and leads to s′:

        Q(s, a) ← (1 − α) Q(s, a) + α (r + γ max_b Q(s′, b))

    The last term is 0 when an episode ends. It plays a random action with chance ε, and otherwise
    the best, with ties broken at random; or in proportion to exp(Q / T). After t rounds of its
    own, ε or T is exp(−β t) times its first value.
    """

    name = "q-learning"
    citation = (
        "Watkins, C. J. C. H. (1989). Learning from Delayed Rewards. PhD thesis, University of "
        "Cambridge."
    )
    fitted: ClassVar[Mapping[str, int] | None] = {"learning_rate": 0, "temperature": 1}
    fitted_with: ClassVar[Mapping[str, Any]] = {"choice": "boltzmann"}
    needs = frozenset({Need.DISCRETE_STATE})
    wants = frozenset({Need.ACTION_MASK})
    # An action is closed as soon as the trader sees that it is.
    scratch = ("values", "tops", "best")

    class Parameters(Rule.Parameters):
        learning_rate: float = Field(
            0.15, gt=0, le=1, description="α, the weight of the latest round in a value"
        )
        learning_rate_decay: Share = Field(
            0.0,
            description="ω: at the n-th visit to (s, a) the rate is α / n^ω. With random "
            "transitions, values converge only if it is above 0.5",
        )
        discount: Share | None = Field(
            None,
            description=f"γ. By default the market's own; or else {DISCOUNT}, but 0 where there "
            "is only one state, so that no action changes the future",
        )
        choice: Literal["epsilon-greedy", "boltzmann"] = Field(
            "epsilon-greedy", description="How it explores"
        )
        exploration: Share | None = Field(None, description="ε at the start. By default 1")
        temperature: float | None = Field(
            None, gt=0, description="T at the start. By default the trader's range of payoffs"
        )
        exploration_decay: Amount | None = Field(
            None,
            description=f"β. By default 0 if ε or T is given, and otherwise {USUAL_DECAY}",
        )
        initial_value: Price | Literal["mean-payoff", "highest-payoff"] = Field(
            0.0,
            description="Q at the start: a number; or, over 1 − γ, each action's mean payoff "
            "against random rivals, or the highest payoff",
        )

        @field_validator("exploration", "temperature")
        @classmethod
        def _has_an_effect(cls, value: float | None, info: ValidationInfo) -> float | None:
            suits = "boltzmann" if info.field_name == "temperature" else "epsilon-greedy"
            if value is not None and info.data.get("choice", suits) != suits:
                raise ValueError(f'has no effect unless choice = "{suits}"')
            return value

    parameters: Parameters
    values: Floats  # [runs, traders, states, actions]; with `tops` and `best`, a Table
    tops: Floats
    best: Integers
    visits: Floats  # like the values, if the rate falls
    firsts: Integers  # all that a fork copies of the table, which is too large to move
    noise: Floats  # ε or T
    chosen_in: Integers  # the state of its last choice, which under rare revision is not the last
    last_change: Integers

    def needs_in(self, setting: Setting) -> frozenset[Need]:
        from_means = self.parameters.initial_value == "mean-payoff"
        return super().needs_in(setting) | ({Need.MEAN_PAYOFFS} if from_means else frozenset())

    def read_market(self, setting: Setting) -> None:
        self.discount_factor = discount_of(self.parameters.discount, setting, self.state_count > 1)
        self._holds_actions = setting.holds_actions

    def setup(self) -> None:
        keys = self.parameters
        size = 8 * self.traders * self.state_count * (self.max_actions + 3)
        size *= 2 if keys.learning_rate_decay else 1
        if size > limits.BYTES_PER_RUN:
            raise InputError(
                f"{self.traders:,} table(s) of {self.state_count:,} states and "
                f"{self.max_actions:,} actions would take {size / 1e9:,.1f} GB a run; the limit is "
                f"{limits.BYTES_PER_RUN / 1e9:g}. Observe less, or use fewer actions"
            )
        values = np.where(self.has_action, self._initial_values(), -np.inf)
        tops = np.sort(np.column_stack([values, np.full(self.traders, -np.inf)]))[:, [-1, -2]]
        best = np.where(tops[:, 0] == tops[:, 1], TIED, values.argmax(axis=1)).astype(np.int32)
        for name, own in (("values", values), ("tops", tops), ("best", best)):
            shape = self.traders, self.state_count, *own.shape[1:]
            self.state(name, shape, own[:, None], dtype=own.dtype, run_axis=0, stays=True)
        lanes = np.arange(self.runs * self.traders).reshape(self.runs, -1).T
        self.state("firsts", self.traders, dtype=np.int64)[:] = lanes * self.state_count
        if keys.learning_rate_decay:
            self.state("visits", self.values.shape[1:], run_axis=0, stays=True)

        self._greedy_choice = keys.choice == "epsilon-greedy"
        given = keys.exploration if self._greedy_choice else keys.temperature
        usual = 1.0 if self._greedy_choice else self.payoff_range
        self.state("noise", self.traders, usual if given is None else given)
        decay = decay_of(self, keys.exploration_decay, given is not None)
        self._noise_kept = float(np.exp(-decay))
        level = "exploration" if self._greedy_choice else "temperature"
        self.worked_out = {
            "discount": self.discount_factor,
            level: usual,
            "exploration_decay": decay,
        }
        self.state("chosen_in", self.traders, dtype=np.int64)
        self.state("last_change", self.traders, dtype=np.int64)

    def _initial_values(self) -> Floats:
        given = self.parameters.initial_value
        if not isinstance(given, str):
            return np.array(given, float)
        if self.discount_factor == 1:
            raise InputError(f'initial_value = "{given}" needs a discount below 1; give a number')
        each_round = self.mean_payoffs if given == "mean-payoff" else self.highest_payoff[:, None]
        return each_round / (1 - self.discount_factor)

    @property
    def _table(self) -> Table:
        values = self.values.reshape(-1, self.max_actions)
        return Table(self.firsts.ravel(), values, self.tops.ravel(), self.best.ravel())

    def _close(self, observation: Observation) -> None:
        if observation.action_mask is not None:
            q_table.close_actions(self._table, observation.discrete_state, observation.action_mask)

    @compiled
    def choose(self, observation: Observation) -> Integers:
        states: Any = observation.discrete_state
        self._close(observation)
        if self._holds_actions:
            _note(states, self.active, self.chosen_in)
        draws = self.random.uniform("choice")
        if not self._greedy_choice:
            return sample(self.probabilities(observation), draws)
        masked, actions = observation.action_mask is not None, np.empty(states.shape, np.int64)
        counts = self.action_counts.repeat(states.shape[1]).astype(float)
        exploring = self.noise.ravel(), draws.ravel()
        q_table.epsilon_greedy(
            self._table, states.ravel(), counts, masked, *exploring, actions.ravel()
        )
        return actions

    @compiled
    def learn(self, feedback: Feedback) -> None:
        keys, table, learns = self.parameters, self._table, feedback.active
        self._close(after := feedback.next_observation)
        states = self.chosen_in if self._holds_actions else feedback.observation.discrete_state
        moves = tuple(np.ravel(own) for own in (states, feedback.action, after.discrete_state))  # type: ignore[arg-type]
        rates = np.full(learns.shape, rate := float(keys.learning_rate))
        if decay := float(keys.learning_rate_decay):
            visits = self.visits.reshape(table.values.shape)
            _slow_down(visits, table.firsts, moves, learns.ravel(), rate, decay, rates.ravel())
        values = old, ahead, new = tuple(aligned((3, *learns.shape)))
        q_table.fetch(table, moves, old.ravel(), ahead.ravel())
        discount = float(self.discount_factor)
        _update(values, feedback.payoff, feedback.terminated, learns, rates, discount)
        room, changes = np.empty(old.size, np.int64), self.last_change.ravel()
        q_table.store(table, moves, old.ravel(), new.ravel(), room, self.round, changes)
        if self._noise_kept < 1:
            cool(self.noise, learns, self._noise_kept)

    def _values_in(self, observation: Observation) -> Floats:
        """[traders, actions, runs]."""
        values = np.empty((self.traders, self.max_actions, self.runs))
        mask = observation.action_mask
        is_open = np.ones(values.shape, bool) if mask is None else mask
        q_table.read(self._table.values, self.firsts, observation.discrete_state, is_open, values)
        return values

    @compiled
    def probabilities(self, observation: Observation) -> Floats:
        values = self._values_in(observation)
        if not self._greedy_choice:
            return boltzmann(values, self.noise, self.action_counts)
        chances = np.empty_like(values)
        q_table.epsilon_greedy_chances(values, self.greedy(observation), self.noise, chances)
        return chances

    @compiled
    def greedy(self, observation: Observation) -> Integers:
        best = np.empty((self.traders, self.runs), np.int64)
        q_table.first_highest(self._values_in(observation), best)
        return best

    def action_values(self, trader: int, run: int) -> Floats:
        first, count = self.firsts[trader, run], self.action_counts[trader]
        values = self._table.values[first : first + self.state_count, :count]
        return np.where(values > -np.inf, values, np.nan)
