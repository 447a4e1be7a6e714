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
    return [figure(float(last[name]), 4) for name in HEADLINES]


def competitive_price_is(tab, price):
    cell = tab.page.locator(".numbers tbody tr").first.locator("td").last
    expect(cell).to_have_text(str(price))


def test_it_opens_on_the_question_under_both_roth_erev_rules_with_the_numbers_of_acesim_run(tab):
    expect(tab.page.locator("h1")).to_have_text(acesim.load("electricity").description)
    tab.to_the_end()
    tab.comes_to_rest()
    original = {"rules__learner__type": "roth-erev"}
    assert tab.column("Last") == numbers_of(1000)
    assert tab.column("Last", 1) == numbers_of(1000, **original)
    runs = acesim.run(electricity(rounds=1000, runs=100, **original)).runs
    mean = tab.column("Mean of\n100 runs", 1)[2].split(" ± ")[0]
    assert float(mean) == pytest.approx(runs["efficiency"].mean(), abs=0.005)
    tab.shows("Noisy")
    shown = tab.page.eval_on_selector_all(".panel img", "all => all.map(i => i.naturalWidth > 0)")
    assert shown == [True] * 8


def test_a_wrong_seed_gets_a_message_beside_its_field_which_stays_a_field(tab):
    tab.type("seed", "100")
    tab.type("seed", "true")
    expect(tab.page.locator(".field", has=tab.field("seed"))).to_contain_text("true or false")
    tab.to_the_end()
    assert tab.column("Last") == numbers_of(1000, seed=100) != numbers_of(1000)
    tab.type("seed", "")
    expect(tab.page.locator(".problem")).to_be_empty()
    expect(tab.field("seed")).to_have_attribute("placeholder", "0")


def test_what_is_typed_key_by_key_or_dragged_during_play_is_what_is_played(tab):
    tab.press("▶")
    tab.press("Market")
    tab.passes(20)
    tab.field("span").click(click_count=3)
    for key in ("2", "5", "Enter"):
        tab.passes(tab.round + 30)  # so that frames come between the keys
        tab.page.keyboard.press(key)
    tab.press("A · Buyers and sellers")
    recency = tab.drag("recency", 0.5, pause=150)
    assert recency == pytest.approx(0.5, abs=0.02)
    expect(tab.field("recency")).to_have_value(str(recency))
    tab.passes(30)
    tab.press("Reset")
    tab.reaches(0)
    tab.to_the_end()
    assert tab.column("Last") == numbers_of(1000, market__span=25, rules__learner__recency=recency)
    tab.type("recency", "2")
    tab.shows("rules.learner.recency: must be at most 1, not 2")


def test_editing_traders_moves_the_competitive_price_and_a_reload_keeps_it_all(tab):
    """Values of 37, 17 and 12 meet pairs of costs 11, 16 and 35."""
    tab.press("Sellers")
    tab.type("cost", "15", tab.trader("coal"))
    competitive_price_is(tab, 15.5)
    tab.press("Remove", tab.trader("coal"))
    competitive_price_is(tab, 16.5)
    tab.press("Add a seller")
    competitive_price_is(tab, 16)
    tab.choose("A change to the market or its traders", "strikes it as a shock")
    tab.to_the_end()
    tab.type("cost", "1", tab.trader("new seller"))
    tab.type("count", "2", tab.trader("new seller"))
    tab.shows("Round 1,001: sellers.new seller-2.capacity = 10")
    tab.step()
    competitive_price_is(tab, 14)
    before = tab.column("Last", 1)
    tab.page.reload()
    tab.reaches(1001)
    assert tab.column("Last", 1) == before
    tab.press("Sellers")
    expect(tab.field("count", tab.trader("new seller"))).to_have_value("2")
    tab.press("Undo all edits")
    expect(tab.field("cost", tab.trader("coal"))).to_have_value("11")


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
    tab.choose("rounds a second", "5,000")
    tab.page.evaluate(WATCH_FOR_FLICKER)
    tab.press("▶")
    tab.passes(10_000)
    tab.press("❚❚")
    expect(tab.button("Step")).to_be_enabled()
    assert tab.page.evaluate("window.flickers") == 0
    assert tab.column("Last") == numbers_of(tab.round, record_every=1)


def test_two_tabs_have_two_runs(tab, context, url):
    other = Tab(context, url)
    other.step()
    other.type("seed", "5")
    other.reaches(0)
    tab.step()
    tab.step()
    other.step()
    assert (tab.column("Last"), other.column("Last")) == (numbers_of(2), numbers_of(1, seed=5))


def test_the_download_replays_a_shock_struck_in_play_and_opens_again(tab, context, url):
    tab.press("B · Buyers and sellers")
    tab.choose("rule", "ewa")
    tab.choose("A change to the market or its traders", "strikes it as a shock")
    tab.press("▶")
    tab.passes(50)
    tab.press("Market")
    tab.choose("pricing", "uniform")
    tab.shows("market.pricing = uniform")
    tab.passes(tab.round + 100)
    tab.press("❚❚")
    expect(tab.button("Step")).to_be_enabled()
    scenario, series = tab.download("Scenario"), tab.download("Series")
    command = ["-m", "acesim", "run", scenario, "--runs", "2", "--out", "out", "--no-report"]
    subprocess.run([sys.executable, *command, "--set", "record_every=1"], check=True)
    replayed = acesim.open_results("out")
    assert replayed.manifest["cases"][1]["scenario"]["events"][0]["round"] > 50
    pd.testing.assert_frame_equal(
        pd.read_csv(series, engine="pyarrow"),
        replayed.series.query("run == 0").reset_index(drop=True),
        check_exact=True,
        check_dtype=False,
    )
    other = Tab(context, url)
    other.open(series)
    other.shows("choose one scenario file")
    other.open(scenario)
    other.shows("B: ewa")
    other.to_the_end(tab.round)
    assert other.column("Last", 1) == tab.column("Last", 1)


def test_a_run_that_converges_says_so_and_the_next_scenario_plays(tab):
    tab.choose("scenario", "calvano")
    tab.shows("learn to collude")
    tab.press("To the end")
    expect(tab.page.locator(".status")).to_contain_text("Converged")
    expect(tab.page.locator(".problem")).to_be_empty()
    tab.choose("scenario", "bean-seller")
    tab.shows("Profit curve of grocer")
    tab.step()
    tab.press("Sellers: derivative-follower")
    tab.open_menu("rule")
    expect(tab.options()).to_contain_text("roth-erev")
    expect(tab.options()).not_to_contain_text("truthful")


CUT_OR_BROKEN = """cells => cells.filter(cell => {
    const text = document.createRange()
    text.selectNodeContents(cell)
    return text.getClientRects().length > 1 || text.getBoundingClientRect().right > innerWidth
}).map(cell => cell.textContent)"""


def test_on_a_phone_numbers_are_whole_and_play_and_errors_stay_in_sight(tab):
    tab.page.set_viewport_size({"width": 390, "height": 800})
    tab.to_the_end()
    tab.comes_to_rest()
    assert tab.page.eval_on_selector_all(".numbers td:not(:first-child)", CUT_OR_BROKEN) == []
    assert tab.page.evaluate("document.documentElement.scrollWidth") == 390
    tab.page.get_by_role("link", name="Settings").click()
    expect(tab.field("seed")).to_be_in_viewport()
    tab.type("seed", "abc")
    for part in (tab.button("▶"), tab.page.locator(".problem", has_text="abc"), tab.field("seed")):
        expect(part).to_be_in_viewport(ratio=0.99)


def test_a_plug_in_gets_controls_and_users_text_stays_text(context, tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN, encoding="utf-8")
    settings = ["--set", "sellers.rule=stepper", "--set", f"description={TEXT}"]
    settings += ["--set", f"sellers.name={TEXT}", "--set", "currency=<b>{{1+1}}"]
    with browser.server("bean-seller", "--plugin", "mine.py", *settings) as url:
        tab = Tab(context, url)
        expect(tab.page.locator("h1")).to_have_text(TEXT)
        tab.press("Sellers (1)")
        expect(tab.trader(TEXT)).to_contain_text(TEXT)
        tab.press("Sellers: stepper")
        expect(tab.page.locator(".help", has_text=TEXT).first).to_be_visible()
        tab.drag("place", 0.5)
        expect(tab.field("place")).to_have_value("10")
        tab.step()
        assert (tab.column("stepper")[0], tab.column("Last")[0]) == (
            "Price (<b>{{1+1}} per lb)",
            "2",
        )
        tab.shows(f"Profit curve of {TEXT}")
        expect(tab.page.locator(".acesim b")).to_have_count(0)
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
    connection.request("GET", "/?tab", headers=headers)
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
        assert tab.column("Last")[:2] == ["2", "80"]  # ten steps of 0.1 from 1; 100 − 10 × 2
