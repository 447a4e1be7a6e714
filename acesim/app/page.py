"""The page. Everything that changes is held by hooks, so each tab has a model of its own."""

from collections.abc import Callable
from pathlib import Path

import solara
from mesa.visualization import SolaraViz
from mesa.visualization.utils import force_update

from acesim.app import launch
from acesim.app.setup import Setup, scenario_file
from acesim.app.sidebar import settings
from acesim.app.stage import Stage
from acesim.app.view import view
from acesim.base.errors import InputError

STYLE = Path(__file__).with_name("page.css").read_text(encoding="utf-8")
ROUNDS_A_FRAME, MILLISECONDS_BETWEEN_FRAMES = 5, 1
LEAST_SKIPPED, ROUNDS_UNSEEN = 1000, 10_000


def _opening() -> tuple[Setup, dict[str, object], Stage]:
    scenario, side_by_side = launch.OPENING
    setup = Setup.of(scenario).with_side_by_side(side_by_side)
    current = {"spec": setup.scenario()}
    return setup, {"current": current}, Stage(current)


@solara.component
def Page() -> None:  # noqa: N802 (Solara looks for this name)
    first_setup, parameters, first_stage = solara.use_memo(_opening, [])
    setup, stage = solara.use_reactive(first_setup), solara.use_reactive(first_stage)
    problem = solara.use_reactive("")

    def edit(change: Callable[[Setup], Setup]) -> None:
        """Invalid settings stay in their fields, and the last valid ones stay in play."""
        try:
            setup.value = change(setup.value)
            spec = setup.value.scenario()
        except InputError as error:
            problem.value = "\n".join(map(str, error.faults))
            return
        problem.value = ""
        parameters["current"]["spec"] = spec
        stage.value = Stage(parameters["current"])

    # The power of ten at or below a twentieth of the scenario's rounds.
    skipped = 10 ** (len(str(stage.value.spec.cases[0].rounds // 20)) - 1)
    skipped = min(max(skipped, LEAST_SKIPPED), 100 * LEAST_SKIPPED)

    def skip_ahead() -> None:
        for played in range(1, skipped + 1):
            stage.value.step()
            if played == skipped or (played % ROUNDS_UNSEEN == 0 and stage.value.running):
                force_update()

    def stop_when_closed() -> Callable[[], None]:
        return lambda: setattr(stage.peek(), "running", False)

    solara.use_effect(stop_when_closed, [])
    name = stage.value.spec.name
    with solara.Div(classes=["acesim"]):
        solara.Style(STYLE)
        solara.Title(f"{name} · acesim")
        SolaraViz(
            stage,
            model_params=parameters,
            name=f"acesim · {name}",
            play_interval=MILLISECONDS_BETWEEN_FRAMES,
            render_interval=ROUNDS_A_FRAME,
        )
        with solara.Sidebar():
            hint = "Each step and frame plays as many rounds as the render interval."
            solara.Text(hint, classes=["help"])
            with solara.Div(classes=["buttons"]):
                solara.Button(f"+{skipped:,} rounds", skip_ahead, small=True)
                files = {
                    "Scenario": (
                        f"{name}.toml",
                        lambda: scenario_file(stage.value.spec, stage.value.round),
                    ),
                    "Series": (f"{name}-series.csv", lambda: stage.value.series_file()),
                }
                for label, (filename, content) in files.items():
                    with solara.FileDownload(content, filename):
                        solara.Button(label, icon_name="mdi-download", small=True)
            settings(setup.value, launch.OPENING.scenario, edit)
        if problem.value:
            words = f"{problem.value}\nThe run keeps the last settings that were valid."
            solara.Error(words, classes=["problem"]).key("problem")
        view(stage).key("view")
