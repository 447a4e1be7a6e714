import numba
import numpy as np
import pytest
from scipy import stats

from acesim.kernels.draws import Clock, Draws, philox


# The known-answer vectors of Random123 (Salmon, Moraes, Dror and Shaw, 2011) for Philox4x32-10.
@pytest.mark.parametrize(
    ("counter", "key", "expected"),
    [
        ((0, 0, 0, 0), (0, 0), (0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8)),
        ((2**32 - 1,) * 4, (2**32 - 1,) * 2, (0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD)),
        (
            (0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344),
            (0xA4093822, 0x299F31D0),
            (0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1),
        ),
    ],
)
def test_philox_gives_its_published_outputs(counter, key, expected):
    lanes = np.array(counter, np.uint32)[:, None].repeat(37, axis=1)  # a vector loop and a rest
    numba.njit(philox)(lanes, 0, *key, words := np.empty_like(lanes))
    assert (expected == words.T).all()


def draws(seed=0, owner="rule", traders=(0,), runs=range(20_000), round=1):
    return Draws(seed, owner, np.array(traders), Clock(np.array(runs), round))


@pytest.mark.parametrize(
    "neighbour",
    [
        lambda: draws(seed=1).uniform("a"),
        lambda: draws(runs=range(1, 20_001)).uniform("a"),
        lambda: draws(traders=(1,)).uniform("a"),
        lambda: draws(owner="market").uniform("a"),
        lambda: draws().uniform("b"),
        lambda: draws(round=2).uniform("a"),
        lambda: draws(round=5).uniform("a"),
        lambda: draws().uniform("a", 2)[:, 1],
        lambda: draws().common.uniform("a"),
        lambda: draws().integers("a", 2**20) / 2**20,
        lambda: stats.norm.cdf(draws().normal("a")),
    ],
)
def test_draws_that_differ_in_one_key_are_uniform_and_independent(neighbour):
    cells, *_ = np.histogram2d(draws().uniform("a")[0], neighbour()[0], 8, [(0, 1), (0, 1)])
    assert stats.chisquare(cells.ravel()).pvalue > 1e-4


def test_a_draw_does_not_depend_on_its_company_or_on_earlier_draws():
    clock = Clock(np.arange(50))
    together = Draws(7, "rule", np.arange(4), clock)
    for clock.round in [*range(300), 17, 2]:
        alone = draws(seed=7, traders=[2], runs=[31], round=clock.round)
        assert together.uniform("a")[2, 31] == alone.uniform("a")[0, 0]
    assert together.generator("a", 2, 31).random() == alone.generator("a", 0, 0).random()


def test_generators_differ_in_every_key():
    keys = [{}, {"seed": 1}, {"traders": [1]}, {"runs": [1]}, {"round": 2}]
    firsts = [draws(**key).generator("a", 0, 0).random() for key in keys]
    assert len({*firsts, draws().generator("b", 0, 0).random()}) == 6


def test_integers_take_a_bound_for_each_trader():
    values = draws(traders=(0, 1)).integers("a", [2, 5])
    assert [sorted(set(row)) for row in values] == [[0, 1], [0, 1, 2, 3, 4]]


def test_draws_for_a_few_depend_on_who_asks_and_not_on_who_else_does():
    def draws(runs, traders, positions, items, round=3):
        source = Draws(1, "rule", np.arange(2), Clock(np.array(runs), round))
        return source.uniform_at("x", np.array(traders), np.array(positions), items, (2, 3))

    many = draws([4, 9], [0, 1, 1, 1], [1, 1, 1, 0], np.array([0, 0, 1, 0]))
    assert np.array_equal(many[2], draws([9], [1], [0], 1)[0])
    assert len(np.unique([many, draws([4, 9], [0, 1, 1, 1], [1, 1, 1, 0], np.arange(4), 4)])) == 48


def test_those_on_a_list_draw_what_they_would_among_all():
    source, count = draws(traders=(3, 5), runs=range(40)), 50
    everyone = np.indices((2, 40, 3)).reshape(3, -1)
    chosen = np.arange(240)[::-1].copy()
    some = source.uniform_at("x", *everyone, (7,), among=(chosen, np.array([count])))
    assert np.array_equal(some[:count], source.uniform_at("x", *everyone, (7,))[chosen[:count]])
