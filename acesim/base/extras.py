"""Features whose libraries are installed only on request."""

from importlib.util import find_spec

from acesim.base.errors import InputError

MODULES = {
    "deep": ("jax", "optax"),
    "cluster": ("distributed",),
    "rl": ("pettingzoo", "gymnasium"),
}


def require(extra: str, what: str) -> None:
    """Refuse `what` unless the extra is installed. Nothing is imported."""
    if not all(map(find_spec, MODULES[extra])):
        raise InputError(
            f'{what} needs the extra "{extra}": in the clone, run pip install -e ".[{extra}]"'
        )
