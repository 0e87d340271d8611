r"""
Real numbers as users give them, kept exactly.

An exact real is a Sage rational, or a symbolic or algebraic number that Arb can enclose to any
precision.
"""

import numbers
import reprlib
from collections.abc import Callable, Iterable, Mapping, Set
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
from cypari2 import Gen

from sage.rings.finite_rings.element_base import FiniteRingElement
from sage.rings.rational import Rational
from sage.rings.rational_field import QQ
from sage.rings.real_arb import RealBall, RealBallField
from sage.rings.real_mpfr import RealLiteral
from sage.structure.element import Element, Expression, Matrix, RingElement

ExactReal: TypeAlias = Any

# An expression that this much extra precision leaves in doubt is a disguised boundary case.
_MOST_GUARD_BITS = 2**14


def exact_real(value: Any, name: str) -> ExactReal:
    """
    Read a finite real number.

    A float stands for its binary value, a decimal literal typed in Sage for its decimal value,
    and a residue for its least non-negative lift.
    """
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if isinstance(value, Expression) and value.is_numeric():
        value = value.pyobject()
    if isinstance(value, numbers.Integral | np.bool_) or _is_residue(value):
        return QQ(int(value))
    try:
        if isinstance(value, RealLiteral) and value.base == 10:
            value = Fraction(value.literal)
        if hasattr(value, "as_integer_ratio"):
            return QQ(tuple(map(int, value.as_integer_ratio())))
    except (ValueError, OverflowError):
        raise ValueError(f"{name} must be finite, not {value}") from None
    return _closed_form(value, name)


def is_residue_ring(ring: Any) -> bool:
    """Whether a finite ring is some Z/qZ."""
    return ring.order() == ring.characteristic()


def _is_residue(value: Any) -> bool:
    return isinstance(value, FiniteRingElement) and is_residue_ring(value.parent())


def described(value: Any) -> str:
    """Show an unwanted value in an error message, with its type, which may be what is wrong."""
    return f"{reprlib.repr(value)} (of type {type(value).__name__})"


def _closed_form(value: Any, name: str) -> ExactReal:
    refusal = TypeError(f"{name} must be a real number, not {described(value)}")
    if not isinstance(value, Expression):
        if not isinstance(value, RingElement) or isinstance(value, FiniteRingElement):
            raise refusal
        if not value.parent().is_exact():
            raise refusal
        if value in QQ:
            return QQ(value)
    try:
        ball = RealBallField(256)(value)
    except (TypeError, ValueError):
        raise refusal from None
    if not ball.is_finite():
        raise ValueError(f"{name} must be finite, not {value}")
    return value


def is_sequence(value: Any) -> bool:
    """Whether the value lists entries in order. Text, sets, mappings and numbers do not."""
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    if isinstance(value, Element):
        return hasattr(value, "__len__") and not isinstance(value, Expression)
    # PARI's matrices list their columns, and so would be read as their transposes.
    if isinstance(value, str | bytes | Set | Mapping | np.generic | Gen):
        return False
    return isinstance(value, Iterable) or hasattr(value, "__getitem__")


def exact_vector(value: Any, n: int, name: str) -> tuple[ExactReal, ...]:
    """Read n real numbers. ``None`` and 0 stand for the origin."""
    if not is_sequence(value):
        if value is None or (isinstance(value, numbers.Number | Element) and value == 0):
            return (QQ.zero(),) * n
        raise TypeError(f"{name} must be a vector of length {n}, not {described(value)}")
    entries = list(value)
    if isinstance(value, Matrix) or any(map(is_sequence, entries)):
        raise ValueError(f"{name} must be one vector of length {n}, not a matrix")
    if len(entries) != n:
        raise ValueError(f"{name} must have length {n}, not {len(entries)}")
    return tuple(exact_real(entry, f"each entry of {name}") for entry in entries)


def enclose(
    evaluate: Callable[[RealBallField], RealBall],
    is_sharp: Callable[[RealBall], bool],
    precision: int,
    doubt: str,
) -> RealBall:
    """Evaluate with more and more guard bits until the ball is sharp enough."""
    guard = 16
    while guard <= _MOST_GUARD_BITS:
        ball = evaluate(RealBallField(precision + guard))
        if is_sharp(ball):
            return ball
        guard *= 4
    raise ValueError(f"cannot decide {doubt}; simplify it")


def fixed_point(value: ExactReal, bits: int) -> int:
    """Return value * 2^bits to within 2, with the integer part exactly floor(value)."""
    if isinstance(value, Rational):
        return (int(value.numerator()) << bits) // int(value.denominator())
    ball = enclose(
        lambda field: field(value),
        lambda ball: not ball.contains_integer() and ball.rad_as_ball() << bits < 1,
        bits,
        f"whether {value} is an integer",
    )
    return int((ball.mid() << bits).floor())
