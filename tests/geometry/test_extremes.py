"""Sums and series where doubles, costs or dense polynomials would overflow."""

import pickle
import tracemalloc
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest

from sage_leesampler import (
    InfeasibleError,
    ZqLinearCode,
    discrete_gaussian_sampler,
    flatness_factor,
    gaussian_mass,
    lattices,
    smoothing_parameter,
    theta_series,
)

from sage.matrix.constructor import matrix
from sage.rings.integer_ring import ZZ
from sage.rings.qqbar import AA
from sage.rings.rational_field import QQ
from sage.rings.real_mpfr import RR, RealField

from spaces import root_gram

EPSILON = QQ(2) ** -36
ROOT = AA(2).sqrt()


def terms(series):
    return dict(zip(series.exponents(), series.coefficients(), strict=True))


def test_a_float_basis_of_a_root_lattice():
    rows = np.linalg.cholesky(np.array(root_gram("A", 12).rows(), dtype=float))
    assert smoothing_parameter(rows, EPSILON) == pytest.approx(3.11902171187118, rel=1e-14)
    for function in gaussian_mass, flatness_factor:
        assert function(rows, s=3) == pytest.approx(function(lattices.A(12), s=3), rel=1e-13)
    at_zero = discrete_gaussian_sampler(rows, s=3).probability([0] * 12)
    assert at_zero == pytest.approx(1 / lattices.A(12).gaussian_mass(s=3), rel=1e-13)


@pytest.mark.parametrize(("bits", "rank"), [(60, 10), (200, 16)])
def test_long_entries(bits, rank):
    """So small a change of a basis changes no bit of its smoothing parameter but the last."""
    rng = np.random.default_rng(bits)
    small = rng.integers(-9, 9, size=(rank, rank))
    rows = (small.astype(object) << bits) + rng.integers(2, size=small.shape)
    expected = smoothing_parameter(small, EPSILON) * 2**bits
    assert smoothing_parameter(rows, EPSILON) == pytest.approx(expected, rel=1e-15)


def test_a_limit_beyond_doubles():
    assert gaussian_mass([[0.3]], s=2, max_cost=10**400) == gaussian_mass([[0.3]], s=2)


def test_an_irrational_basis_that_cancels():
    rows = ROOT * matrix([[10**10 + 1, 10**10], [10**10, 10**10 - 1]])
    assert str(smoothing_parameter(rows, EPSILON)) == "4.09491216164692"


def test_an_irrational_basis_with_two_scales():
    rows = [[ROOT / 10**40, 0], [0, 10**40]]
    assert smoothing_parameter(rows, EPSILON) == smoothing_parameter([[10**40]], EPSILON)


@pytest.mark.parametrize("digits", [98, 150, 300])
@pytest.mark.parametrize("basis", [ROOT, 1])
def test_a_rate_beyond_doubles(basis, digits):
    how = {"s": QQ(10) ** (-8 - digits), "c": [QQ(10) ** -digits / 3], "prec": 24}
    expected = RealField(24)((-RealField(200).pi() * 10**16 / 9).exp())
    assert gaussian_mass([[basis]], algorithm="points", **how) == expected


@pytest.mark.parametrize("algorithm", [None, "points"])
@pytest.mark.parametrize("s", [QQ(1) / 100, 1, 10**4])
@pytest.mark.parametrize("height", [QQ(4) / 10, QQ(1) / 2])
def test_a_mass_with_one_far_direction(height, s, algorithm):
    """The lattice is a direct sum, given on a skewed basis."""
    near, far = matrix([[ROOT, 0, 0], [QQ(3) / 10, 1, 0], [0, QQ(1) / 7, 1]]), 10**8 * s
    rows = matrix([[1, 0, 0, 0], [2, 1, 0, 0], [0, 0, 1, 0], [1, 5, 0, 1]]) * near.block_sum(
        matrix(AA, [[far]])
    )
    c, how = [QQ(55) / 100, 0, QQ(1) / 3], {"s": s, "prec": 90}
    expected = gaussian_mass(near, c=c, **how) * gaussian_mass([[far]], c=[far * height], **how)
    assert gaussian_mass(rows, s=s, c=[*c, far * height], algorithm=algorithm) == RR(expected)


@pytest.mark.parametrize("algorithm", [None, "points"])
def test_a_series_with_huge_entries(algorithm):
    rows, how = [[10**200, 1], [3, 10**200 + 7]], {"algorithm": algorithm}
    assert str(theta_series(rows, 10, **how)) == "1 + O(q^10)"
    assert terms(theta_series(rows, 10, t=[10**200 + 1, 3], **how)) == {5: 1}
    assert terms(theta_series([[10**30, 1], [0, 2]], 17, **how)) == {0: 1, 4: 2, 16: 2}
    with pytest.raises(InfeasibleError):
        theta_series(rows, 10, algorithm="pari")


@pytest.mark.parametrize("algorithm", [None, "trellis", "points"])
@pytest.mark.parametrize("denominator", [1000, 10**6])
def test_a_fine_shift_takes_memory_by_its_terms(denominator, algorithm):
    t = QQ(1) / denominator
    tracemalloc.start()
    try:
        series = theta_series(ZZ**1, 10, t=[t], algorithm=algorithm)
        assert terms(series) == {(k + t) ** 2: 1 for k in range(-3, 4)}
        assert str(series).startswith(f"q^({t**2}) + ") and str(series).endswith(" + O(q^10)")
        assert series[t**2] == 1 and series.prec() == 10 and series != 2 * series
        assert pickle.loads(pickle.dumps(series)) == series
        assert tracemalloc.get_traced_memory()[1] < 10**7
    finally:
        tracemalloc.stop()


def test_the_leech_lattice_with_a_fine_shift():
    """The shortest vectors have the shapes (3, 1^23), (2^8) and (4^2), with signs."""
    t = QQ(1) / 1000
    firsts = {1: 23 * 2**11, 2: 253 * 2**6, 3: 2**11, 4: 23 * 2}
    firsts[0] = 196560 - 2 * sum(firsts.values())
    expected = {32 + 2 * x * t + t**2: firsts[abs(x)] for x in range(-4, 5)}
    assert terms(lattices.Leech().theta_series(40, t=[t] + [0] * 23)) == {t**2: 1, **expected}


def test_norms_that_lie_far_apart():
    series = theta_series([[10**6, 0], [1, 10**6]], 5 * 10**12)
    norms = ((10**6 * a + b) ** 2 + (10**6 * b) ** 2 for a in range(-3, 4) for b in range(-3, 4))
    assert terms(series) == Counter(norm for norm in norms if norm < 5 * 10**12)
    assert terms(pickle.loads(pickle.dumps(series))) == terms(series)
    with pytest.raises(InfeasibleError, match="too fine"):
        theta_series(ZZ**1, 10, t=[Fraction(1, 2**32)])


def test_polynomials_beyond_singular_s_limits():
    code = ZqLinearCode([[2**14, 2**14]], 2**16)
    for enumerator in code.complete_weight_enumerator, code.symmetrized_weight_enumerator:
        with pytest.raises(InfeasibleError, match="lee_weight_profiles"):
            enumerator()
    assert sum(code.lee_weight_profiles().values()) == 4
    long = ZqLinearCode([[8] * 70_000], 16).complete_weight_enumerator()
    assert str(long) == "x0^70000 + x8^70000"
