"""A noisy tournament of the classic strategies, against the Axelrod library if it is installed."""

from importlib.util import find_spec

from timing import Finding, medians

import acesim

NOISE, MOVES, REPETITIONS = 0.05, 200, 100
ENTRIES = {
    "tit-for-tat": "TitForTat",
    "tit-for-two-tats": "TitFor2Tats",
    "generous-tit-for-tat": "GTFT",
    "suspicious-tit-for-tat": "SuspiciousTitForTat",
    "grudger": "Grudger",
    "win-stay-lose-shift": "WinStayLoseShift",
    "alternator": "Alternator",
    "cooperator": "Cooperator",
    "defector": "Defector",
}


def tournament() -> Finding:
    """Both sides go from the list of entries to the ranking and the table of matches."""
    if find_spec("axelrod") is None:
        return Finding("The tournament is not timed: pip install axelrod", met=None)
    import axelrod

    def theirs() -> object:
        players = [getattr(axelrod, name)() for name in ENTRIES.values()]
        played = axelrod.Tournament(
            players, turns=MOVES, repetitions=REPETITIONS, noise=NOISE, seed=0
        )
        return played.play(progress_bar=False)

    def ours() -> object:
        keys = {"rounds": MOVES, "runs": REPETITIONS, "market.noise": NOISE, "sweep": {}}
        scenario = acesim.load("axelrod", keys | {"players": [{"rule": each} for each in ENTRIES]})
        results = acesim.run(scenario)
        return results.ranking, results.matches

    slow, quick = medians(theirs, ours, repeats=3)
    return Finding(
        f"A noisy tournament: {slow / quick:.0f}× the Axelrod library {axelrod.__version__} "
        f"(target 50×); {quick:.3f} against {slow:.1f} s",
        slow / quick >= 50,
    )
