"""The answer, the methods, and the tables as LaTeX and Markdown."""

import math
import re
import shlex
import shutil
import subprocess
import sys
from base64 import b64decode
from html import unescape
from pathlib import Path

import pytest
from support import auction, beans, cournot, write

import acesim
from acesim.report.text import TextTable
from acesim.report.widths import in_panels, least_widths
from acesim.scenario.catalog import RULES

ODD = r"50% & $x_1$ #{a}\b ~^ <i>|*[y]"


def page_of(folder):
    return Path(folder, "report.html").read_text(encoding="utf-8")


def text_of(folder):
    """What a reader sees before the scenario."""
    page = page_of(folder).partition("<body>")[2].partition("<h2>The scenario")[0]
    return unescape(re.sub("<[^>]*>", " ", page)).replace("\xa0", " ")


def test_it_opens_with_the_question_the_answer_and_the_endings():
    results = acesim.run("power-week", runs=4, rounds=168, out="out")
    text, found = text_of("out"), results.compare("pricing", measures="consumer_cost")
    places = [text.index(own) for own in ("made-up", "Consumer cost", "How the cases", "Results")]
    assert places == sorted(places)
    assert not re.findall(
        r"market\.pricing|sellers\.plants|\de-\d|± 0(?![.\d])|[a-z]_[a-z]+ ", text
    )
    ax = results.plot_differences("pricing")
    drawn = sorted(own[:, 0].tolist() for c in ax.collections for own in c.get_segments())
    assert drawn == sorted(found[["joint_low", "joint_high"]].to_numpy().tolist())


def test_with_nothing_swept_the_answer_stands_beside_theory():
    # Two firms make 20 each at a price of 100 − Q. With a cost of 10, Nash has 30 each.
    results = acesim.run(cournot([{"cost": 10, "count": 2}], {"type": "fixed", "action": 20}))
    first = acesim.write_up(results).answer[0]
    assert first.startswith("Price came to 60 per unit; theory gives 10 (Competitive), 40 (Nash)")


def test_theory_is_given_for_each_case_where_it_differs():
    results = acesim.run(beans(top={"sweep": {"sellers.cost": [2, 4]}}))
    up = acesim.write_up(results)
    # With demand 100 − 10 p, a monopoly charges (10 + cost) / 2.
    assert [row[3] for row in up.tables["What theory gives"].rows] == ["2", "6", "4", "7"]
    assert "cost = 4, where theory gives 4 (Competitive) and 7 (Monopoly)" in up.answer[-1]


def test_of_many_named_cases_the_answer_gives_the_range_and_singles_none_out():
    # The price lies the share k of the way from the ask of 10 to the bid of 20.
    named = {
        n: {"market.k": k} for n, k in zip("abcdefg", (0.5, 0, 1, 1, 0.2, 0.3, 0.4), strict=True)
    }
    scenario = auction(
        [(1, 10)], [(1, 20)], top={"sweep": {"k": named}, "verdict_measure": "price"}
    )
    (sentence,) = acesim.write_up(acesim.run(scenario)).answer
    assert re.search(
        r"7 cases from 10 per unit under b.*to 20 per unit under d \(as in 1 other case", sentence
    )


def test_a_tournament_names_its_winner_and_labels_its_matches():
    up = acesim.write_up(acesim.run(acesim.load("axelrod", {"sweep": {}, "runs": 2})))
    ranking, matches = up.tables["Ranking"], up.tables["Matches"]
    assert up.answer[0].startswith(f"{ranking.rows[0][1]} comes first")
    place = {row[1]: number for number, row in enumerate(ranking.rows)}
    against = matches.header.index(f"Against {place['cooperator'] + 1}")
    assert (matches.header[0], matches.rows[place["defector"]][against]) == ("Entry", "5.00")


@pytest.mark.parametrize("others", [3, 40])
def test_the_learners_come_first(others):
    scenario = beans([{"cost": 2, "count": others}, {"cost": 2, "name": "z", "rule": "hedge"}])
    rows = acesim.write_up(acesim.run(scenario)).tables["Traders, per round"].rows
    assert (rows[0][:2], len(rows)) == (["z", "hedge"], 4 if others == 3 else 1)


def test_the_methods_have_the_values_that_were_used_and_the_sources():
    sweep = {"sweep": {"sellers.rule": ["roth-erev", "q-learning"]}}
    scenario = auction([(1, 5)], [(1, 20)], rounds=900, runs=2, top=sweep, offers=10, span=9)
    methods = acesim.write_up(acesim.run(scenario)).methods
    text = str(methods)
    assert f"recency φ = {math.sqrt(math.log(10) / 900):.4g};" in text
    assert "experimentation ε = 0.03;" in text  # (1 − 1 / 10) / √900
    assert "exploration decay β = 0.01." in text  # 9 / 900
    assert "In one case, 1 seller used the q-learning rule (Watkins, 1989)" in text
    assert "2 independent runs of 900 rounds" in text
    assert [own[:7] for own in methods.references] == ["Erev, I", "Roth, A", "Watkins"]


BUILT_IN = [own for own in RULES.members() if own.__module__.startswith("acesim.")]


@pytest.mark.parametrize("rule", [own for own in BUILT_IN if own.learns], ids=lambda own: own.name)
def test_every_rule_that_learns_cites_the_works_of_its_summary(rule):
    summary = re.findall(r"\b(?:18|19|20)\d\d\b", rule.__doc__.partition("\n")[0])
    assert summary
    assert set(summary) <= set(re.findall(r"\((\d{4})\)", rule.citation))


PLUGIN = """
import acesim
from pydantic import Field

class Mine(acesim.SimpleRule):
    name = "cited"
    citation = "Cournot, A. A. (1838). Recherches & more."

    class Parameters(acesim.SimpleRule.Parameters):
        patience: float | None = Field(None, description="How long. By default the whole run")

    def choose(self, observation):
        return int(self.random.integers(len(self.actions)))

    def learn(self, feedback):
        pass

class Changed(acesim.RothErev):
    name = "changed"
"""


def command(*words):
    done = subprocess.run([sys.executable, "-m", "acesim", *words], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def scenario_in(folder):
    name, held = re.search(
        r'download="([^"]*\.toml)" href="[^,]*,([^"]*)', page_of(folder)
    ).groups()
    return write(name, b64decode(held).decode())


def test_a_plugin_gives_its_own_source_also_where_it_is_not_loaded():
    plugin = ["--plugin", str(write("mine.py", PLUGIN))]
    changes = ["--set", "sellers.rule=cited", "--set", "buyers.rule=changed", "--set", "rounds=9"]
    command("run", "electricity", *plugin, *changes, "--runs", "2", "--out", "out")
    up = acesim.write_up("out")
    assert "cited rule (Cournot, 1838), with patience not set (by default the" in str(up.methods)
    assert up.methods.references == ["Cournot, A. A. (1838). Recherches & more."]
    assert 'with --plugin: the rule "cited", from mine.py' in up.scenario
    command("run", scenario_in("out"), *plugin, "--out", "again", "--no-report")
    assert acesim.open_results("again").runs.equals(acesim.open_results("out").runs)


def test_the_command_on_a_judgements_page_judges_the_same_again():
    scenario = acesim.load("pricing-rules", {"rounds": 20})
    acesim.judge(scenario, "pricing", "price", runs=2, budget=0, out="out")
    scenario_in("out")
    _, *words = shlex.split(
        unescape(re.search("<code>(acesim judge.*?)</code>", page_of("out"))[1])
    )
    command(*words, "--out", "again")
    assert Path("again/judgement.csv").read_bytes() == Path("out/judgement.csv").read_bytes()


def test_a_table_as_markdown_and_latex():
    table = TextTable("T", ["Name", "Gain"], [["a|b_c & 5%", "-1.5 ± 0.2"]], "A note.")
    assert table.markdown() == (
        "**T**\n\n| Name | Gain |\n| :-- | --: |\n| a\\|b\\_c \\& 5% | −1.5 ± 0.2 |\n\nA note.\n"
    )
    body = table.latex().partition("\\begin{tabular}")[2].partition("\\end{tabular}")[0]
    assert body.splitlines() == [
        "{lr}",
        r"\toprule",
        r"Name & Gain \\",
        r"\midrule",
        r"a\textbar{}b\_c \& 5\% & $-$1.5 $\pm$ 0.2 \\",
        r"\bottomrule",
    ]


def test_a_wide_table_is_cut_into_panels_that_lose_nothing():
    table = TextTable("", ["Case", *"abcdefg"], [["one", *(f"{n:08}" for n in range(7))]])
    panels = in_panels(table, 40)
    assert [own.header for own in panels] == [["Case", *own] for own in ("abc", "def", "g")]
    assert [cell for own in panels for cell in own.rows[0][1:]] == table.rows[0][1:]
    assert max(sum(least_widths(own)) for own in panels) <= 40


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles_and_keeps_within_the_page():
    sweep = {"sweep": {ODD: {"[a]": {"market.k": 0.1}, ODD: {"market.k": 1e-8}}}}
    odd = acesim.run(auction([(1, 5)], [(1, 20)], "ewa", 5, 3, sweep))
    ups = map(acesim.write_up, (odd, acesim.reproduce("npt", runs=2)))
    parts = [own.latex() for up in ups for own in (up.methods, *up.tables.values())]
    head = r"\documentclass{article}\usepackage{array,booktabs,longtable}\begin{document}\sloppy"
    write("paper.tex", "\n".join([head, "\\clearpage\n".join(parts), r"\end{document}"]))
    done = subprocess.run(["pdflatex", "-halt-on-error", "paper.tex"], capture_output=True)
    log = done.stdout.decode(errors="replace")
    assert done.returncode == 0, log[-1000:]
    assert "Float too large" not in log
    assert [own for own in re.findall(r"Overfull \\hbox \((\d+)", log) if int(own) > 5] == []
