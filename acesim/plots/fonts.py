"""Finds installed fonts for the letters that Matplotlib's own font lacks, such as Japanese."""

import contextlib
import unicodedata
from functools import cache, lru_cache

import matplotlib
from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.text import Text

NO_FONT = (
    "Some letters may show as boxes, since no installed font had them. The Noto fonts have most "
    "scripts."
)


def fit_fonts(artist: Artist) -> bool:
    """Give all the text of a Figure or Axes the fonts that it needs. False if some is missing."""
    texts: list[Text] = artist.findobj(Text)
    words = "".join(text.get_text() for text in texts)
    # Marks that only join or direct other letters need no font.
    letters = {own for own in words if not own.isascii() and unicodedata.category(own) != "Cf"}
    usual = tuple(matplotlib.rcParams["font.family"])
    more, is_whole = _families(frozenset(letters), usual)
    for text in texts if more else ():
        text.set_fontfamily(list(dict.fromkeys([*text.get_fontfamily(), *more])))
    return is_whole


@lru_cache(256)
def _families(letters: frozenset[str], usual: tuple[str, ...]) -> tuple[tuple[str, ...], bool]:
    """Few families to add to the usual ones, and whether they have every letter."""
    for family in usual:
        path = font_manager.findfont(font_manager.FontProperties(family=[family]))
        letters -= _among(letters, path)
    if not letters:
        return (), True
    having = {family: _among(letters, path) for family, path in _installed().items()}
    chosen = []
    while having and letters:
        best = max(having, key=lambda family: len(having[family] & letters))
        if not having[best] & letters:
            break
        chosen.append(best)
        letters -= having[best]
    return tuple(chosen), not letters


def _among(letters: frozenset[str], path: str) -> frozenset[str]:
    try:
        font = font_manager.get_font(path)
    except (OSError, RuntimeError):  # removed since Matplotlib listed it
        return frozenset()
    return frozenset(letter for letter in letters if font.get_char_index(ord(letter)))


@cache
def _installed() -> dict[str, str]:
    """The file of each upright family, those without serifs first."""
    manager = font_manager.fontManager
    # Matplotlib lists the fonts only once, so it misses one that is installed to mend a picture.
    for path in set(font_manager.findSystemFonts()) - {own.fname for own in manager.ttflist}:
        with contextlib.suppress(OSError, RuntimeError, ValueError):  # such as a bitmap font
            manager.addfont(path)
    # A font of last resort claims every letter, and draws a box for it.
    fonts = [
        own for own in manager.ttflist if "lastresort" not in own.name.replace(" ", "").lower()
    ]
    fonts.sort(key=lambda own: ("Sans" not in own.name and "Gothic" not in own.name, own.name))
    return {own.name: own.fname for own in fonts if own.style == "normal"}
