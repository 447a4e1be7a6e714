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

    def column(self, heading, version=0):
        """Of a version's table, by the start of its heading: each measure's cell."""
        read = "table => [...table.rows].map(row => [...row.cells].map(cell => cell.textContent))"
        header, *rows = self.page.locator(".numbers table").nth(version).evaluate(read)
        place = next(n for n, own in enumerate(header) if own.startswith(heading))
        return [row[place] for row in rows]

    @property
    def round(self):
        return int(re.sub(r"\D", "", self.page.locator(".round").text_content()))

    def reaches(self, round):
        expect(self.page.locator(".round")).to_have_text(f"Round {round:,}")

    def passes(self, round):
        read = "document.querySelector('.round').textContent.replace(/\\D/g, '')"
        self.page.wait_for_function(f"{read} >= {round}", timeout=3 * PATIENCE)

    def comes_to_rest(self):
        """Play has stopped, and the many runs have caught up."""
        expect(self.button("▶")).to_be_visible()
        expect(self.page.locator(".numbers")).not_to_contain_text(re.compile("More runs|many runs"))

    def button(self, start, within=None):
        """Or a fold's heading, by the start of its text."""
        text = re.compile(rf"^\s*{re.escape(start)}", re.IGNORECASE)
        return (within or self.page).locator("button", has_text=text)

    def press(self, start, within=None):
        self.button(start, within).click()

    def step(self):
        before = self.round
        self.press("Step")
        self.reaches(before + 1)

    def to_the_end(self, rounds=1000):
        self.press("To the end")
        self.reaches(rounds)

    def trader(self, name):
        return self.page.get_by_role("group", name=name, exact=True)

    def field(self, label, within=None):
        return (within or self.page).get_by_label(label, exact=True).locator("visible=true")

    def type(self, label, text, within=None):
        self.field(label, within).fill(text)
        self.field(label, within).press("Enter")

    def choose(self, label, choice):
        self.open_menu(label)
        self.options().get_by_role("option", name=choice, exact=True).click()
        expect(self.options()).to_have_count(0)

    def open_menu(self, label):
        menus = self.page.locator(
            ".v-select:visible", has=self.page.get_by_label(label, exact=True)
        )
        menus.click()
        # A long menu adds its items as it is scrolled.
        for _ in range(3):
            self.options().evaluate("menu => menu.scrollTop = menu.scrollHeight")
            self.page.wait_for_timeout(100)

    def options(self):
        return self.page.locator(".menuable__content__active")

    def shows(self, text):
        expect(self.page.locator(".acesim")).to_contain_text(text)

    def drag(self, label, share, pause=0):
        """A field's slider to so far along its track, in ten moves with a pause after each."""
        field = self.page.locator(".field:visible", has=self.page.get_by_label(label, exact=True))
        field.locator(".v-slider__thumb").hover()  # waits until it has stopped moving
        track = field.locator(".v-slider").bounding_box()
        start = field.locator(".v-slider__thumb").bounding_box()["x"]
        self.page.mouse.down()
        for tenth in range(1, 11):
            x = start + (track["x"] + share * track["width"] - start) * tenth / 10
            self.page.mouse.move(x, track["y"] + track["height"] / 2)
            self.page.wait_for_timeout(pause)
        value = float(field.locator(".v-slider__thumb-label").text_content())
        self.page.mouse.up()
        return value

    def open(self, *paths):
        self.page.locator("input[type=file]").set_input_files(paths)

    def download(self, button, folder=Path()):
        with self.page.expect_download() as coming:
            self.press(button, self.page.locator(".downloads"))
        path = folder / coming.value.suggested_filename
        coming.value.save_as(path)
        return path
