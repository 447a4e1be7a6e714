"""A caption follows from what was drawn: a plot leaves remarks on its Axes as it draws."""

from weakref import WeakKeyDictionary

from matplotlib.axes import Axes

_REMARKS: WeakKeyDictionary[Axes, dict[str, None]] = WeakKeyDictionary()


def remark(ax: Axes, sentence: str) -> None:
    """Add to the caption a sentence that is true of this drawing, but not of every one."""
    _REMARKS.setdefault(ax, {})[sentence] = None


def caption(help: str, *axes: Axes) -> str:
    """`help`, and the remarks since the last call. So each frame of the app gets its own."""
    help += "." * (help[-1:] not in ".?!")  # that of a measure has no full stop
    remarks = (sentence for ax in axes for sentence in _REMARKS.pop(ax, ()))
    return " ".join(filter(None, dict.fromkeys([help, *remarks])))
