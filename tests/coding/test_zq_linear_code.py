import itertools
import math
import pickle
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from cysignals.alarm import AlarmInterrupt, alarm, cancel_alarm
from hypothesis import given
from hypothesis import strategies as st

from sage_leesampler import InfeasibleError, ZqLinearCode

from sage.coding import codes_catalog as codes
from sage.coding.linear_code import LinearCode
from sage.matrix.constructor import matrix
from sage.misc.persist import dumps, loads
from sage.misc.randstate import set_random_seed
from sage.misc.sage_unittest import TestSuite as SageTestSuite
from sage.modules.free_module_element import vector
from sage.rings.finite_rings.finite_field_constructor import GF
from sage.rings.finite_rings.integer_mod_ring import Zmod
from sage.rings.integer_ring import ZZ
from sage.rings.rational_field import QQ
from sage.rings.real_mpfr import RR

from laws import LEVEL, p_value
from truth import small_codes, span


def words_of(code):
    return [tuple(map(int, word)) for word in code]


@given(small_codes())
def test_words_size_and_weights_match_brute_force(generators):
    rows, q = generators
    code, words = ZqLinearCode(rows, q), span(rows, q)
    assert sorted(words_of(code)) == sorted(words)
    assert code.cardinality() == len(code) == len(words)
    weights = Counter(sum(map(bool, word)) for word in words)
    assert code.weight_distribution() == [weights[w] for w in range(code.length() + 1)]


@given(small_codes(longest=3))
def test_membership_and_dual_match_brute_force(generators):
    rows, q = generators
    code, space = ZqLinearCode(rows, q), list(itertools.product(range(q), repeat=len(rows[0])))
    assert {x for x in space if x in code} == span(rows, q)
    assert set(words_of(code.dual_code())) == {x for x in space if not (np.dot(rows, x) % q).any()}
    assert ZqLinearCode(code.parity_check_matrix()).dual_code() == code
    assert not code.generator_matrix() * code.parity_check_matrix().transpose()


@given(small_codes(), st.randoms(use_true_random=False))
def test_any_generators_give_the_same_code(generators, random):
    rows, q = generators
    words = sorted(span(rows, q))
    others = rows + random.choices(words, k=3) + [[0] * len(rows[0])]
    random.shuffle(others)
    code, other = ZqLinearCode(rows, q), ZqLinearCode(others, q)
    assert code == other and not code != other and hash(code) == hash(other)  # noqa: SIM202
    assert code.generator_matrix() == other.generator_matrix()


@pytest.mark.parametrize(
    "q",
    [65537, 2**30, 2**30 + 1, 2**31 - 1, 2**32, 2**62 - 57, 2**62, 2**63, 2**64, 6**40, 2**127 - 1],
)
def test_large_moduli_match_hermite_forms(q):
    set_random_seed(q)
    rows = matrix(ZZ, 3, 6, lambda i, j: ZZ.random_element(q) * 6**i)
    code = ZqLinearCode(rows, q)
    hermite = rows.stack(q * matrix.identity(6)).hermite_form(include_zero_rows=False)
    assert code.construction_a().basis_matrix() == hermite
    assert code.cardinality() * code.dual_code().cardinality() == q**6
    assert not code.generator_matrix() * code.parity_check_matrix().transpose()
    assert code.random_element() in code and ZqLinearCode(code.generator_matrix()) == code
    assert all(word in code for word in itertools.islice(code, 5))


def test_known_duals():
    assert ZqLinearCode([[2, 2]], 4).dual_code().cardinality() == 8
    assert words_of(ZqLinearCode([[2]], 8).dual_code()) == [(0,), (4,)]
    assert ZqLinearCode([[0, 0, 0]], 5).dual_code().cardinality() == 125


ROWS = [[1, 2, 3], [0, 1, 4]]


@pytest.mark.parametrize(
    "arguments",
    [
        (matrix(GF(5), ROWS),),
        (matrix(Zmod(5), ROWS), 5),
        (matrix(ZZ, ROWS, sparse=True), ZZ(5)),
        (matrix(QQ, ROWS), np.int8(5)),
        (matrix(RR, ROWS), 5.0),
        ([vector(GF(5), row) for row in ROWS],),
        (LinearCode(matrix(GF(5), ROWS)),),
        (LinearCode(matrix(Zmod(5), ROWS)),),
        (ZqLinearCode(ROWS, 5),),
        (np.array(ROWS, dtype=np.int8) - 125, 5),
        (np.array(ROWS, dtype=np.uint64) + np.uint64(10**19), 5),
        (np.array(ROWS, dtype=float), 5),
        (np.asfortranarray(ROWS), 5),
        ([np.array(row) for row in ROWS], 5),
        (((x - 5 * 10**30 for x in row) for row in ROWS), 5),
        ([[Fraction(2, 2), QQ(2), 3.0], (0, True, np.int16(-1))], 5),
    ],
)
def test_input_as_people_give_it(arguments):
    assert ZqLinearCode(*arguments) == ZqLinearCode(ROWS, 5)


def test_matrices_without_rows_and_of_booleans():
    zero = ZqLinearCode([[0, 0, 0]], 4)
    assert ZqLinearCode(matrix(Zmod(4), 0, 3)) == ZqLinearCode(np.zeros((0, 3)), 4) == zero
    assert zero.generator_matrix().dimensions() == (0, 3)
    assert zero.random_element() == zero.zero() and zero.weight_distribution() == [1, 0, 0, 0]
    assert ZqLinearCode(np.array([[True, False]]), 2) == ZqLinearCode([[1, 0]], 2)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([[1, 2], [1]], 4), "ragged"),
        (([[1, 0.5]], 4), "must be an integer, not 0.5"),
        ((matrix(QQ, [[1, QQ(1) / 3]]), 4), "must be an integer, not 1/3"),
        (([[1, math.nan]], 4), "finite"),
        (([["1", "2"]], 4), "real number"),
        (("12", 4), "list of rows"),
        (([1, 2], 4), "single row"),
        (([], 4), "no rows"),
        (([[]], 4), "at least one column"),
        ((7, 4), "matrix or a list"),
        (([[1, 2]],), "q must be given"),
        (([[1, 2]], 1), "q must be at least 2"),
        (([[1, 2]], 2.5), "q must be an integer"),
        ((matrix(GF(2), [[1, 1]]), 4), "residues mod 2"),
        (([[GF(2)(1), GF(3)(1)]],), "different moduli"),
        ((matrix(GF(4), [[1, 1]]),), "size 2\\^2 is not a ring Z/qZ"),
        (([vector(GF(4), [1, 1])], 4), "size 2\\^2 is not a ring Z/qZ"),
    ],
)
def test_bad_input_names_the_cause(arguments, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        ZqLinearCode(*arguments)


def test_membership_of_things_that_are_not_words():
    code = ZqLinearCode([[1, 1]], 4)
    assert np.array([5, -3]) in code and vector(Zmod(4), [2, 2]) in code
    for other in ["11", None, 0, (1, 1, 1), (0.5, 0.5), vector(GF(2), [1, 1])]:
        assert other not in code
    assert code([5, 1]) == vector(Zmod(4), [1, 1]) and code(0) == code.zero()
    for other in [(1, 2), np.array([1, 2])]:
        with pytest.raises(ValueError, match="not a codeword"):
            code(other)
    assert code != ZqLinearCode([[1, 1]], 2) and code != "code"


def test_random_element_is_uniform_and_follows_the_seed():
    rows = [[2, 1, 3], [0, 4, 6]]
    code = ZqLinearCode(rows, 8)
    set_random_seed(1)
    draws = words_of(code.random_element() for _ in range(3000))
    assert p_value(np.array(draws), dict.fromkeys(span(rows, 8), 1)) > LEVEL
    set_random_seed(1)
    assert words_of(code.random_element() for _ in range(20)) == draws[:20]


@pytest.mark.parametrize(
    ("code", "weights"),  # MacWilliams and Sloane, chapter 2
    [
        (codes.GolayCode(GF(2)), {0: 1, 8: 759, 12: 2576, 16: 759, 24: 1}),
        (codes.GolayCode(GF(3)), {0: 1, 6: 264, 9: 440, 12: 24}),
    ],
)
def test_published_weight_distributions(code, weights):
    distribution = ZqLinearCode(code).weight_distribution()
    assert {w: count for w, count in enumerate(distribution) if count} == weights


def test_weight_distribution_of_codes_too_large_to_list():
    q = 65537
    distribution = ZqLinearCode([[1] * 6], q).dual_code().weight_distribution()
    assert distribution == [
        math.comb(6, w) * ((q - 1) ** w + (-1) ** w * (q - 1)) // q for w in range(7)
    ]
    with pytest.raises(InfeasibleError, match="max_cost="):
        ZqLinearCode(codes.GolayCode(GF(2))).weight_distribution(max_cost=100)


def test_an_interrupt_stops_elimination_and_leaves_the_code_usable():
    code = ZqLinearCode(np.random.default_rng(1).integers(3329, size=(500, 1000)), 3329)
    with pytest.raises(AlarmInterrupt):
        alarm(0.02)
        try:
            code.dual_code()
        finally:
            cancel_alarm()
    assert code.dual_code().cardinality() == 3329**500


@pytest.mark.parametrize("rows", [[[2, 1, 3], [0, 4, 6]], [[0, 0]]])
def test_is_a_sage_parent_that_pickles(rows):
    code = ZqLinearCode(rows, 12)
    SageTestSuite(code).run(raise_on_failure=True)
    assert loads(dumps(code)) == pickle.loads(pickle.dumps(code)) == code
