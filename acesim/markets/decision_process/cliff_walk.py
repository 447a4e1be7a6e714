"""The cliff walk."""

import numpy as np
from pydantic import Field

from acesim.base.parameters import Price, Share
from acesim.markets.decision_process.market import Definition, ProcessMarket
from acesim.markets.decision_process.solvers import Process

MOVES = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}


class CliffWalk(ProcessMarket):
    """Walk from one bottom corner to the other, past the cliff between (Sutton and Barto, 1998).

    A step into the cliff or the goal ends the episode, and a step into the edge stays in place.
    States are numbered row by row from the top left.
    """

    name = "cliff-walk"
    citation = (
        "Sutton, R. S. and Barto, A. G. (1998). Reinforcement Learning: An Introduction. MIT Press."
    )

    class Parameters(ProcessMarket.Parameters):
        discount: Share = Field(
            0.9, description="The discount factor γ of the benchmarks, and of rules that give none"
        )
        rows: int = Field(4, ge=2, le=30, description="The height of the grid")
        columns: int = Field(12, ge=2, le=30, description="The width of the grid")
        step_reward: Price = Field(
            -1.0, description="The reward for a step that ends in neither the cliff nor the goal"
        )
        cliff_reward: Price = Field(-100.0, description="The reward for a step into the cliff")
        goal_reward: Price = Field(0.0, description="The reward for the step into the goal")

    parameters: Parameters

    def define(self) -> Definition:
        keys = self.parameters
        self.grid = (keys.rows, keys.columns)
        rows, columns = np.indices(self.grid).reshape(2, -1)
        cells, start = len(rows), (keys.rows - 1) * keys.columns
        arriving = np.full(cells, keys.step_reward)
        arriving[start + 1 :], arriving[-1] = keys.cliff_reward, keys.goal_reward
        targets = np.array(
            [
                np.ravel_multi_index((rows + down, columns + right), self.grid, mode="clip")
                for down, right in MOVES.values()
            ]
        )
        process = Process(np.eye(cells)[targets], arriving[targets], range(start + 1, cells))
        names = [f"row {r + 1} column {c + 1}" for r, c in zip(rows, columns, strict=True)]
        return Definition(process, names, list(MOVES), np.eye(cells)[start])
