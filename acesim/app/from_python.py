"""`acesim.viz`. The server has a process of its own, since Solara would take over a notebook's."""

import socket
from contextlib import suppress

from acesim.app import launch, server
from acesim.base.registry import is_built_in
from acesim.runner.own_code.sending import Packer, Unpacked
from acesim.runner.processes import processes
from acesim.scenario.catalog import MARKETS, RULES
from acesim.scenario.files import ScenarioLike, as_scenario


def viz(
    scenario: ScenarioLike | None = None, *, port: int = 8765, open_browser: bool = True
) -> None:
    """Watch a scenario live in the browser, until you interrupt it.

    Rules and markets of your own that are defined by now are there too.
    """
    opening = launch.Opening(as_scenario(scenario or launch.NPT), side_by_side=scenario is None)
    own = [
        kind for kind in (*MARKETS.members(), *RULES.members()) if not is_built_in(kind.__module__)
    ]
    sent = Packer(own).pack((opening, own))
    with server.listen(port) as listener, processes(1) as process, suppress(KeyboardInterrupt):
        print(f"acesim is at {server.url_of(listener)}  (interrupt to stop it)", flush=True)
        process.submit(_serve, sent, listener, open_browser).result()


def _serve(sent: bytes, listener: socket.socket, open_browser: bool) -> None:
    with Unpacked(sent) as (launch.OPENING, own):
        for kind in own:  # a class that comes by value does not register itself
            kind.registry.add(kind.name, kind)
        server.serve(listener, open_browser)
