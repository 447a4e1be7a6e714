"""Reads from a function's bytecode what it takes from outside itself."""

import dis
from collections.abc import Iterator, Mapping
from types import CodeType
from typing import Literal, NamedTuple

LOADS = ("LOAD_FAST", "LOAD_DEREF", "LOAD_CLASSDEREF", "LOAD_FROM_DICT_OR_DEREF")
LOADS_OF_GLOBALS = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS")
STORES = ("STORE_FAST", "STORE_DEREF", "STORE_GLOBAL", "STORE_NAME")


class Use(NamedTuple):
    """`np.linalg.solve` is the global `np`, with two attributes."""

    source: Literal["global", "closure", "import"]
    name: str
    attributes: tuple[str, ...] = ()
    imports: str = ""  # the module that the statement loads: `a.b` where `import a.b` gives `a`

    def then(self, attribute: str) -> "Use":
        return self._replace(attributes=(*self.attributes, attribute))


def uses_in(code: CodeType) -> list[Use]:
    """Each once, in the order of the code, with those of the functions that it holds."""
    closure = {name: [Use("closure", name)] for name in code.co_freevars}
    return list(dict.fromkeys(_uses(code, closure)))


def _uses(code: CodeType, outer: Mapping[str, list[Use]]) -> Iterator[Use]:
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    bound = {name: outer[name] for name in code.co_freevars if name in outer}
    for step, imported in _imports(steps):
        if step.opname.startswith(("STORE_FAST", "STORE_DEREF")):
            name = _names(step)[0]
            bound[name] = [*bound.get(name, ()), imported]
            # The statement must succeed on a worker, even if the name is never used.
            yield imported._replace(attributes=(*imported.attributes, "__name__"))
        else:
            yield imported
    pending: list[Use] = []
    for step in steps:
        if step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            pending = [use.then(step.argval) for use in pending]
            continue
        yield from pending
        pending = []
        if step.opname in LOADS_OF_GLOBALS:
            pending = [Use("global", step.argval)]
        elif step.opname.startswith(LOADS) or step.opname == "STORE_FAST_LOAD_FAST":
            *others, last = _names(step)
            yield from (use for name in others for use in bound.get(name, ()))
            pending = bound.get(last, [])
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _uses(constant, bound)


def _names(step: dis.Instruction) -> tuple[str, ...]:
    """From Python 3.13, one instruction may stand for two."""
    return step.argval if isinstance(step.argval, tuple) else (step.argval,)


def _imports(steps: list[dis.Instruction]) -> Iterator[tuple[dis.Instruction, Use]]:
    """What each import statement gives, with the instruction that stores it."""
    module = given = None
    for place, step in enumerate(steps):
        if step.opname == "IMPORT_NAME":
            level, names = (before.argval for before in steps[place - 2 : place])
            whole = "." * level + step.argval
            given = Use("import", whole if names else whole.partition(".")[0], imports=whole)
            module = given if names else None
        elif step.opname == "IMPORT_FROM" and (parent := module or given):
            given = parent.then(step.argval)
        elif given and step.opname.startswith(STORES):
            yield step, given
            given = None
