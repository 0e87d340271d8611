r"""
Step 1 by the ``profile`` engine, the sampler of Bollauf, Lie and Ling.

When t - c is integral, the mass of the coset of a word depends on its Lee profile alone: it is the
product of theta_j^n_j, with theta_j the mass of qZ + j. So draw a profile in proportion to its
count times that product, and then a uniform word with that profile.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from sage.rings.integer import Integer
from sage.rings.real_arb import RealBall

from .._kernels.inversion import Table
from .._kernels.pipeline import Stage
from .._kernels.profile_words import ProfileWords
from ..coding.counting.method import HIGHEST_COST, Coset
from ..coding.counting.planner import cheapest
from ..coding.counting.statistics import LeeProfile
from ..coding.trellis_shape import Alphabet
from ..limits import approximately, check_cost
from ..workers import Workers
from .coordinate_step import COST_OF_A_COSET, CoordinateStep
from .profile_classes import ProfileClasses
from .refinement import thresholds

# Samplers count costs in trellis edges.
_STEPS_PER_EDGE, _BYTES_PER_EDGE = 64, 22
_STEPS_PER_CLASS, _BYTES_PER_CLASS = 10_000, 800

_WEIGHT_ERROR = 4 * 2.0**-53  # balls within 2^-60 of the total, rounded to doubles


class ProfileEngine:
    """
    Draws the codewords v for one integral centre, as the words v - centre of a coset.

    No class may take more than ``effort`` steps a coordinate to draw from.
    """

    name = "profile"

    def __init__(self, coset: Coset, limit: float, effort: int) -> None:
        q, n = coset.code.q, coset.code.n
        statistic, workers = LeeProfile(q, n), Workers()

        def check(work: str, steps: int, memory: int) -> None:
            cost = max(steps // _STEPS_PER_EDGE, memory // _BYTES_PER_EDGE) + COST_OF_A_COSET * q
            job = f"{work} among {approximately(coset.size)} codewords for the profile engine"
            check_cost(job, cost, limit, HIGHEST_COST // _STEPS_PER_EDGE)

        method = cheapest(coset, statistic, rival=limit * _STEPS_PER_EDGE)
        check(
            "counting the profiles",
            method.steps + method.most_terms * _STEPS_PER_CLASS,
            method.memory + method.most_terms * (_BYTES_PER_CLASS + 16 * statistic.classes),
        )
        with workers.job(method.steps):
            terms = method.count(workers)
        order = np.lexsort(terms.keys.T)  # whichever way they were counted
        counts = np.array(terms.counts(), dtype=object)[order].tolist()
        self._profiles, self._counts = statistic.profiles(terms.keys[order]), counts

        self._classes = ProfileClasses(coset, self._profiles, counts, effort * n)
        check("finding the words with rare profiles", self._classes.steps, self._classes.memory)
        with workers.job(self._classes.steps):
            self._sources = self._classes.sources(workers)
        self.alphabets = [Alphabet(column, q, 1) for column in range(n)]

    def stages(self, step: CoordinateStep) -> list[Stage]:
        """Return the choice of a word, for the coset masses of a coordinate step."""
        q = self.alphabets[0].modulus
        centre = [int(x) % q for x in step.centre]

        @lru_cache(maxsize=1)
        def masses(precision: int) -> np.ndarray:
            return self._masses(np.roll(step.exact_masses(precision)[0], -centre[0]))

        def law(_row: int, precision: int) -> Iterator[RealBall]:
            return thresholds(masses(precision), masses(precision).sum())

        precision = 80
        while (total := masses(precision).sum()).accuracy() < 62:
            precision *= 2
        negligible = total >> 1000
        shares = np.array([float(m / total) if m > negligible else 0.0 for m in masses(precision)])
        # A tenth over the mean: the number of trials varies more than the pipeline allows for.
        random_words = 1.1 * shares @ self._classes.random_words

        sources, source_of, images = self._sources
        handles = [of[(images + x) % q] for of, x in zip(step.handles, centre, strict=True)]
        table = Table(shares[None], _WEIGHT_ERROR, law)
        return [ProfileWords(table, sources, source_of, np.stack(handles, axis=1), random_words)]

    def _masses(self, thetas: Sequence[RealBall] | np.ndarray) -> np.ndarray:
        """Return count * prod(theta_j^n_j) for each profile."""
        masses = np.fromiter(map(Integer, self._counts), dtype=object)
        for theta, numbers in zip(thetas, self._profiles.T, strict=False):
            present = np.flatnonzero(numbers)
            exponents, which = np.unique(numbers[present], return_inverse=True)
            masses[present] *= np.fromiter((theta**k for k in exponents.tolist()), object)[which]
        return masses
