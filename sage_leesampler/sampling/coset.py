r"""
One discrete Gaussian, ready to draw from: a lattice, a width, a centre and a shift.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from sage.modules.free_module import FreeModule
from sage.modules.free_module_element import FreeModuleElement, vector
from sage.rings.integer_ring import ZZ
from sage.rings.rational import Rational

from .._kernels.pipeline import FloatShift, Pipeline
from ..geometry.basis import BasisInverse
from ..geometry.gaussian import Width
from ..integers import integer_array
from ..reals import ExactReal, exact_real, fixed_point
from .batch import draw_batch
from .coset_family import LARGEST_CENTRE
from .planner import Planner
from .randomness import SAGE_REFINER, sage_bytes


def sage_vector(entries: Sequence[ExactReal]) -> FreeModuleElement:
    """Return exact reals as an immutable vector, over ZZ if they are integers."""
    integral = all(isinstance(x, Rational) and x.denominator() == 1 for x in entries)
    return vector(ZZ, entries, immutable=True) if integral else vector(entries, immutable=True)


class CosetGaussian:
    """
    The law with support lattice + t and weight rho(x - c).

    For the point x = v + t, the kernels give the integers v + offsets. The offsets are t rounded,
    so that the kernels' output is x itself when t is integral, unless x would not fit in int64.
    """

    def __init__(
        self, planner: Planner, width: Width, c: Sequence[ExactReal], t: Sequence[ExactReal]
    ) -> None:
        self.c, self.t = c, t
        n = len(c)
        centre = [exact_real(a - b, "c - t") if b else a for a, b in zip(c, t, strict=True)]
        self._offsets = [(fixed_point(x, 1) + 1) >> 1 for x in t]
        self._fits = True
        for i, x in enumerate(centre):
            floor = fixed_point(x, 0)
            if abs(floor + self._offsets[i]) > LARGEST_CENTRE:
                self._offsets[i], self._fits = -floor, False
        rest = sage_vector([x - offset for x, offset in zip(t, self._offsets, strict=True)])
        self._rest = rest or None

        self.engine, stages = planner.prepare(width, centre, self._offsets)
        self.pipeline = Pipeline(stages, n)
        self._space = FreeModule(ZZ, n)
        self._element = self._space.element_class

    def vector(self) -> FreeModuleElement:
        point = self._element(self._space, self.pipeline.one(sage_bytes, SAGE_REFINER))
        if self._rest is not None:
            point = point + self._rest
        point.set_immutable()
        return point

    def points(self, size: int, rng: Any, threads: Any) -> np.ndarray:
        if not self._fits:
            raise ValueError(
                "with a centre beyond 2^62 the points do not fit in int64; "
                "call the sampler for exact vectors"
            )
        if self._rest is None:
            return draw_batch(self.pipeline, size, rng, threads)
        return draw_batch(self._float_pipeline, size, rng, threads).view(np.float64)

    def coefficients(self, inverse: BasisInverse, size: int, rng: Any, threads: Any) -> np.ndarray:
        rows = draw_batch(self.pipeline, size, rng, threads)
        inverse.solve_in_place(rows, integer_array(self._offsets))
        return rows

    @cached_property
    def _float_pipeline(self) -> Pipeline:
        shift = FloatShift(np.array([float(x) for x in self._rest or ()]))
        return Pipeline([*self.pipeline.stages, shift], self.pipeline.n)
