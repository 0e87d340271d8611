r"""
The discrete Gaussian on a q-ary lattice or one of its cosets, as a Sage sampler.
"""

from functools import cached_property
from typing import Any

import numpy as np

from sage.modules.free_module_element import FreeModuleElement
from sage.rings.real_mpfr import RealField, RealNumber
from sage.stats.distributions.discrete_gaussian_lattice import (
    DiscreteGaussianDistributionLatticeSampler,
)
from sage.structure.element import Matrix

from ..coding.reading import is_nonlinear
from ..geometry.basis import BasisInverse
from ..geometry.constructions import code_and_basis, hermite_basis
from ..geometry.gaussian import Width
from ..integers import integer, integer_rows, sage_matrix
from ..limits import cost_limit
from ..reals import enclose, exact_vector
from .coset import CosetGaussian, sage_vector
from .planner import DEFAULT_MAX_COST, Planner, check_modulus, check_request

_RR = RealField(53)


class DiscreteGaussianDistributionCosetSampler(DiscreteGaussianDistributionLatticeSampler):
    r"""
    The exact discrete Gaussian on a lattice `\Lambda \subseteq \ZZ^n` or one of its cosets.

    A point `x \in \Lambda + t` is drawn with probability proportional to
    `\exp(-\pi \|x - c\|^2 / s^2) = \exp(-\|x - c\|^2 / (2\sigma^2))`, at any width.

    INPUT:

    - ``B`` -- a lattice of full rank: an ``IntegerLattice``, a module over ``ZZ``, integer rows
      that generate it, or a code, which stands for its Construction A. A
      :class:`MultilevelCode` stands for its periodic set, even if that is no lattice.
    - ``sigma``, ``s`` -- (default: ``sigma=1``) the width, given one way or the other;
      `s = \sigma \sqrt{2\pi}`
    - ``c`` -- (default: the origin) the centre, a real vector
    - ``t`` -- (default: the origin) the shift, a real vector
    - ``algorithm`` -- (default: ``None``, the cheapest) the engine that draws the codewords:
      ``"trellis"``; or, if ``t - c`` is integral, the paper's ``"profile"`` and ``"multilevel"``
    - ``max_cost`` -- (default: `10^8`) the most set-up to accept, in trellis edges of about
      22 bytes and 64 ns each; past it the constructor raises :class:`InfeasibleError`

    A float stands for its binary value, a decimal literal typed in Sage for its decimal value,
    and an expression such as ``sqrt(2)`` for its exact value.

    As in Sage's class, ``B`` is the basis, ``Q`` its Gram matrix and ``n`` the dimension.

    EXAMPLES::

        sage: from sage_leesampler import *
        sage: D = DiscreteGaussianDistributionCosetSampler([[1, 1], [1, -1]], 3, t=(1, 0)); D
        Discrete Gaussian sampler with Gaussian parameter σ = 3.00000000000000, c=(0, 0),
        t=(1, 0) over lattice with basis
        <BLANKLINE>
        [ 1  1]
        [ 1 -1]
        sage: sum(D()) % 2
        1

    Far below the smoothing parameter, the law is uniform on the points closest to the centre::

        sage: D = distributions.DiscreteGaussianDistributionCosetSampler(ZZ^2, 0.05, (1/2, 1/2))
        sage: sorted({D() for _ in range(1000)})
        [(0, 0), (0, 1), (1, 0), (1, 1)]
    """  # noqa: RUF002

    is_spherical = True

    def __init__(
        self,
        B: Any,
        sigma: Any = None,
        c: Any = None,
        *,
        s: Any = None,
        t: Any = None,
        algorithm: str | None = None,
        max_cost: Any = None,
    ) -> None:
        self._width = Width.read(s, 1 if s is None and sigma is None else sigma)
        check_request(self._width, algorithm)
        self._request = {"algorithm": algorithm, "max_cost": max_cost}
        limit = cost_limit(max_cost, DEFAULT_MAX_COST)
        self._code, self._given_basis = code_and_basis(B, check_modulus)
        self.n = int(self._code.length())
        c, t = exact_vector(c, self.n, "c"), exact_vector(t, self.n, "t")
        self._planner = Planner(self._code, algorithm, limit)
        self._law = CosetGaussian(self._planner, self._width, c, t)

    def __getstate__(self) -> dict[str, Any]:
        basis = self._given_basis
        return {
            "format": 1,
            "code": self._code,
            "basis": None if basis is None else integer_rows(basis, "B")[0].tolist(),
            "arguments": {
                self._width.name: self._width.value,
                "c": self._law.c,
                "t": self._law.t,
                **self._request,
            },
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["format"] != 1:
            raise ValueError("this sampler was saved by a later release of sage_leesampler")
        DiscreteGaussianDistributionCosetSampler.__init__(self, state["code"], **state["arguments"])
        if state["basis"] is not None:
            self._given_basis = sage_matrix(np.array(state["basis"], dtype=object))

    def __repr__(self) -> str:
        shift = f", t={self.t()}" if any(self._law.t) else ""
        support = (
            f"lattice with basis\n\n{self.B!r}"
            if not is_nonlinear(self._code)
            else f"the periodic set of {self._code}"
        )
        return (
            f"Discrete Gaussian sampler with Gaussian parameter σ = {self.sigma()}, "  # noqa: RUF001
            f"c={self.c()}{shift} over {support}"
        )

    def __call__(self, c: Any = None, t: Any = None) -> FreeModuleElement:
        r"""
        Return one point as an immutable vector, drawn from Sage's random state.

        INPUT:

        - ``c``, ``t`` -- (default: the sampler's own) a centre and a shift for this draw

        EXAMPLES::

            sage: from sage_leesampler import *
            sage: D = lattices.D(4).discrete_gaussian_sampler(s=0.05)
            sage: D()
            (0, 0, 0, 0)
            sage: D(c=(1, 0.9, 0, 0)), D(t=(1/4, 0, 0, 0))
            ((1, 1, 0, 0), (1/4, 0, 0, 0))
        """
        return self._law_for(c, t).vector()

    def sample(
        self,
        size: Any = None,
        *,
        c: Any = None,
        t: Any = None,
        rng: Any = None,
        threads: Any = None,
        coordinates: bool = False,
    ) -> np.ndarray:
        r"""
        Return independent points as the rows of a NumPy array.

        INPUT:

        - ``size`` -- (default: ``None``, for one point in a flat array) the number of rows
        - ``c``, ``t`` -- (default: the sampler's own) a centre and a shift for this batch
        - ``rng`` -- (default: a seed from Sage's random state) a seed, or a NumPy ``Generator``
          or ``BitGenerator``, which then supplies every random bit
        - ``threads`` -- (default: all cores) the most threads to use; the result is the same
        - ``coordinates`` -- (default: ``False``) whether to give, for the point `x = zB + t`,
          the coefficients `z`

        OUTPUT: ``int64`` entries, except that points on a fractional coset are ``float64``

        EXAMPLES::

            sage: from sage_leesampler import *
            sage: D = lattices.E8().discrete_gaussian_sampler(s=1.6)
            sage: X = D.sample(10^6, rng=1)
            sage: X.shape, X.dtype
            ((1000000, 8), dtype('int64'))
            sage: float((X == 0).all(axis=1).mean())  # abs tol 0.002
            0.34577
            sage: z = D.sample(5, rng=2, coordinates=True)
            sage: matrix(z) * D.B == matrix(D.sample(5, rng=2))
            True
        """
        law = self._law_for(c, t)
        count = 1 if size is None else integer(size, "size", least=0)
        if coordinates:
            rows = law.coefficients(self._inverse, count, rng, threads)
        else:
            rows = law.points(count, rng, threads)
        return rows[0] if size is None else rows

    def _law_for(self, c: Any, t: Any) -> CosetGaussian:
        if c is None and t is None:
            return self._law
        c = self._law.c if c is None else exact_vector(c, self.n, "c")
        t = self._law.t if t is None else exact_vector(t, self.n, "t")
        return CosetGaussian(self._planner, self._width, c, t)

    @cached_property
    def B(self) -> Matrix:
        r"""
        The basis that was given, or the Hermite form for a code or for dependent rows.

        EXAMPLES::

            sage: from sage_leesampler import *
            sage: discrete_gaussian_sampler([[1, 1], [1, -1], [2, 0]], s=2).B
            [1 1]
            [0 2]
        """
        return hermite_basis(self._code) if self._given_basis is None else self._given_basis

    @cached_property
    def Q(self) -> Matrix:
        r"""
        The Gram matrix of ``B``.

        EXAMPLES::

            sage: from sage_leesampler import *
            sage: discrete_gaussian_sampler([[1, 1], [1, -1]], s=2).Q
            [2 0]
            [0 2]
        """
        return self.B * self.B.transpose()

    @cached_property
    def _inverse(self) -> BasisInverse:
        return BasisInverse(integer_rows(self.B, "B")[0])

    def algorithm(self) -> str:
        r"""
        Return the name of the engine that draws the codewords for the sampler's own centre.

        EXAMPLES::

            sage: from sage_leesampler import *
            sage: lattices.Leech().discrete_gaussian_sampler(s=5).algorithm()
            'trellis'
            sage: zq_codes.QuadraticResidueCode(31).discrete_gaussian_sampler(s=3).algorithm()
            'multilevel'
        """
        return self._law.engine.name

    def s(self) -> RealNumber:
        r"""
        Return the width `s = \sigma \sqrt{2\pi}`, rounded to 53 bits.

        EXAMPLES::

            sage: from sage_leesampler import *
            sage: lattices.E8().discrete_gaussian_sampler(sigma=3).s()
            7.51988482389300
        """
        return _RR(self._width.s(80))

    def sigma(self) -> RealNumber:
        r"""
        Return the width `\sigma = s / \sqrt{2\pi}`, rounded to 53 bits.

        EXAMPLES::

            sage: from sage_leesampler import *
            sage: lattices.E8().discrete_gaussian_sampler(s=1.6).sigma()
            0.638307648642292
        """
        return _RR(self._width.sigma(80))

    def c(self) -> FreeModuleElement:
        r"""
        Return the centre, exactly.

        EXAMPLES::

            sage: from sage_leesampler import *
            sage: lattices.D(3).discrete_gaussian_sampler(s=2, c=[1.010, 0, -1/3]).c()
            (101/100, 0, -1/3)
        """
        return sage_vector(self._law.c)

    def t(self) -> FreeModuleElement:
        r"""
        Return the shift, exactly.

        EXAMPLES::

            sage: from sage_leesampler import *
            sage: lattices.D(3).discrete_gaussian_sampler(s=2, t=[0.5] * 3).t()
            (1/2, 1/2, 1/2)
        """
        return sage_vector(self._law.t)

    def set_c(self, c: Any) -> None:
        r"""
        Move the centre. The support stays where it is.

        EXAMPLES::

            sage: from sage_leesampler import *
            sage: D = lattices.D(2).discrete_gaussian_sampler(s=0.05)
            sage: D.set_c((3.1, 4.6)); D()
            (3, 5)
        """
        self._law = self._law_for(0 if c is None else c, None)

    def f(self, x: Any) -> RealNumber:
        r"""
        Return the weight `\exp(-\pi \|x - c\|^2 / s^2)` of a point, rounded to 53 bits.

        EXAMPLES::

            sage: from sage_leesampler import *
            sage: lattices.D(2).discrete_gaussian_sampler(sigma=1).f((1, 1))
            0.367879441171442
        """
        pairs = zip(exact_vector(x, self.n, "x"), self._law.c, strict=True)
        norm = sum((a - b) ** 2 for a, b in pairs)
        weight = enclose(
            lambda field: (-self._width.rate(field.precision()) * field(norm)).exp(),
            lambda ball: ball.accuracy() > 60,
            64,
            "the weight of x",
        )
        return _RR(weight) if weight > weight.parent()(_RR.zero().nextabove()) else _RR.zero()


def discrete_gaussian_sampler(
    lattice: Any,
    *,
    s: Any = None,
    sigma: Any = None,
    c: Any = None,
    t: Any = None,
    algorithm: str | None = None,
    max_cost: Any = None,
) -> DiscreteGaussianDistributionCosetSampler:
    r"""
    Return the exact discrete Gaussian sampler for a lattice, or for the lattice of a code.

    Exactly one of ``s`` and ``sigma`` must be given. The support is the lattice shifted by ``t``,
    and ``c`` is the centre; :class:`DiscreteGaussianDistributionCosetSampler` has the details.

    EXAMPLES::

        sage: from sage_leesampler import *
        sage: C = codes.HammingCode(GF(3), 2)
        sage: D = C.discrete_gaussian_sampler(s=4)
        sage: D().change_ring(GF(3)) in C
        True
        sage: discrete_gaussian_sampler([[2, 0], [1, 3]], sigma=10).sample(3).shape
        (3, 2)
        sage: C.discrete_gaussian_sampler()
        Traceback (most recent call last):
        ...
        TypeError: the width is missing: give s or sigma
    """
    Width.read(s, sigma)  # here the width has no default
    return DiscreteGaussianDistributionCosetSampler(
        lattice, sigma, c, s=s, t=t, algorithm=algorithm, max_cost=max_cost
    )
