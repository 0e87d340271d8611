"""The catalogue, against published generators and distributions."""

import math

import numpy as np
import pytest

from sage_leesampler import InfeasibleError, ZqLinearCode, zq_codes

from sage.misc.randstate import set_random_seed
from sage.rings.finite_rings.finite_field_constructor import GF
from sage.rings.finite_rings.integer_mod_ring import Zmod

from laws import LEVEL, p_value
from truth import span


def nonzero(distribution):
    return {weight: count for weight, count in enumerate(distribution) if count}


def mirrored(half):
    return half | {2 * max(half) - weight: count for weight, count in half.items()}


@pytest.mark.parametrize("algorithm", [None, "walk", "dual", "trellis"])
def test_the_octacode_and_the_golay_code(algorithm):
    # The Magma handbook, and OEIS A018235.
    octacode = zq_codes.Octacode().lee_weight_distribution(algorithm=algorithm)
    assert nonzero(octacode) == mirrored({0: 1, 6: 112, 8: 30})
    golay = {0: 1, 12: 12144, 14: 61824, 16: 195063, 18: 1133440, 20: 1445136, 22: 4080384}
    found = zq_codes.GolayCode().lee_weight_distribution(algorithm=algorithm)
    assert nonzero(found) == mirrored(golay | {24: 2921232})


def test_the_kerdock_and_preparata_codes_of_length_32():
    # OEIS A028238 and A028239.
    kerdock = zq_codes.KerdockCode(5).lee_weight_distribution()
    assert nonzero(kerdock) == mirrored({0: 1, 28: 1984, 32: 126})
    preparata = zq_codes.PreparataCode(5).lee_weight_distribution()
    assert preparata[:12:2] == [1, 0, 0, 41664, 2118168, 74203584]
    assert preparata[32] == 894836772921798 and sum(preparata) == 2**52


@pytest.mark.parametrize("m", range(3, 10))
def test_kerdock_and_preparata_distances(m):
    # Hammons, Kumar, Calderbank, Sloane and Solé.
    kerdock, preparata = zq_codes.KerdockCode(m), zq_codes.PreparataCode(m)
    assert (kerdock.length(), kerdock.cardinality()) == (2**m, 4 ** (m + 1))
    assert kerdock.minimum_lee_distance() == 2**m - 2 ** (m // 2)
    assert preparata.minimum_lee_distance() == (6 if m % 2 else 4)


@pytest.mark.parametrize("m", [3, 5, 7])
def test_goethals_codes(m):
    code = zq_codes.GoethalsCode(m)
    assert code.cardinality() == 2 ** (2 ** (m + 1) - 3 * m - 2)
    assert code.minimum_lee_distance() == 8


@pytest.mark.parametrize("m", range(1, 7))
def test_reed_muller_codes(m):
    for r in range(m + 1):
        code = zq_codes.ReedMullerCode(r, m)
        assert code.cardinality() == 4 ** sum(math.comb(m, i) for i in range(r + 1))
        assert r == m or m == 1 or code.dual_code() == zq_codes.ReedMullerCode(m - r - 1, m)
        residue = ZqLinearCode(code.generator_matrix().lift(), 2)
        assert m > 5 or residue.minimum_lee_distance() == 2 ** (m - r)


@pytest.mark.parametrize(
    ("p", "q"), [(7, 2), (7, 16), (23, 8), (31, 4), (47, 4), (11, 3), (11, 27), (19, 25), (3, 7)]
)
def test_quadratic_residue_codes_are_self_dual(p, q):
    code = zq_codes.QuadraticResidueCode(p, q)
    assert code.length() == p + 1 and code == code.dual_code()


def test_quadratic_residue_codes():
    # Bonnecaze, Solé and Calderbank; the lattice at length 32 has the theta series OEIS A004670.
    assert zq_codes.QuadraticResidueCode(17).minimum_lee_distance() == 8
    found = nonzero(zq_codes.QuadraticResidueCode(31).lee_weight_distribution()[:21])
    assert found == {0: 1, 14: 39680, 16: 127596, 18: 1944320, 20: 9443840}
    assert all(
        w % 16 == 0
        for w in nonzero(zq_codes.QuadraticResidueCode(7, 8).euclidean_weight_distribution())
    )


@pytest.mark.parametrize(
    ("p", "k", "n"), [(2, 2, 23), (2, 70, 15), (3, 3, 13), (5, 2, 12), (7, 1, 8)]
)
def test_hensel_lifts_divide(p, k, n):
    y = GF(p)["y"].gen()
    for g in [f for f, _ in (y**n - 1).factor()] + [y**n - 1, y**0]:
        lift = zq_codes.hensel_lift(-g, p**k)
        assert lift.parent() is Zmod(p**k)["y"] and lift.is_monic()
        assert GF(p)["y"](list(map(int, lift))) == g
        assert not (lift.parent().gen() ** n - 1) % lift
        assert zq_codes.CyclicCode(lift, n).cardinality() == p ** (k * (n - g.degree()))


def test_a_cyclic_code_is_the_span_of_the_shifts():
    x = Zmod(6)["x"].gen()
    words = span([np.roll([5, 3, 0, 2], k).tolist() for k in range(4)], 6)
    for code in (
        zq_codes.CyclicCode(2 * x**7 + 3 * x - 1, 4),
        zq_codes.CyclicCode([5, 3, 0, 2], 4, 6),
    ):
        assert {tuple(map(int, word)) for word in code} == words
    assert zq_codes.CyclicCode(0 * x, 3).cardinality() == 1


def test_random_codes_are_uniform_among_the_free_ones():
    set_random_seed(1)
    codes = [zq_codes.RandomCode(2, 1, 4) for _ in range(1200)]
    kinds = list(dict.fromkeys(codes))
    assert len(kinds) == 6 and all(any(int(x) % 2 for w in code for x in w) for code in kinds)
    drawn = np.array([[kinds.index(code)] for code in codes])
    assert p_value(drawn, {(k,): 1 for k in range(6)}) > LEVEL
    set_random_seed(1)
    assert zq_codes.RandomCode(2, 1, 4) == codes[0]
    assert zq_codes.RandomCode(5, 0, 6).cardinality() == 1
    assert zq_codes.RandomCode(5, 5, 2**80).cardinality() == 2**400


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: zq_codes.QuadraticResidueCode(11), ValueError, "square mod p = 11"),
        (lambda: zq_codes.QuadraticResidueCode(15), ValueError, "p must be a prime"),
        (lambda: zq_codes.QuadraticResidueCode(23, 6), ValueError, "prime power"),
        (lambda: zq_codes.GoethalsCode(4), ValueError, "odd"),
        (lambda: zq_codes.KerdockCode(1), ValueError, "m must be at least 2"),
        (lambda: zq_codes.KerdockCode(10**9), InfeasibleError, "limit"),
        (lambda: zq_codes.ReedMullerCode(4, 3), ValueError, "r must be at most"),
        (lambda: zq_codes.RandomCode(3, 4, 4), ValueError, "k must be at most"),
        (lambda: zq_codes.CyclicCode([1, 1], 3), TypeError, "q must be given"),
        (lambda: zq_codes.CyclicCode("x + 1", 3, 2), TypeError, "g must be"),
        (lambda: zq_codes.hensel_lift([1, 0, 1], 4), ValueError, "repeated root"),
        (lambda: zq_codes.hensel_lift(GF(3)["x"]([1, 1]), 4), ValueError, "residues mod 3"),
    ],
)
def test_bad_parameters_are_named(call, error, message):
    with pytest.raises(error, match=message):
        call()
