"""Sphinx's settings for the manual as a site. CONTRIBUTING.md gives the command.

The source is the whole repository, so a link means the same on the site as in the plain Markdown.
"""

import re
import shutil

from pygments.lexers import TextLexer

from acesim.base.version import __version__

project, release = "acesim", __version__
extensions = ["myst_nb"]
root_doc = "README"
include_patterns = [
    "README.md",
    "CONTRIBUTING.md",
    "CHANGELOG.md",
    "docs/*.md",
    "notebooks/*.ipynb",
]
exclude_patterns = [".*", "build", "results"]  # so that they are not even searched
highlight_language = "none"  # indented blocks are equations
smartquotes = False  # or --set would become a dash

myst_heading_anchors = 4  # named as GitHub names them
nb_execution_mode = "force"
nb_execution_in_temp = True
nb_execution_timeout = 600
nb_execution_raise_on_error = True
nb_output_stderr = "remove"  # progress, and the note that kernels are compiling

html_theme = "furo"
html_title = f"acesim {release}"
html_show_copyright = False
html_sourcelink_suffix = ""  # so that a notebook's source downloads as a notebook
html_static_path = ["site.css"]
html_css_files = ["site.css"]

ROW = re.compile(r"^\| (.+?) \| (\[.+) \|$", re.MULTILINE)
LINK = re.compile(r"\[(.+?)\]\((.+?)\)")


def add_navigation(app, page, source):
    """The README's table of pages is the menu, so Sphinx warns of a page that it leaves out."""
    if page == root_doc:
        for group, links in ROW.findall(source[0].partition("\n## Manual\n")[2]):
            entries = "\n".join(f"{title} <{path}>" for title, path in LINK.findall(links))
            source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {group}\n\n{entries}\n```\n"


def add_index(app, error):
    if error is None:
        shutil.copy(app.outdir / f"{root_doc}.html", app.outdir / "index.html")


def setup(app):
    app.add_lexer("csv", TextLexer)
    app.connect("source-read", add_navigation)
    app.connect("build-finished", add_index)
