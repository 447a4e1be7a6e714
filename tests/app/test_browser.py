"""The app in a real browser, which has no network."""

import http.client
import os
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import browser
import pandas as pd
import pytest
from browser import Tab, expect
from support import electricity

import acesim
from acesim.analysis.as_text import figure

HEADLINES = ["price", "volume", "efficiency", "buyer_market_power", "seller_market_power"]
TEXT = '<b>x</b> {{ 1 + 1 }} <img src="http://127.0.0.1:9/x"> $a^$'
PLUGIN = f'''
from pydantic import Field
import acesim

class Stepper(acesim.SimpleRule):
    """{TEXT}"""

    name = "stepper"

    class Parameters(acesim.SimpleRule.Parameters):
        place: int = Field(0, ge=0, le=20, description="Where it stands")
        fails: bool = False

    def choose(self, observation):
        if self.parameters.fails:
            raise acesim.ContractError("it tripped")
        return self.parameters.place

    def learn(self, feedback):
        pass
'''


@pytest.fixture(scope="module")
def url():
    with browser.server() as address:
        yield address


@pytest.fixture
def context():
    if browser.CHROMIUM is None and not os.environ.get("ACESIM_REQUIRE_BROWSER"):
        pytest.skip("no Chromium on PATH; install it, or name it in ACESIM_CHROMIUM")
    with browser.chromium() as opened:
        yield opened


@pytest.fixture
def tab(context, url):
    return Tab(context, url)


def numbers_of(rounds, **overrides):
    """What `acesim run` gives for the last round of run 0."""
    last = acesim.run(electricity(rounds=rounds, runs=3, **overrides)).series.iloc[rounds - 1]
    return [figure(float(last[name]), 5) for name in HEADLINES]


def test_it_opens_on_both_roth_erev_rules_with_the_numbers_of_acesim_run(tab):
    tab.step("+1,000 rounds", 1000)
    tab.step()
    _, modified, original, theory = tab.rows
    assert modified == ["A: modified-roth-erev", *numbers_of(1005)]
    assert original == ["B: roth-erev", *numbers_of(1005, rules__learner__type="roth-erev")]
    assert theory[:3] == ["Competitive", "14", "20"]
    assert (
        tab.page.eval_on_selector_all(".panel img", "all => all.map(i => i.naturalWidth > 0)")
        == [True] * 8
    )


def test_a_typed_seed_works_and_a_word_gets_a_message(tab):
    tab.step()
    tab.type("seed", "100")
    tab.reaches(0)
    tab.type("seed", "abc")
    tab.shows('seed: must be a whole number, not "abc"')
    tab.press("Reset")
    tab.step("+1,000 rounds", 1000)
    assert tab.rows[1][1:] == numbers_of(1000, seed=100) != numbers_of(1000)
    tab.type("seed", "7")
    expect(tab.page.locator(".problem")).to_have_count(0)


def test_a_slider_keeps_its_value_through_two_resets(tab):
    tab.press("A · Buyers and sellers")
    tab.slide(tab.page.locator(".field:visible", has=tab.page.get_by_label("recency")), 0.5)
    expect(tab.field("recency")).to_have_value("0.5")
    for _ in range(2):
        tab.step()
        tab.press("Reset")
        tab.reaches(0)
    expect(tab.field("recency")).to_have_value("0.5")
    tab.step("+1,000 rounds", 1000)
    assert tab.rows[1][1:] == numbers_of(1000, rules__learner__recency=0.5)
    tab.type("recency", "2")
    tab.shows("rules.learner.recency: must be at most 1, not 2")


WATCH_FOR_FLICKER = """() => {
    window.flickers = 0
    const first = [...document.querySelectorAll(".panel img")]
    const place = image => JSON.stringify(image.getBoundingClientRect())
    const places = first.map(place)
    const look = () => {
        window.flickers += first.some((image, n) => !image.isConnected || place(image) != places[n])
        requestAnimationFrame(look)
    }
    look()
}"""


def test_play_passes_round_10000_with_every_picture_in_its_place_and_pauses(tab):
    """How fast it does so is measured in the benchmarks."""
    tab.set_rounds_a_frame_to_most()
    tab.page.evaluate(WATCH_FOR_FLICKER)
    tab.press("▶")
    tab.passes(10_000)
    tab.press("❚❚")
    expect(tab.page.get_by_role("button", name="Step")).to_be_enabled()
    assert tab.page.evaluate("window.flickers") == 0
    series = pd.read_csv(tab.download("Series"))
    tab.reaches(series["round"].max())
    assert tab.rows[1][1:] == numbers_of(tab.round, record_every=1)


def test_two_tabs_have_two_models(tab, context, url):
    other = Tab(context, url)
    other.step()
    other.type("seed", "5")
    other.reaches(0)
    tab.step()
    tab.step()
    other.step()
    assert (tab.round, other.round) == (10, 5)
    assert (tab.rows[1][1:], other.rows[1][1:]) == (numbers_of(10), numbers_of(5, seed=5))


def test_the_downloaded_scenario_replays_the_downloaded_series_exactly(tab):
    tab.press("Market")
    tab.choose("pricing", "uniform")
    tab.press("B · Buyers and sellers")
    tab.choose("rule", "ewa")
    tab.shows("B: ewa")
    tab.step()
    assert "rounds = 5\n" in tab.download("Scenario").read_text(encoding="utf-8")
    tab.step("+1,000 rounds", 1000)
    scenario, series = tab.download("Scenario"), tab.download("Series")
    command = ["-m", "acesim", "run", scenario, "--runs", "2", "--out", "out", "--no-report"]
    subprocess.run([sys.executable, *command], check=True)
    replayed = acesim.open_results("out")
    assert replayed.manifest["cases"][1]["scenario"]["market"]["pricing"] == "uniform"
    pd.testing.assert_frame_equal(
        pd.read_csv(series, engine="pyarrow"),
        replayed.series.query("run == 0").reset_index(drop=True),
        check_exact=True,
        check_dtype=False,
    )


def test_other_markets_have_their_own_pictures_and_refuse_a_rule_in_words(tab):
    tab.choose("scenario", "bean-seller")
    tab.shows("Profit curve of grocer")
    tab.press("Sellers: derivative-follower")
    tab.choose("rule", "truthful")
    tab.shows('"truthful" needs the truthful action')
    tab.choose("scenario", "chicken")
    tab.shows("Choices of column")
    tab.step()
    assert [row[0] for row in tab.rows[1:]] == ["ewa", "Nash 1", "Nash 2", "Nash 3"]


def test_a_plug_in_gets_controls_and_users_text_stays_text(context, tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN, encoding="utf-8")
    settings = ["--set", "sellers.rule=stepper", "--set", f"description={TEXT}"]
    settings += ["--set", f"sellers.name={TEXT}", "--set", "currency=<b>{{1+1}}"]
    with browser.server("bean-seller", "--plugin", "mine.py", *settings) as url:
        tab = Tab(context, url)
        tab.press("Sellers: stepper")
        expect(tab.page.locator(".settings")).to_contain_text(TEXT)
        tab.slide(tab.page.locator(".field:visible", has_text="Where it stands"), 0.5)
        expect(tab.field("place")).to_have_value("10")
        tab.step()
        assert (tab.rows[0][1], tab.rows[1][:2]) == ("Price (<b>{{1+1}} per lb)", ["stepper", "2"])
        tab.shows(f"Profit curve of {TEXT}")
        expect(tab.page.locator(".acesim b, .settings b")).to_have_count(0)
        tab.page.get_by_text("fails").click()
        tab.reaches(0)
        tab.press("Step")
        tab.shows("it tripped")


@pytest.mark.parametrize(
    ("headers", "status"),
    [({}, 200), ({"Host": "example.test"}, 403), ({"Origin": "http://example.test"}, 403)],
)
def test_only_its_own_page_is_answered(url, headers, status):
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=90)
    connection.request("GET", "/", headers=headers)
    assert connection.getresponse().status == status


def test_a_socket_from_another_site_is_refused(url):
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=90)
    headers = {"Connection": "Upgrade", "Upgrade": "websocket", "Origin": "http://example.test"}
    headers |= {"Sec-WebSocket-Version": "13", "Sec-WebSocket-Key": "A" * 22 + "=="}
    connection.request("GET", "/jupyter/api/kernels/1/channels?session_id=1", headers=headers)
    assert connection.getresponse().status == 403


def test_it_listens_on_loopback_only_and_a_port_in_use_gets_a_plain_message():
    from acesim.app.server import listen

    with listen(0) as taken:
        address, port = taken.getsockname()
        assert (taken.family, address) == (socket.AF_INET, "127.0.0.1")
        command = [sys.executable, "-m", "acesim", "viz", "--no-open", "--port", str(port)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 2
    assert done.stderr.splitlines()[-1].startswith(f"error: port {port} is in use; choose another")


def test_python_opens_it_with_a_rule_that_has_no_file(context):
    script = f"""{PLUGIN}
keys = {{"rules.own": {{"type": "stepper", "place": 10}}, "sellers.rule": "own"}}
acesim.viz(acesim.load("bean-seller", keys), port=0, open_browser=False)
"""
    with browser.server(script=script) as address:
        tab = Tab(context, address)
        tab.step()
        assert tab.rows[1][:3] == ["stepper", "2", "80"]  # ten steps of 0.1 from 1; 100 − 10 × 2
