"""The tournament's own pictures and tables."""

from acesim.core.outputs import Picture, Table

OUTPUTS = (
    Picture(
        "ranking",
        "Ranking",
        "Each entry's mean score over its matches.",
        f"{__package__}.pictures:plot_ranking",
    ),
    Picture(
        "matches",
        "Matches",
        "What the entry of each row scores against that of each column.",
        f"{__package__}.pictures:plot_matches",
    ),
    Picture(
        "shares",
        "Evolutionary tournament",
        "From equal shares, each entry grows in proportion to its score against the population.",
        f"{__package__}.pictures:plot_shares",
    ),
    Table(
        "ranking",
        f"{__package__}.standings:ranking",
        title="Ranking",
        shown=f"{__package__}.standings:ranking_shown",
        heading="The tournament",
    ),
    Table(
        "matches",
        f"{__package__}.standings:matches",
        title="Matches",
        note="What the entry of each row scores per round. matches.csv has the intervals.",
        shown=f"{__package__}.standings:matches_shown",
    ),
    Table("shares", f"{__package__}.standings:shares"),
)
