"""The speed of the browser app."""

import statistics
import sys
import time
from functools import partial
from pathlib import Path

from timing import Finding, medians, seconds

import acesim

sys.path.append(str(Path(__file__).parent.parent / "tests"))

ROUNDS_A_FRAME, SECONDS_OF_PLAY = 10, 20


def frame() -> Finding:
    """Playing and drawing the opening page, of eight pictures. The two lengths take turns."""
    from acesim.app.many_runs import spreads_of
    from acesim.app.setup import Setup
    from acesim.app.stage import Stage

    spec = Setup.of(acesim.load("electricity")).with_side_by_side(True).scenario()

    def next_frame(stage: Stage, spreads: list) -> None:
        stage.play(stage.round + ROUNDS_A_FRAME)
        stage.draw(spreads)

    def from_round(round: int) -> partial:
        (stage := Stage(spec)).play(round)
        return partial(next_frame, stage, spreads_of(spec, round, 20, lambda done: None))

    early, *late = medians(*map(from_round, (100, 10_000, 1_000_000)))
    return Finding(
        f"A frame at rounds 10,000 and 1,000,000: {late[0] / early:.2f}× and "
        f"{late[1] / early:.2f}× one at round 100 (target 1.5×), which takes {early * 1000:.0f} ms",
        max(late) / early <= 1.5,
    )


def first_picture() -> Finding:
    """From starting `acesim viz`, with a browser that is open already but has nothing cached."""
    from browser import Tab, chromium, server

    def once() -> float:
        with chromium() as context:
            start = time.perf_counter()
            with server() as url:
                Tab(context, url).page.wait_for_function(
                    "document.querySelector('.panel img').naturalWidth > 0"
                )
                return time.perf_counter() - start

    once()  # fills the kernels' cache
    taken = statistics.median(once() for _ in range(3))
    return Finding(f"The first picture shows after {taken:.1f} s (target 5 s)", taken <= 5)


COUNT_FRAMES = """() => {
    window.frames_shown = 0
    new MutationObserver(() => window.frames_shown++)
        .observe(document.querySelector(".numbers"), {childList: true})
}"""


def play() -> Finding:
    """Frames that reach the page in Chromium, from round 0, when the axes change most often."""
    from browser import Tab, chromium, server

    with server() as url, chromium() as context:
        tab = Tab(context, url)
        tab.step()
        tab.comes_to_rest()
        tab.page.evaluate(COUNT_FRAMES)
        tab.press("▶")
        start = time.perf_counter()
        tab.page.wait_for_timeout(SECONDS_OF_PLAY * 1000)
        rate = tab.page.evaluate("window.frames_shown") / (time.perf_counter() - start)
    return Finding(f"Play: {rate:.1f} frames a second (target 4)", rate >= 4)


def long_runs() -> Finding:
    """Play at its usual speed until `calvano` converges, and one click on `cliff`."""
    from browser import Tab, chromium, server

    def until(tab: Tab, button: str, words: str) -> float:
        tab.step()  # loads the kernels
        tab.comes_to_rest()
        return seconds(lambda: (tab.press(button), tab.shows(words)))

    with server("calvano") as url, chromium() as context:
        converges = until(Tab(context, url), "▶", "Converged")
    with server("cliff") as url, chromium() as context:
        click = until(Tab(context, url), "To the end", "Round 100,000")
    return Finding(
        f"calvano converges after {converges:.1f} s of Play (target 15 s); "
        f"the cliff is learned {click:.1f} s after one click",
        converges <= 15,
    )
