"""Starts `acesim viz` and drives it in Chromium: for the tests, a benchmark and the README."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import expect, sync_playwright

CHROMIUM = os.environ.get("ACESIM_CHROMIUM") or next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
PATIENCE = 90_000  # milliseconds; the first model may have to compile
expect.set_options(timeout=PATIENCE)

# The server, which is stopped from looking up or calling any other machine, and says that it tried.
WATCHED_SERVER = """
import sys

def watch(event, given):
    if event in ("socket.connect", "socket.getaddrinfo"):
        host = given[1][0] if event == "socket.connect" else given[0]
        if host not in ("127.0.0.1", "localhost", "::1"):
            print("left loopback:", host, file=sys.stderr, flush=True)
            raise OSError("no network")

sys.addaudithook(watch)
"""
COMMAND = "from acesim.cli.main import main; main()"


@contextmanager
def server(*arguments, script=COMMAND):
    """Gives its URL. It must stop on Ctrl+C, having printed no warning or error."""
    options = ["viz", "--no-open", "--port", "0", *arguments]
    command = [sys.executable, "-c", WATCHED_SERVER + script, *options]
    with tempfile.TemporaryFile("w+") as errors:
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True) as process:
            try:
                if found := re.search(r"http://\S+", process.stdout.readline()):
                    yield found[0]
                process.send_signal(signal.SIGINT)
                process.wait(30)
            finally:
                process.kill()
        errors.seek(0)
        printed = [line for line in errors if "compiling" not in line and "font cache" not in line]
    assert (process.returncode, "".join(printed)) == (0, ""), "".join(printed)


@contextmanager
def chromium():
    """A browser with no network. Any request that would leave loopback is an error."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        context = browser.new_context(viewport={"width": 1366, "height": 768})
        context.set_default_timeout(PATIENCE)
        outside = []

        def leaves(url):
            return urlsplit(url).scheme != "blob" and urlsplit(url).hostname != "127.0.0.1"

        context.route(leaves, lambda route: (outside.append(route.request.url), route.abort()))

        # Only watched: routing a socket would pass every frame of the app through Python.
        def watch(socket):
            outside.extend(filter(leaves, [socket.url]))

        context.on("page", lambda page: page.on("websocket", watch))
        yield context
        browser.close()
    assert outside == []


class Tab:
    def __init__(self, context, url):
        self.page = context.new_page()
        self.page.goto(url)
        self.reaches(0)

    @property
    def rows(self):
        """The table of numbers, as text."""
        read = "rows => rows.map(row => [...row.children].map(cell => cell.textContent))"
        return self.page.eval_on_selector_all(".numbers tr", read)

    @property
    def round(self):
        return int(re.sub(r"\D", "", self.rows[0][0]))

    def reaches(self, round):
        expect(self.page.locator(".numbers th").first).to_have_text(f"Round {round:,}")

    def passes(self, round):
        read = "document.querySelector('.numbers th').textContent.replace(/\\D/g, '')"
        self.page.wait_for_function(f"{read} >= {round}", timeout=3 * PATIENCE)

    def press(self, button):
        """A button, or a fold's heading, by the start of its text."""
        text = re.compile(rf"^\s*{re.escape(button)}", re.IGNORECASE)
        self.page.locator("button", has_text=text).click()

    def step(self, button="Step", rounds=5):
        before = self.round
        self.press(button)
        self.reaches(before + rounds)

    def field(self, label):
        return self.page.get_by_label(label, exact=True).locator("visible=true")

    def type(self, label, text):
        self.field(label).fill(text)
        self.field(label).press("Enter")

    def choose(self, label, choice):
        self.page.locator(
            ".v-select:visible", has=self.page.get_by_label(label, exact=True)
        ).click()
        menu = self.page.locator(".menuable__content__active")
        # A long menu adds its items as it is scrolled.
        option = menu.get_by_role("option", name=choice, exact=True)
        for _ in range(50):
            menu.evaluate("menu => menu.scrollTop = menu.scrollHeight")
            if option.count():
                break
            self.page.wait_for_timeout(100)
        option.click()

    def shows(self, text):
        expect(self.page.locator(".acesim")).to_contain_text(text)

    def slide(self, slider, share):
        """Click that far along a slider's track."""
        track = slider.locator(".v-slider")
        track.hover()  # waits until it has stopped moving
        box = track.bounding_box()
        self.page.mouse.click(box["x"] + share * box["width"], box["y"] + box["height"] / 2)

    def set_rounds_a_frame_to_most(self):
        self.slide(self.page.locator(".v-input__slider", has_text="Render Interval"), 0.999)

    def download(self, button, folder=Path()):
        with self.page.expect_download() as coming:
            self.press(button)
        path = folder / coming.value.suggested_filename
        coming.value.save_as(path)
        return path
