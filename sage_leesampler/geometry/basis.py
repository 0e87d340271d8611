r"""
Coefficients of lattice vectors in a basis.
"""

import numpy as np

from sage.structure.element import Matrix

from ..integers import integer_rows

_ENTRIES_AT_ONCE = 2**15


def _magnitude(array: np.ndarray) -> int:
    return max(int(array.max()), -int(array.min()))


class BasisInverse:
    """The inverse of a square integer basis, applied exactly to many rows."""

    def __init__(self, basis: Matrix) -> None:
        inverse = basis.inverse()
        self._denominator = int(inverse.denominator())
        self._numerators = integer_rows(inverse * self._denominator, "the inverse")[0]
        self._gain = max(abs(self._numerators.astype(object)).sum(axis=0).max(), self._denominator)

    def solve_in_place(self, rows: np.ndarray, offsets: np.ndarray) -> None:
        """Replace each row by the coefficients of the lattice vector row - offsets."""
        if not len(rows):
            return
        # No partial sum passes the bound, so the fastest type that holds it is exact.
        bound = (_magnitude(rows) + _magnitude(offsets) + 1) * self._gain
        exact = np.float64 if bound < 2**53 else np.int64 if bound < 2**63 else object
        numerators = self._numerators.astype(exact)
        step = max(64, _ENTRIES_AT_ONCE // len(offsets))
        shifts = np.tile(offsets.astype(exact), (min(step, len(rows)), 1))
        divide = np.true_divide if exact is np.float64 else np.floor_divide
        for start in range(0, len(rows), step):
            block = rows[start : start + step]
            scaled = (block.astype(exact) - shifts[: len(block)]) @ numerators
            try:
                block[:] = divide(scaled, self._denominator, out=scaled)
            except OverflowError:
                raise ValueError("the coefficients in this basis do not fit in int64") from None
