"""The auction's own pictures and tables."""

from acesim.core.outputs import Picture
from acesim.markets.exchange.outputs import OUTPUTS as SHARED

OUTPUTS = (
    Picture(
        "supply-demand",
        "Supply and demand",
        "The last round's offers, beside true values and costs.",
        f"{__package__}.supply_demand:plot_supply_demand",
    ),
    Picture(
        "merit-order",
        "Merit order",
        "The units from the cheapest to the dearest, each as wide as its capacity.",
        f"{__package__}.merit_order:plot_merit_order",
    ),
    *SHARED,
)
