"""Arithmetic over named values. A formula is parsed and walked, and never run as code."""

import ast
import re
from collections.abc import Callable, Mapping
from functools import lru_cache, reduce
from typing import Any

import numpy as np

from acesim.base import limits
from acesim.base.errors import listing

OPERATORS: dict[type, Callable[..., Any]] = {
    **{ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide},
    **{ast.FloorDiv: np.floor_divide, ast.Mod: np.mod, ast.Pow: np.power},
    **{ast.USub: np.negative, ast.UAdd: np.positive},
}
OF_ONE: dict[str, Callable[..., Any]] = {
    **{"abs": np.abs, "floor": np.floor, "ceil": np.ceil, "round": np.round},
    **{"sqrt": np.sqrt, "exp": np.exp, "log": np.log},
}
OF_SEVERAL: dict[str, Callable[..., Any]] = {"min": np.minimum, "max": np.maximum}
# A name in backticks, or a word. Words are replaced too, so that a column may be "yield".
NAME = re.compile(r"`([^`]+)`|(?<![\w.])([^\W\d]\w*)\b(?! *\()")
SPELLINGS = str.maketrans({"^": "**", "×": "*", "−": "-"})
ALLOWED = (
    "A formula has numbers, names, brackets, + - * / // % ** and the functions "
    f"{listing([*OF_SEVERAL, *OF_ONE])}. Put a name that has spaces or signs in `backticks`"
)

Step = tuple[Callable[..., Any], int] | str | float


class Formula:
    """Raises ValueError unless the text is plain arithmetic.

    Attributes:
        names: those that it needs a value for, in order.
    """

    def __init__(self, text: str) -> None:
        if len(text) > limits.FORMULA_CHARACTERS:
            raise ValueError(f"is past the limit of {limits.FORMULA_CHARACTERS:,} characters")
        stand_ins: dict[str, str] = {}

        def stand_in(found: re.Match[str]) -> str:
            return stand_ins.setdefault(found[1] or found[2], f"_{len(stand_ins)}") + " "

        plain = " ".join(NAME.sub(stand_in, text).translate(SPELLINGS).split())
        self.names, self._named = tuple(stand_ins), {own: name for name, own in stand_ins.items()}
        try:
            if re.search(r"[#'\"\\]", plain):  # which Python would skip, or warn about
                raise SyntaxError
            self._steps = self._in_order(ast.parse(plain, mode="eval").body)
        except (SyntaxError, OverflowError, RecursionError, MemoryError):
            raise ValueError(f"is not arithmetic. {ALLOWED}") from None

    def _in_order(self, node: ast.expr) -> list[Step]:
        """Each operation after its operands."""
        function: Callable[..., Any]
        match node:
            case ast.Constant(value=int() | float() as number):
                return [float(number)]
            case ast.Name(id=name) if name in self._named:
                return [self._named[name]]
            case ast.UnaryOp(op, operand) if type(op) in OPERATORS:
                function, operands = OPERATORS[type(op)], [operand]
            case ast.BinOp(left, op, right) if type(op) in OPERATORS:
                function, operands = OPERATORS[type(op)], [left, right]
            case ast.Call(ast.Name(id=name), [operand], []) if name.lower() in OF_ONE:
                function, operands = OF_ONE[name.lower()], [operand]
            case ast.Call(ast.Name(id=name), [_, _, *_] as operands, []) if (
                name.lower() in OF_SEVERAL
            ):
                function = OF_SEVERAL[name.lower()]
            case _:
                raise SyntaxError
        steps: list[Step] = []
        for operand in operands:
            steps += self._in_order(operand)
        return [*steps, (function, len(operands))]

    def value(self, values: Mapping[str, Any]) -> Any:
        """Of numbers or arrays. What does not exist, such as 1 / 0, comes out infinite or NaN."""
        stack: list[Any] = []
        with np.errstate(all="ignore"):
            for step in self._steps:
                if isinstance(step, tuple):
                    function, count = step
                    operands = stack[-count:]
                    stack[-count:] = [
                        reduce(function, operands) if count > 1 else function(*operands)
                    ]
                else:
                    stack.append(values[step] if isinstance(step, str) else step)
        return stack[0]


@lru_cache(256)
def parsed(text: str) -> Formula:
    return Formula(text)
