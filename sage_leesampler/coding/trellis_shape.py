r"""
The size of a code's minimal trellis, known before it is built.
"""

from collections.abc import Sequence
from typing import NamedTuple

from .howell import HowellForm


class Alphabet(NamedTuple):
    """
    What a coordinate can hold: symbol a stands for the coset a * spacing + modulus * Z.

    The modulus is the least m with m * e_column in the lattice, so it may be far below q.
    """

    column: int
    modulus: int
    spacing: int

    @property
    def size(self) -> int:
        return self.modulus // self.spacing


class TrellisShape:
    """
    The minimal trellis of a code whose coordinates are taken in some order.

    Position i has ``alphabets[i]``, and ``branches[i]`` edges leave each of the ``states[i]``
    states before it. ``code`` has its coordinates in this order.
    """

    def __init__(self, code: HowellForm, order: Sequence[int] | None = None) -> None:
        order = range(code.n) if order is None else order
        self.code = code = code.restricted(order)
        q, dual = code.q, code.dual
        self.alphabets = [
            Alphabet(int(column), q // dual_gcd, gcd)
            for column, gcd, dual_gcd in zip(
                order, code.column_gcds(), dual.column_gcds(), strict=True
            )
        ]
        self.states = [1]
        self.branches: list[int] = []
        for alphabet, d, dual_d in zip(
            self.alphabets, code.diagonal(), dual.diagonal(), strict=True
        ):
            self.branches.append(alphabet.modulus // d)
            # The lower triangular Hermite form of the code has q / dual_d on its diagonal.
            self.states.append(self.states[-1] * q // (d * dual_d))
        self.edges = sum(s * b for s, b in zip(self.states, self.branches, strict=False))
        self.cosets = sum(alphabet.size for alphabet in self.alphabets)
