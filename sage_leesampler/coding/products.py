r"""
The span of the entrywise products of two codes.
"""

import numpy as np

from .howell import HowellForm, remainders, residues


def with_products(
    first: HowellForm, second: HowellForm, start: HowellForm | None = None
) -> HowellForm:
    """Return the least code that holds ``start`` and the product of any words of two codes."""
    q, n = first.q, first.n
    given = first.rows[:0] if start is None else start.rows
    if len(first.rows) * len(second.rows) <= 2 * n:
        products = (first.rows[:, None] * second.rows).reshape(-1, n)
        return HowellForm(np.vstack([given, products]), q)

    # Products of random words span nearly all of it. Parity checks then find what is missing.
    rng = np.random.default_rng(0)
    u, v = (
        _product(
            residues(rng.integers(min(q, 2**62), size=(n + 8, len(code.rows))), q), code.rows, q
        )
        for code in (first, second)
    )
    span = HowellForm(np.vstack([given, u * v]), q)
    for row in first.rows:
        products = remainders(row * second.rows, q)
        if (missing := _product(products, span.dual.rows.T, q).any(axis=1)).any():
            span = HowellForm(np.vstack([span.rows, products[missing]]), q)
    return span


def _product(left: np.ndarray, right: np.ndarray, q: int) -> np.ndarray:
    """Multiply matrices of residues, in floating point where that is exact."""
    if len(right) * q * q < 2**53:
        return residues((left.astype(np.float64) @ right.astype(np.float64)).astype(np.int64), q)
    return residues(left.astype(object) @ right.astype(object), q)
