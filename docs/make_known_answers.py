"""Writes known-answers.md: every learning rule, with its defaults, on every known answer."""

from concurrent.futures import ProcessPoolExecutor
from itertools import product
from multiprocessing import get_context
from pathlib import Path

from known_markets import OTHERS, USUAL

import acesim
from acesim.base.registry import is_built_in
from acesim.scenario.catalog import RULES

ROUNDS, RUNS, RUNS_ON_JAX = 20_000, 30, 8
LETTERS = {"equilibrium": "", "stuck": " s", "cycling": " c", "drifting": " d", "noisy": " n"}

HEAD = f"""\
# Known answers

<!-- Written by docs/make_known_answers.py. Edit that, not this page. -->

Does a rule, left with its defaults, find the answer where theory gives one? It need not, since
a learning rule is a theory of behaviour. A miss is something to know about the rule, and not a fault.

Each figure is the mean of {RUNS} runs ({RUNS_ON_JAX} for `neural-network` and `deep-q`) of {ROUNDS:,} rounds, over the last
tenth. A figure in **bold** misses the theory by more than the margin shown. A letter gives
[how the case ended](endings.md): s for stuck, c for cycling, d for drifting and n for noisy. With
none, it ended in equilibrium. A dash means that the rule cannot play there.
`python docs/make_known_answers.py` measures it all again.

| Market | Is | The figure is |
|---|---|---|
| 1 of N | One of N actions pays 10, and the others 0 | The share of rounds in which it is played |
| Dilemma | The prisoner's dilemma with payoffs 3, 0, 5 and 1 | The share of defections |
| Pennies | Matching pennies | The share of heads |
| Bertrand | 3 sellers of cost 2 post one of 51 prices from 0 to 10; demand is 100 − 10 × price | The price |
| Cournot | 3 sellers of cost 20 make one of 21 quantities from 0 to 40; the price is 100 − their sum | That sum |
| Slack | 2 sellers of cost 0 and capacity 60 make one of 21 offers up to 100 in a uniform-price auction; a buyer of value 100 wants 40 | The price |
| Tight | The same, but the buyer wants 90, so it needs both sellers | The price |
| As bid | Tight under pay-as-bid, where the only equilibrium is mixed | The price |

The last three are the duopoly of Fabra, von der Fehr and Harbord (2006). The row "Theory" is
worked out by hand. Some figures need care:

- In Tight, theory's price is that of the pure equilibria. Mixed ones have lower prices, so a rule
  can miss there and still be in equilibrium.
- A figure can be right while play is not. In Cournot the total is often Nash's when the sellers'
  shares of it are not.
- In the dilemma, most evolutionary rules breed strategies for the repeated game, in which
  cooperation can pay.
- The Roth-Erev rules respond to ratios of payoffs, so adding 10 to every payoff slows them down.
"""


def learning_rules():
    return [rule.name for rule in RULES.members() if is_built_in(rule.__module__) and rule.learns]


def cell(known, rule):
    runs = RUNS_ON_JAX if issubclass(RULES[rule], acesim.NeuralNetwork) else RUNS
    try:
        scenario = known.scenario(rule, ROUNDS, runs)
    except acesim.InputError:
        return "–"
    results = acesim.run(scenario)
    mean = results.runs[known.measure].mean()
    words = number(mean) if known.is_hit(mean) else f"**{number(mean)}**"
    return words + LETTERS[results.endings["ending"].item()]


def number(value):
    return f"{float(f'{value:.3g}'):,.10g}"


def table(markets, rules, workers):
    ranges = [" to ".join(dict.fromkeys(map(number, (m.low, m.high)))) for m in markets.values()]
    rows = [["Rule", *markets], ["---"] * (1 + len(markets)), ["Theory", *ranges]]
    rows.append(["Margin", *(number(known.slack) for known in markets.values())])
    pairs = list(product(rules, markets.values()))
    cells = workers.map(cell, *reversed(list(zip(*pairs, strict=True))))
    rows += [[f"`{rule}`", *(next(cells) for _ in markets)] for rule in rules]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


if __name__ == "__main__":
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        usual, others = (table(markets, learning_rules(), pool) for markets in (USUAL, OTHERS))
    page = f"{HEAD}\n{usual}\n\n## At other sizes and scales\n\n{others}\n"
    Path(__file__).with_name("known-answers.md").write_text(page, encoding="utf-8")
