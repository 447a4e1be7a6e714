"""A rule together with the traders that use it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from acesim.base.arrays import Array, Bools, Integers
from acesim.base.errors import ContractError
from acesim.base.registry import is_built_in
from acesim.cases.case import Case, RuleChoice
from acesim.cases.varying.market import in_context
from acesim.core import state
from acesim.core.component import as_written
from acesim.core.market import Market
from acesim.core.needs import Feedback, Need, Observation
from acesim.core.rule import Rule, introduce
from acesim.core.unlisted_needs import blame_unlisted_needs
from acesim.engine.round import Feature, Round, copier, result_of
from acesim.kernels.draws import Clock
from acesim.kernels.numbering import pick
from acesim.kernels.steps import copy, in_python, is_compiled, is_tracing, step, when


@step
def _take_rows(source: Array, rows: Integers, part: Array) -> None:
    """The start of each of these rows."""
    for place, row in enumerate(rows):
        for column in range(part.shape[1]):
            part[place, column] = source[row, column]


@step
def _put_rows(part: Integers, rows: Integers, whole: Integers) -> None:
    for place, row in enumerate(rows):
        for run in range(whole.shape[1]):
            whole[row, run] = part[place, run]


@step
def _within(marked: Bools, contexts: Integers, context: int, out: Bools) -> None:
    for trader in range(len(out)):
        for run in range(out.shape[1]):
            out[trader, run] = marked[trader, run] & (contexts[trader, run] == context)


@step
def _repeat(round: int, free: Bools, actions: Integers, proposals: Integers) -> None:
    for trader in range(len(free) if round > 1 else 0):
        for run in range(free.shape[1]):
            own, last = proposals[trader, run], actions[trader, run]
            proposals[trader, run] = own if free[trader, run] else last


class Group(Feature):
    """Cuts a round's arrays down to one rule's traders.

    Attributes:
        rules: an instance for each context, which learns from that context's rounds alone.
        is_frozen: set it before a round is traced, and the traders learn no more.
    """

    def __init__(self, name: str, rules: Sequence[Rule], traders: Sequence[int]) -> None:
        self.name, self.rules, self.traders, self.rule = name, rules, traders, rules[0]
        self._indices, self.is_frozen = np.array(traders), False
        adjacent = traders[-1] - traders[0] + 1 == len(traders)
        # A slice gives views, where a list of rows would copy.
        self.rows = slice(traders[0], traders[-1] + 1) if adjacent else self._indices
        # A user's step may write to what it is given. Python steps get copies anyway.
        self._may_write = is_compiled(self.rule.learn) and not is_built_in(self.rule.__module__)
        self.observes = [need for need in self.rule.given if need.known == "before"]
        self.needs_foregone = Need.FOREGONE_PAYOFFS in self.rule.given

    @classmethod
    def started(
        cls,
        name: str,
        choice: RuleChoice,
        traders: Sequence[int],
        case: Case,
        market: Market,
        clock: Clock,
    ) -> "Group":
        rules = []
        for context in range(len(market.context_shares)):
            seen = in_context(market, traders, context)
            rules.append(rule := case.new_rule(choice, seen, context))
            introduce(rule, seen, traders)
            # All rules draw in one role, so that cases that differ in rule stay paired.
            state.start(rule, case.seed, "rule", traders, clock)
        return cls(name, rules, traders)

    def forked(self, earlier: list[Feature], clock: Clock, kept: Integers) -> "Group":
        return Group(self.name, [state.fork(own, clock, kept) for own in self.rules], self.traders)

    def read_market(self, market: Market) -> None:
        for context, rule in enumerate(self.rules):
            introduce(rule, in_context(market, self.traders, context), self.traders)

    def share(self, array: Array, by_action: bool = False) -> Array:
        """This group's part of a contiguous array for all traders."""
        shape = array.shape[1:]
        if by_action:
            shape = (self.rule.max_actions, *shape[1:])
        if isinstance(self.rows, slice) and shape == array.shape[1:] and not self._may_write:
            return array[self.rows]
        part = np.empty((len(self.traders), *shape), array.dtype)
        if part.size:
            _take_rows(array.reshape(len(array), -1), self._indices, part.reshape(len(part), -1))
        return part

    def put(self, part: Integers, whole: Integers) -> None:
        """Copy [this group's traders, runs or 1] to their rows of an array for all traders."""
        if isinstance(self.rows, slice):
            copy(part, whole[self.rows])
        else:
            _put_rows(np.broadcast_to(part, (len(part), whole.shape[1])), self._indices, whole)

    def view(self, seen: Mapping[Need, Array]) -> Observation:
        observation = Observation()
        for need in self.observes:
            setattr(observation, need.name, self.share(seen[need], need.is_by_action))
        return observation

    def feedback(self, round: Round) -> Feedback:
        told = round.feedback
        after = {need: getattr(told.next_observation, need.name) for need in self.observes}
        own = Feedback(
            action=self.share(told.action),
            payoff=self.share(told.payoff),
            active=self.share(np.zeros_like(told.active) if self.is_frozen else told.active),
            observation=self.view(round.seen),
            next_observation=self.view(after),
            terminated=told.terminated,
            truncated=told.truncated,
            rounds=self.share(told.rounds),
        )
        for need in self.rule.given:
            if need.known == "after":
                setattr(own, need.name, self.share(getattr(told, need.name), need.is_by_action))
        if self.needs_foregone:
            own.latest_foregone_payoffs = own.foregone_payoffs
            if told.foregone_payoffs is not round.foregone:
                own.latest_foregone_payoffs = self.share(round.foregone, by_action=True)
        return own

    def _contexts(self, round: Round) -> Integers:
        return self.share(round.contexts) if len(self.rules) > 1 else round.contexts

    def choose(self, round: Round) -> None:
        observation, free = self.view(round.seen), self.share(round.free)
        chosen = self.propose(observation, free, self._contexts(round), round.in_use)
        self.put(chosen, round.proposals)

    def learn(self, round: Round) -> None:
        self.teach(self.feedback(round), self._contexts(round), round.in_use)

    def choose_greedily(self, round: Round) -> None:
        """In place of `choose`, for a rule that has a greedy action."""
        observation, out = self.view(round.seen), np.zeros_like(round.actions[self.rows])
        for context, rule in enumerate(self.rules):
            greedy = result_of(rule.greedy, out.shape, np.int64, observation)
            pick(greedy, self.share(round.contexts), context, out)
        self.put(out, round.proposals)

    def _in_each_context(
        self,
        work: Callable[[int, Rule, Bools], None],
        marked: Bools,
        contexts: Integers,
        in_use: Integers,
    ) -> None:
        """`work` gets each context that is in use, its rule, and those `marked` who are in it."""
        if len(self.rules) == 1:
            return work(0, self.rule, marked)
        for context, rule in enumerate(self.rules):
            with when(in_use[context]):
                _within(marked, contexts, context, own := np.empty_like(marked))
                work(context, rule, own)

    def propose(
        self, observation: Observation, free: Bools, contexts: Integers, in_use: Integers
    ) -> Integers:
        if len(self.rules) == 1:
            return self._chosen(self.rule, observation, free)
        out = np.zeros(free.shape, np.int64)

        def choose(context: int, rule: Rule, active: Bools) -> None:
            chosen = np.broadcast_to(self._chosen(rule, observation, active), out.shape)
            pick(chosen, contexts, context, out)

        self._in_each_context(choose, free, contexts, in_use)
        return out

    def _chosen(self, rule: Rule, observation: Observation, active: Bools) -> Integers:
        if is_compiled(rule.choose):
            rule.active = active
            return self._checked(self._call(rule.choose, observation), active.shape)
        out, seen = np.zeros(active.shape, np.int64), copier(observation)

        def choose() -> None:
            rule.active = active.copy()
            out[...] = self._checked(self._call(rule.choose, seen()), out.shape)

        in_python(choose)
        return out

    def teach(self, feedback: Feedback, contexts: Integers, in_use: Integers) -> None:
        def learn(context: int, rule: Rule, active: Bools) -> None:
            vars(own := object.__new__(Feedback)).update(vars(feedback), active=active)
            if is_compiled(rule.learn):
                self._call(rule.learn, own)
            else:
                told = copier(own)
                in_python(lambda: self._call(rule.learn, told()))

        self._in_each_context(learn, feedback.active, contexts, in_use)

    def _checked(self, chosen: Any, shape: tuple[int, ...]) -> Integers:
        advice = "; return the array that a step has filled" * (chosen is None and is_tracing())
        chosen = np.asarray(chosen)
        if chosen.dtype.kind not in "iub" or chosen.shape not in (shape, (shape[0], 1)):
            error = ContractError(
                f"{type(self.rule).__name__}.choose must return whole numbers shaped "
                f"[traders, runs] = {shape}, not {chosen.dtype} shaped {chosen.shape}{advice}"
            )
            blame_unlisted_needs(as_written(type(self.rule)), self.rule.given, error)
            raise error
        return chosen

    def _call(self, method: Callable[[Any], Any], message: Any) -> Any:
        """With a better error, if the rule fails for a need that it did not list."""
        try:
            return method(message)
        except Exception as error:
            blame_unlisted_needs(as_written(type(self.rule)), self.rule.given, error)
            raise

    def ask(self, method: str, observation: Observation, contexts: Integers) -> Any:
        """`probabilities` or `greedy`, of the rule of each trader's context, or else None."""
        answer = None
        for context in np.unique(contexts).tolist() if len(self.rules) > 1 else [0]:
            if (own := getattr(self.rules[context], method)(observation)) is None:
                return None
            is_own = contexts[:, None] == context if np.ndim(own) == 3 else contexts == context
            answer = own if answer is None else np.where(is_own, own, answer)
        return answer


class Repeating(Feature):
    """Those who may not change their action repeat it."""

    def choose(self, round: Round) -> None:
        if round.free is not round.everyone:
            _repeat(round.number, round.free, round.actions, round.proposals)
