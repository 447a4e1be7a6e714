"""The speed of the browser app, on the page that it opens with: two rules, eight pictures."""

import sys
import time
from functools import partial
from pathlib import Path

from timing import Finding, medians, step_through

import acesim

sys.path.append(str(Path(__file__).parent.parent / "tests"))

ROUNDS_A_FRAME, SECONDS_OF_PLAY = 5, 20


def frame() -> Finding:
    """Stepping and drawing. The frames are centred on the two rounds, and take turns."""
    from acesim.app.setup import Setup
    from acesim.app.stage import Stage

    spec = Setup.of(acesim.load("electricity")).with_side_by_side(True).scenario()
    stages = [Stage({"spec": spec}) for _ in range(2)]
    for stage, rounds in zip(stages, (100, 10_000), strict=True):
        step_through(stage, rounds - 7 * ROUNDS_A_FRAME)

    def next_frame(stage: Stage) -> None:
        step_through(stage, ROUNDS_A_FRAME)
        stage.draw()

    early, late = medians(*(partial(next_frame, stage) for stage in stages))
    return Finding(
        f"A frame at round 10,000: {late / early:.2f}× one at round 100 (target 1.5×); "
        f"{late * 1000:.0f} against {early * 1000:.0f} ms",
        late / early <= 1.5,
    )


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
        tab.page.evaluate(COUNT_FRAMES)
        tab.press("▶")
        start = time.perf_counter()
        tab.page.wait_for_timeout(SECONDS_OF_PLAY * 1000)
        rate = tab.page.evaluate("window.frames_shown") / (time.perf_counter() - start)
    return Finding(f"Play: {rate:.1f} frames a second (target 4)", rate >= 4)
