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


def test_a_plain_list_is_told_what_to_write():
    assert "Actions.grid(price=[1, 2.5])" in refusal(Actions, [1, 2.5])
    assert "Actions.grid(price=[0, 1, 2, 3, 4, ...])" in refusal(Actions, range(9))
    assert "Actions.labelled(['C', 'D'])" in refusal(Actions, ["C", "D"])
