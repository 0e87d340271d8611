r"""
Step 2, which all engines share: given a codeword, draw each coordinate from its coset.

The step also tells step 1 the Gaussian mass of every coset. doc/exactness.rst derives the error
bounds.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count

import numpy as np

from sage.rings.real_arb import RealBall

from .._kernels.coordinates import TabledCoordinates, WideCoordinates
from .._kernels.inversion import Table
from .._kernels.pipeline import Stage
from .._kernels.weights import powers_of_half
from ..coding.trellis_shape import Alphabet
from ..geometry.gaussian import Width, integer_mass
from ..reals import ExactReal, fixed_point
from .refinement import thresholds

MASS_ERROR = 40 * 2.0**-53  # relative, of a coset's mass and of the weights that make it up

# Points are int64: a centre of up to 2^62 plus a distance of up to 2^61.
LARGEST_CENTRE = 2**62
_LARGEST_DISTANCE = 2**61
LARGEST_SCALE = 2**58  # of a width or a modulus

# These widths are in steps of the modulus.
_WIDEST_TABLE = 32  # keeps a table within the 255 outcomes that a guide can name
_FLAT_FROM = 4  # from here on all cosets have the same mass to within 2^-70
_MOST_TABLE_STEPS = 2**15  # width times cosets, beyond which one shared row is better

_GUIDE_BYTES = 2**17


class CoordinateStep:
    """
    Draws v_i + offsets[i], where v_i has the weight rho(v_i - centre[i]) on the coset of a symbol.

    ``centre``, ``offsets`` and ``widths`` are indexed by column, and everything else by position.
    The mass of a coset is ``mantissas[position][symbol] * 2^exponents[position][symbol]``, up to
    a factor that depends on the position alone.
    """

    def __init__(
        self,
        alphabets: Sequence[Alphabet],
        widths: Sequence[Width],
        centre: Sequence[ExactReal],
        offsets: Sequence[int],
    ) -> None:
        alike = defaultdict(list)
        for position, alphabet in enumerate(alphabets):
            alike[alphabet.modulus, widths[alphabet.column]].append((position, alphabet))
        self._cosets = [
            _Cosets(members, width, centre, offsets) for (_, width), members in alike.items()
        ]
        stages, mantissas, exponents = zip(*map(_prepare, self._cosets), strict=True)
        self.stages: list[Stage] = list(stages)
        deepest = len(alphabets) * max(-int(each.min()) for each in exponents)
        exponent_type = np.int64 if deepest < 2**62 else object
        self.mantissas = self._by_position(mantissas)
        self.exponents = self._by_position([each.astype(exponent_type) for each in exponents])

    def exact_masses(self, precision: int) -> list[np.ndarray]:
        """Return balls around the masses, by position and symbol."""
        return self._by_position([cosets.masses(precision) for cosets in self._cosets])

    def _by_position(self, by_label: Sequence[np.ndarray]) -> list[np.ndarray]:
        slices = {
            position: values[first : first + size]
            for cosets, values in zip(self._cosets, by_label, strict=True)
            for (position, _, first), size in zip(cosets.places.tolist(), cosets.sizes, strict=True)
        }
        return [slices[position] for position in range(len(slices))]


class _Cosets:
    """
    All cosets of the coordinates that share a modulus and a width, numbered by labels.

    The centre lies ``distances[label, 0]`` above one point of a coset and ``distances[label, 1]``
    below the next, in units of 2^-bits. The methods that take a precision give the exact laws.
    """

    def __init__(
        self,
        members: list[tuple[int, Alphabet]],
        width: Width,
        centre: Sequence[ExactReal],
        offsets: Sequence[int],
    ) -> None:
        positions, alphabets = zip(*sorted(members, key=lambda m: m[1].column), strict=True)
        columns = [alphabet.column for alphabet in alphabets]
        self.width = width
        self.modulus: int = alphabets[0].modulus
        self.sizes = [alphabet.size for alphabet in alphabets]
        first_labels = np.cumsum([0, *self.sizes[:-1]])
        self.places = np.column_stack([positions, columns, first_labels]).astype(np.uint32)
        self._coordinate = np.repeat(np.arange(len(columns)), self.sizes)

        # Enough bits for rate * distance^2 to be right to 2^-64, however narrow the width.
        rate_bits = max(0, int(width.rate(16).log().upper() / math.log(2)) + 2)
        self.bits = 68 + 2 * self.modulus.bit_length() + rate_bits
        centres = np.array([fixed_point(centre[j], self.bits) for j in columns], dtype=object)
        floors = centres >> self.bits
        self._fractional_parts = [centre[j] - k for j, k in zip(columns, floors, strict=True)]

        symbols = np.arange(len(self._coordinate)) - first_labels[self._coordinate]
        residues = symbols * np.repeat([alphabet.spacing for alphabet in alphabets], self.sizes)
        self._below = (self._spread(floors % self.modulus) - residues) % self.modulus
        self.bases = self._spread(floors + [offsets[j] for j in columns]) - self._below
        down = (self._below.astype(object) << self.bits) + (centres % 2**self.bits)[self._coordinate]
        self.distances = np.column_stack([down, (self.modulus << self.bits) - down])

    def _spread(self, by_coordinate: np.ndarray) -> np.ndarray:
        return by_coordinate.astype(np.int64)[self._coordinate]

    def fractions(self) -> np.ndarray:
        """Return the distances in steps, as doubles."""
        return (self.distances / (self.modulus << self.bits)).astype(np.float64)

    def rate(self, precision: int) -> RealBall:
        """Return the r for which a distance of d steps has the weight exp(-r d^2)."""
        return self.width.rate(precision + self.bits) * self.modulus**2

    def fraction(self, label: int, rate: RealBall) -> RealBall:
        """Return how many steps the centre lies above the base, as precisely as the rate."""
        fractional_part = rate.parent()(self._fractional_parts[self._coordinate[label]])
        return (fractional_part + int(self._below[label])) / self.modulus

    def masses(self, precision: int) -> np.ndarray:
        rate = self.rate(precision)
        masses = (integer_mass(rate, self.fraction(k, rate)) for k in range(len(self.bases)))
        return np.fromiter(masses, dtype=object)

    def steps(self, stride: int) -> Iterator[int]:
        """Count 0, stride, 2 * stride, ... for as long as such a distance fits."""
        for z in count(0, stride):
            if (z + stride + 1) * self.modulus > _LARGEST_DISTANCE:
                raise ValueError("a draw from the far tail does not fit in int64")
            yield z

    def point_law(self, label: int, precision: int) -> Iterator[RealBall]:
        rate = self.rate(precision)
        f = self.fraction(label, rate)
        weights = ((-rate * (z + side) ** 2).exp() for z in self.steps(1) for side in (f, 1 - f))
        return thresholds(weights, integer_mass(rate, f))


def _prepare(cosets: _Cosets) -> tuple[Stage, np.ndarray, np.ndarray]:
    """Return the stage that draws from the cosets, and their masses as mantissas and exponents."""
    rate = cosets.rate(53)
    # In base 2. Past 1024, whatever is a step farther out has no weight in a double anyway.
    binary_rate = min(float(rate / rate.parent()(2).log()), 1024.0)
    width = math.sqrt(math.pi / math.log(2) / binary_rate)
    labels = len(cosets.bases)
    if width > max(_FLAT_FROM, min(_WIDEST_TABLE, _MOST_TABLE_STEPS / labels)):
        return _wide(cosets, binary_rate, width), np.ones(labels), np.zeros(labels, dtype=np.int64)
    return _tabled(cosets, binary_rate)


def _reach(binary_rate: float) -> np.ndarray:
    """Return the steps 0, 1, ... up to the first whose weight is below 2^-64."""
    return np.arange(math.ceil(math.sqrt(64 / binary_rate)) + 1.0)


def _tabled(cosets: _Cosets, binary_rate: float) -> tuple[Stage, np.ndarray, np.ndarray]:
    # The two points next to the centre have the weights 2^(-depth / 2^64). Integers hold
    # these depths to the same absolute accuracy at every width.
    rate = cosets.width.rate(2 * cosets.bits)
    fixed_rate = int(((rate / rate.parent()(2).log()).mid() << cosets.bits).floor())
    depths = fixed_rate * cosets.distances**2 >> 3 * cosets.bits - 64
    least = depths.min(axis=1)
    handicaps = np.minimum(depths - least[:, None], 1024 << 64).astype(np.float64) / 2.0**64

    z = _reach(binary_rate)[:, None]
    exponents = binary_rate * z * (z + 2 * cosets.fractions()[:, None]) + handicaps[:, None]
    labels = len(exponents)
    table = Table(powers_of_half(exponents.reshape(labels, -1)), MASS_ERROR, cosets.point_law)
    guide_bits = min(max((_GUIDE_BYTES // labels).bit_length() - 1, 6), 12)
    stage = TabledCoordinates(cosets.places, cosets.bases, cosets.modulus, table, guide_bits)

    nearest = powers_of_half((least % 2**64).astype(np.float64) / 2.0**64)
    return stage, nearest * table.totals, -(least >> 64)


def _wide(cosets: _Cosets, binary_rate: float, width: float) -> Stage:
    # The high part has a width of 32 to 64, so that under 1 proposal in 32 is rejected.
    low_bits = max(0, int(width).bit_length() - 6)
    stride = 2**low_bits

    def high_law(_row: int, precision: int) -> Iterator[RealBall]:
        rate = cosets.rate(precision)
        total = (integer_mass(rate * stride**2, rate.parent().zero()) + 1) / 2
        return thresholds(((-rate * z**2).exp() for z in cosets.steps(stride)), total)

    def acceptance(proposal: tuple[int, int, int], precision: int) -> tuple[RealBall, RealBall]:
        label, z, side = proposal
        rate = cosets.rate(precision)
        f = cosets.fraction(label, rate)
        high, excess = z - z % stride, z % stride + (1 - f if side else f)
        return (-rate * excess * (excess + 2 * high)).exp(), rate.parent().one()

    high_rate = binary_rate * stride**2
    table = Table(powers_of_half(high_rate * _reach(high_rate)[None] ** 2), MASS_ERROR, high_law)
    return WideCoordinates(
        cosets.places,
        cosets.bases,
        cosets.modulus,
        table,
        12,
        fractions=cosets.fractions()[:, 0].copy(),
        rate=binary_rate,
        low_bits=low_bits,
        acceptance=acceptance,
    )
