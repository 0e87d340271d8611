r"""
The Gaussian rho_s(x) = exp(-pi x^2 / s^2) = exp(-x^2 / (2 sigma^2)), in ball arithmetic.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sage.rings.complex_arb import ComplexBallField
from sage.rings.real_arb import RealBall, RealBallField
from sage.structure.element import Matrix

from ..reals import ExactReal, enclose, exact_real


@dataclass(frozen=True, eq=False)
class Width:
    """A width, kept exactly as it was given: ``name`` is "s" or "sigma"."""

    name: str
    value: ExactReal

    @classmethod
    def read(cls, s: Any, sigma: Any) -> "Width":
        """Read the keywords ``s`` and ``sigma``, of which exactly one must be given."""
        if s is None and sigma is None:
            raise TypeError("the width is missing: give s or sigma")
        if s is not None and sigma is not None:
            raise TypeError("the width is given twice: give s or sigma, not both")
        name, given = ("s", s) if sigma is None else ("sigma", sigma)
        if isinstance(given, bool | np.bool_ | Matrix):
            raise TypeError(f"{name} must be a real number, not a {type(given).__name__}")
        value = exact_real(given, name)
        sign = enclose(
            lambda field: field(value),
            lambda ball: ball > 0 or ball <= 0,
            53,
            f"whether {name} is positive",
        )
        if not sign > 0:
            raise ValueError(f"{name} must be positive, not {given}")
        return cls(name, value)

    def s(self, precision: int) -> RealBall:
        """Return s, accurate to this many bits."""

        def evaluate(field: RealBallField) -> RealBall:
            return field(self.value) * (1 if self.name == "s" else (2 * field.pi()).sqrt())

        return enclose(evaluate, lambda s: s.accuracy() >= precision, precision, "the width")

    def sigma(self, precision: int) -> RealBall:
        s = self.s(precision + 2)
        return s / (2 * s.parent().pi()).sqrt()

    def rate(self, precision: int) -> RealBall:
        """Return pi / s^2, the r of rho_s(x) = exp(-r x^2)."""
        s = self.s(precision + 2)
        return s.parent().pi() / s**2


def integer_mass(rate: RealBall, centre: RealBall) -> RealBall:
    """Return the sum of exp(-rate (j - centre)^2) over all integers j, by Poisson's formula."""
    width_squared = rate.parent().pi() / rate
    complexes = ComplexBallField(rate.parent().precision())
    theta = complexes(centre).jacobi_theta(complexes(0, width_squared))[2]
    return width_squared.sqrt() * theta.real()
