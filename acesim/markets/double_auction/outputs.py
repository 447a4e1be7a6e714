"""The auction's own pictures and tables."""

from acesim.core.outputs import Picture, Record
from acesim.markets.double_auction.duration import price_duration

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
        f"{__package__}.power_pictures:plot_merit_order",
    ),
    Picture(
        "price-duration",
        "Price duration",
        "The last pass's prices, from the highest down.",
        f"{__package__}.power_pictures:plot_price_duration",
        draw_cases=f"{__package__}.power_pictures:plot_durations",
    ),
    Record("price_duration", "price", price_duration, last_pass=True),
)
