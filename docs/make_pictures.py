"""Draws the manual's pictures into docs/images. It needs Chromium."""

import sys
import time
from pathlib import Path

import matplotlib

import acesim

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from browser import Tab, chromium, server

IMAGES = Path(__file__).with_name("images")


def app() -> None:
    with server() as url, chromium() as context:
        tab = Tab(context, url)
        tab.to_the_end()
        tab.comes_to_rest()
        tab.press("Sellers")
        tab.page.mouse.move(0, 0)
        time.sleep(1)  # the button's ripple fades
        tab.page.screenshot(path=IMAGES / "app.png")


def result() -> None:
    matplotlib.use("Agg")
    from matplotlib import pyplot

    results = acesim.run("every-rule")
    figure, axes = pyplot.subplots(1, 2, figsize=(8, 3.6), sharey=True, layout="constrained")
    for measure, ax in zip(("efficiency", "seller_market_power"), axes, strict=True):
        results.plot_cases(measure, ax)
    figure.savefig(IMAGES / "every-rule.png", dpi=110)


def maps() -> None:
    from matplotlib import pyplot

    results = acesim.run("npt-sensitivity", workers=None)
    figure, axes = pyplot.subplots(1, 2, figsize=(9, 3.9), layout="constrained")
    for rule, ax in zip(("roth-erev", "modified-roth-erev"), axes, strict=True):
        results.plot_map("efficiency", where={"rules.learner.type": rule}, level=90, ax=ax)
        ax.set_title(rule)
    figure.savefig(IMAGES / "npt-maps.png", dpi=100)


def network() -> None:
    ax = acesim.run("ames", workers=None).plot("network", case=2)
    ax.figure.set_size_inches(4.8, 3.5)
    ax.figure.savefig(IMAGES / "network.png", dpi=120)


if __name__ == "__main__":
    IMAGES.mkdir(exist_ok=True)
    app()
    result()
    maps()
    network()
