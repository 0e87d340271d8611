r"""
Hamming weight distributions, from the trellis of a code or of its dual.
"""

from collections import deque

import numpy as np

from sage.rings.integer import Integer
from sage.rings.integer_ring import ZZ
from sage.rings.polynomial.polynomial_ring_constructor import PolynomialRing

from ..limits import check_cost
from .trellis import Trellis
from .trellis_shape import TrellisShape

DEFAULT_MAX_COST = 2 * 10**7  # edges, each a product of polynomials


def hamming_distribution(shape: TrellisShape, limit: float) -> list[Integer]:
    """Count the codewords of each Hamming weight from 0 to the length."""
    n, q = shape.code.n, shape.code.q
    dual_shape = TrellisShape(shape.code.dual)
    cheaper = min(shape, dual_shape, key=lambda each: (each.edges, each.code.cardinality()))
    check_cost("summing over the edges of the smallest trellis found", cheaper.edges, limit)

    x = PolynomialRing(ZZ, "x").gen()
    weights = []
    for alphabet in cheaper.alphabets:
        # A symbol stands for q / modulus residues, of which only symbol 0 has the residue 0.
        of_symbol = np.empty(alphabet.size, dtype=object)
        of_symbol.fill(q // alphabet.modulus * x)
        of_symbol[0] += 1 - x
        weights.append(of_symbol)
    enumerator = deque(Trellis(cheaper).state_sums(weights), maxlen=1)[0][0]

    if cheaper is dual_shape:  # MacWilliams
        enumerator = sum(
            count * (1 - x) ** weight * (1 + (q - 1) * x) ** (n - weight)
            for weight, count in enumerator.dict().items()
        ) // enumerator(1)
    return enumerator.padded_list(n + 1)
