r"""
The inverse of an integer basis, and the coefficients of lattice vectors.
"""

import math
from collections.abc import Callable
from fractions import Fraction

import numpy as np

from sage.arith.misc import previous_prime
from sage.rings.rational_field import QQ

from ..coding.howell import HowellForm
from ..integers import integer_rows, sage_matrix

_ENTRIES_AT_ONCE = 2**15


def _magnitude(array: np.ndarray) -> int:
    return max(int(array.max()), -int(array.min()))


def _rounded_inverse(basis: np.ndarray) -> tuple[np.ndarray, int] | None:
    """Read the inverse off the floating-point one, if an exact product confirms it."""
    if basis.dtype == object:
        return None
    floats = basis.astype(np.float64)
    try:
        inverse = np.linalg.inv(floats)
    except np.linalg.LinAlgError:
        return None
    # While the numerators stay below this, their product with the basis is exact in doubles.
    room = 2.0**52 / np.abs(floats).sum(axis=0).max()
    denominator = 1
    while np.abs(scaled := denominator * inverse).max() < room - 1:
        numerators = scaled.round()
        worst = np.abs(scaled - numerators).max()
        if np.array_equal(numerators @ floats, denominator * np.eye(len(basis))):
            common = math.gcd(denominator, np.gcd.reduce(numerators.astype(np.int64), axis=None))
            return numerators.astype(np.int64) // common, denominator // common
        denominator *= max(2, Fraction(worst).limit_denominator(2**20).denominator)
    return None


def independent_rows(rows: np.ndarray) -> np.ndarray:
    """Return n independent rows of length n, the sparsest if there is a choice."""
    n = rows.shape[1]
    by_weight = rows[np.argsort((rows != 0).sum(axis=1), kind="stable")]
    # Rows that are independent mod p are independent, and only a few primes miss such rows.
    prime, rank = 2**30, None
    while True:
        prime = int(previous_prime(prime))
        chosen = HowellForm(by_weight.T, prime).columns
        if len(chosen) == n:
            return by_weight[chosen]
        rank = sage_matrix(rows, QQ).rank() if rank is None else rank
        if rank < n:
            raise ValueError(
                f"the lattice must have full rank, but it has rank {rank} in dimension {n}"
            )


class BasisInverse:
    """
    The inverse of an integer basis, as numerators over their least common denominator.

    Before any slow work, ``vet`` is shown a divisor of the denominator of one row, and may raise.
    """

    def __init__(self, basis: np.ndarray, vet: Callable[[int], None] | None = None) -> None:
        # The lattices of codes have small inverses, which FLINT finds 20 times more slowly.
        inverse = _rounded_inverse(basis)
        if inverse is None:
            square = sage_matrix(basis)
            if vet:
                probe = sage_matrix(np.random.default_rng(0).integers(2**16, size=(len(basis), 1)))
                vet(max(int(x.denominator()) for x in square.solve_right(probe).list()))
            exact = square.inverse()
            denominator = exact.denominator()
            inverse = integer_rows(exact * denominator, "the inverse")[0], int(denominator)
        self._numerators, self.denominator = inverse

    def solve_in_place(self, rows: np.ndarray, offsets: np.ndarray) -> None:
        """Replace each row by the coefficients of the lattice vector row - offsets."""
        if not len(rows):
            return
        # No partial sum passes the bound, so the fastest type that holds it is exact.
        gain = max(len(offsets) * _magnitude(self._numerators), self.denominator)
        bound = (_magnitude(rows) + _magnitude(offsets) + 1) * gain
        exact = np.float64 if bound < 2**53 else np.int64 if bound < 2**63 else object
        numerators = self._numerators.astype(exact)
        step = max(64, _ENTRIES_AT_ONCE // len(offsets))
        shifts = np.tile(offsets.astype(exact), (min(step, len(rows)), 1))
        divide = np.true_divide if exact is np.float64 else np.floor_divide
        for start in range(0, len(rows), step):
            block = rows[start : start + step]
            scaled = (block.astype(exact) - shifts[: len(block)]) @ numerators
            try:
                block[:] = divide(scaled, self.denominator, out=scaled)
            except OverflowError:
                raise ValueError("the coefficients in this basis do not fit in int64") from None
