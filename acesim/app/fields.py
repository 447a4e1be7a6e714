"""One control, as a widget."""

from collections.abc import Callable
from typing import Any

import solara

from acesim.app.controls import Control, as_text, from_text
from acesim.inputs.series import Numbers

LONGEST_SERIES_SHOWN = 24

OnValue = Callable[[Any], None]


def _use_value(drawn: Any, value: Any, is_wrong: bool = False) -> None:
    """Given as a key of the widget, it could be set again with any frame, over what is typed."""

    def show() -> None:
        widget = solara.get_widget(drawn)
        if not is_wrong or widget.v_model == widget.trait_defaults("v_model"):
            widget.v_model = value  # or else what was refused stays in its field

    solara.use_effect(show, [value, is_wrong])


@solara.component
def _slider(control: Control, on_value: OnValue) -> Any:
    """It reports when it is let go, since every change starts the run again or strikes it."""
    assert control.slider is not None
    least, most, step = control.slider
    value = control.value if isinstance(control.value, int | float) else least
    drawn = solara.v.Slider(
        min=least,
        max=most,
        step=step,
        thumb_label=True,
        dense=True,
        hide_details=True,
    )
    solara.v.use_event(drawn, "change", lambda widget, event, chosen: on_value(chosen))
    _use_value(drawn, value)
    return drawn


@solara.component
def text_field(control: Control, on_value: OnValue, is_wrong: bool = False) -> Any:
    """What is typed counts on Enter, or on leaving the field. An empty field shows its default."""
    value, placeholder = control.value, as_text(control.default) or "automatic"
    numbers = value.get("values") if isinstance(value, dict) else None
    if isinstance(numbers, Numbers) and len(numbers) > LONGEST_SERIES_SHOWN:
        value, placeholder = None, "series"
    if isinstance(value, list) and len(value) > LONGEST_SERIES_SHOWN and isinstance(value[0], dict):
        placeholder, value = f"a list of {len(value):,}", None
    text = as_text(value)
    drawn = solara.v.TextField(
        label=control.label,
        placeholder=placeholder,
        error=is_wrong,
        dense=True,
        hide_details=True,
    )

    def report(widget: Any, event: str, data: Any) -> None:
        if widget.v_model != text or is_wrong:
            on_value(from_text(widget.v_model or ""))

    solara.v.use_event(drawn, "change", report)
    _use_value(drawn, text, is_wrong)
    return drawn


def problem_beside(problem: str) -> None:
    solara.Text(problem, classes=["wrong"]).key("problem")


@solara.component
def field(control: Control, on_value: OnValue, problem: str = "") -> None:
    with solara.Div(classes=["field"]):
        if control.choices:
            solara.Select(control.label, list(control.choices), control.value, on_value, dense=True)
        elif control.is_boolean:
            solara.Checkbox(label=control.label, value=bool(control.value), on_value=on_value)
        else:
            with solara.Div(classes=["beside"]):
                text_field(control, on_value, bool(problem))
                if control.slider:
                    _slider(control, on_value)
        problem_beside(problem)
        solara.Text(control.help, classes=["help"])
