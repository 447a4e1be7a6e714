from support import refusal

from acesim import Actions


def test_a_grid_varies_its_last_axis_fastest():
    grid = Actions.grid(price=[1, 2, 3], quantity=[10, 20])
    assert len(grid) == 6
    assert grid.values("price").tolist() == [1, 1, 2, 2, 3, 3]
    assert grid.nearest(price=2.2, quantity=19) == 3
    assert grid.label(3) == "price = 2, quantity = 20"
    assert "price, quantity" in refusal(grid.nearest, price=1)


def test_labels_name_their_actions():
    actions = Actions.labelled(["C", "D"])
    assert (len(actions), actions.label(1)) == (2, "D")
