"""The pictures and tables that every exchange has."""

from acesim.core.outputs import Picture, Record
from acesim.markets.exchange.duration import price_duration

OUTPUTS = (
    Picture(
        "price-duration",
        "Price duration",
        "The last pass's prices, from the highest down.",
        f"{__package__}.duration_pictures:plot_price_duration",
        draw_cases=f"{__package__}.duration_pictures:plot_durations",
    ),
    Picture(
        "storage",
        "Storage",
        "What all storage holds through the last round, and above it the price.",
        f"{__package__}.storage_picture:plot_storage",
    ),
    Record("price_duration", "price", price_duration, last_pass=True),
)
