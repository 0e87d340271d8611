r"""
The default source of randomness: Sage's random state, or in a forked process a stream of its own.

A fork copies Sage's state, so all children would repeat each other. Each instead draws from a
generator seeded by Sage's seed and by which fork it is, until it sets a seed itself. Sage's own
state is neither advanced nor replaced.
"""

import os
import random
from dataclasses import dataclass

from sage.misc.randstate import current_randstate, randstate


@dataclass
class _Lineage:
    """Setting a seed makes a new ``state``. ``name`` is that seed, and the forks that led here."""

    state: randstate | None = None
    name: str = ""
    forks: int = 0
    generator: random.Random | None = None


_lineage = _Lineage()


def _count_fork() -> None:
    global _lineage
    if (state := current_randstate()) is not _lineage.state:
        _lineage = _Lineage(state, f"{int(state.seed()):x}")
    _lineage.forks += 1


def _start_child() -> None:
    global _lineage
    name = f"{_lineage.name}/{_lineage.forks}"
    _lineage = _Lineage(_lineage.state, name, 0, random.Random(name))


os.register_at_fork(before=_count_fork, after_in_child=_start_child)


def python_random() -> random.Random:
    """Return the generator for single draws."""
    state = current_randstate()
    return (state is _lineage.state and _lineage.generator) or state.python_random()


def fresh_seed() -> int:
    """Draw a seed for a batch."""
    state = current_randstate()
    if state is _lineage.state and _lineage.generator:
        return _lineage.generator.getrandbits(128)
    return state.long_seed()
