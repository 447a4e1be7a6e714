"""Learning what each action is worth in each state."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field, ValidationInfo, field_validator

from acesim.core import limits
from acesim.core.arrays import Floats, Integers
from acesim.core.choice import boltzmann, sample
from acesim.core.errors import InputError
from acesim.core.needs import Feedback, Need, Observation
from acesim.core.parameters import Amount, Price, Share
from acesim.core.rule import Rule, Setting
from acesim.rules import q_table
from acesim.rules.discounting import DISCOUNT, discount_of
from acesim.rules.exploration import USUAL_DECAY, decay_of
from acesim.rules.q_table import FIRST_VALUE, TIED


class QLearning(Rule):
    """Looks ahead, through the value of the state that an action leads to (Watkins, 1989).

    After action a in state s earns r and leads to s′:

        Q(s, a) ← (1 − α) Q(s, a) + α (r + γ max_b Q(s′, b))

    The last term is 0 when an episode ends. It plays a random action with chance ε, and otherwise
    the best, with ties broken at random; or in proportion to exp(Q / T). After t rounds of its
    own, ε or T is exp(−β t) times its first value.
    """

    name = "q-learning"
    fitted: ClassVar[Mapping[str, int] | None] = {"learning_rate": 0, "temperature": 1}
    fitted_with: ClassVar[Mapping[str, Any]] = {"choice": "boltzmann"}
    needs = frozenset({Need.DISCRETE_STATE})
    wants = frozenset({Need.ACTION_MASK})
    scratch = ("table", "foreseen")  # an action is closed as soon as the trader sees that it is

    class Parameters(Rule.Parameters):
        learning_rate: float = Field(0.15, gt=0, le=1, description="α")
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
    table: Floats
    slots: Integers  # [runs]: each live run's place in the table
    rates: Floats
    visits: Floats  # [slots, states, traders, actions], if the rate falls
    noise: Floats  # ε or T
    chosen_in: Integers  # the state of its last choice, which under rare revision is not the last
    foreseen: Integers
    last_change: Integers

    def needs_in(self, setting: Setting) -> frozenset[Need]:
        from_means = self.parameters.initial_value == "mean-payoff"
        return super().needs_in(setting) | ({Need.MEAN_PAYOFFS} if from_means else frozenset())

    def read_market(self, setting: Setting) -> None:
        self.discount_factor = discount_of(self.parameters.discount, setting, self.state_count > 1)
        self._holds_actions = setting.holds_actions

    def setup(self) -> None:
        keys, shape = self.parameters, (self.state_count, self.traders)
        size = 8 * self.traders * self.state_count * (self.max_actions + FIRST_VALUE)
        size *= 2 if keys.learning_rate_decay else 1
        if size > limits.BYTES_PER_RUN:
            raise InputError(
                f"{self.traders:,} table(s) of {self.state_count:,} states and "
                f"{self.max_actions:,} actions would take {size / 1e9:,.1f} GB a run; the limit is "
                f"{limits.BYTES_PER_RUN / 1e9:g}. Observe less, or use fewer actions"
            )
        values = np.where(self.has_action, self._initial_values(), -np.inf)
        highest = values.max(axis=1)
        best = np.where((values == highest[:, None]).sum(axis=1) > 1, TIED, values.argmax(axis=1))
        row = np.column_stack([highest, best, highest, values])
        self.state("table", (*shape, row.shape[1]), row, run_axis=0, stays=True)
        self.state("slots", dtype=np.int64)[:] = np.arange(self.runs)
        if keys.learning_rate_decay:
            self.state("visits", (*shape, self.max_actions), run_axis=0, stays=True)

        self._greedy_choice = keys.choice == "epsilon-greedy"
        given = keys.exploration if self._greedy_choice else keys.temperature
        usual = 1.0 if self._greedy_choice else self.payoff_range
        self.state("noise", self.traders, usual if given is None else given)
        decay = decay_of(self, keys.exploration_decay, given is not None)
        self._noise_kept = np.exp(np.full(self.traders, -decay))
        self.state("rates", self.traders, keys.learning_rate)
        self.state("chosen_in", self.traders, dtype=np.int64)
        self.state("foreseen", (2, self.traders), -1, dtype=np.int64)
        self.state("last_change", self.traders, dtype=np.int64)

    def _initial_values(self) -> Floats:
        given = self.parameters.initial_value
        if not isinstance(given, str):
            return np.array(given)
        if self.discount_factor == 1:
            raise InputError(f'initial_value = "{given}" needs a discount below 1; give a number')
        each_round = self.mean_payoffs if given == "mean-payoff" else self.highest_payoff[:, None]
        return each_round / (1 - self.discount_factor)

    def _close(self, observation: Observation) -> None:
        seen = (observation.discrete_state, observation.action_mask)
        q_table.close_actions(self.table, self.slots, self.action_counts, *seen)  # type: ignore[arg-type]

    def choose(self, observation: Observation) -> Integers:
        states: Any = observation.discrete_state
        if masked := observation.action_mask is not None:
            self._close(observation)
        if self._holds_actions:
            np.copyto(self.chosen_in, states, where=self.active)
        draws = self.random.uniform("choice")
        if not self._greedy_choice:
            return sample(self.probabilities(observation), draws)
        actions = np.empty(states.shape, np.int64)
        q_table.epsilon_greedy(
            self.table, self.slots, self.action_counts, states, self.foreseen, self.noise, draws,
            masked, actions,
        )  # fmt: skip
        return actions

    def learn(self, feedback: Feedback) -> None:
        after, keys = feedback.next_observation, self.parameters
        states: Any = self.chosen_in if self._holds_actions else feedback.observation.discrete_state
        if after.action_mask is not None:
            self._close(after)
        rates = self.rates
        if keys.learning_rate_decay:
            cell = (*self._rows(states), feedback.action)
            self.visits[cell] += feedback.active
            rates = rates / np.maximum(self.visits[cell], 1.0) ** keys.learning_rate_decay
        q_table.update(
            self.table, self.slots, self.action_counts, states, feedback.action, feedback.payoff,
            after.discrete_state, feedback.active, feedback.terminated, rates, self.discount_factor,  # type: ignore[arg-type]
            self.noise, self._noise_kept, self.foreseen, self.last_change, self.round,
        )  # fmt: skip

    def _rows(self, states: Any) -> tuple[Integers, Integers, Integers]:
        return self.slots, states, np.arange(self.traders)[:, None]

    def _values_in(self, observation: Observation) -> Floats:
        """[traders, actions, runs]."""
        rows = self.table[self._rows(observation.discrete_state)]
        values = np.ascontiguousarray(rows[:, :, FIRST_VALUE:].transpose(0, 2, 1))
        if observation.action_mask is not None:
            values[~observation.action_mask] = -np.inf
        return values

    def probabilities(self, observation: Observation) -> Floats:
        values = self._values_in(observation)
        if not self._greedy_choice:
            return boltzmann(values, self.noise, self.action_counts)
        is_open, best = values > -np.inf, values == values.max(axis=1, keepdims=True)
        shares = [each / each.sum(axis=1, keepdims=True) for each in (is_open, best)]
        return self.noise[:, None] * shares[0] + (1 - self.noise[:, None]) * shares[1]

    def greedy(self, observation: Observation) -> Integers:
        return self._values_in(observation).argmax(axis=1)

    def action_values(self, trader: int, run: int) -> Floats:
        values = self.table[self.slots[run], :, trader, FIRST_VALUE:][
            :, : self.action_counts[trader]
        ]
        return np.where(values > -np.inf, values, np.nan)
