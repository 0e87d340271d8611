"""Weights, profiles and Gray images of single words."""

import itertools

import numpy as np
import pytest

from sage_leesampler import InfeasibleError, gray_map, lee_weight, lee_weight_profile, zq_codes

from sage.modules.free_module_element import vector
from sage.rings.finite_rings.finite_field_constructor import GF
from sage.rings.finite_rings.integer_mod_ring import Zmod

WORD = [1, 1, 2, 0, 3, 2, 1, 2]


@pytest.mark.parametrize(
    "arguments",
    [
        (WORD, 4),
        (np.array(WORD, dtype=np.int8) - 8, np.int64(4)),
        ([x + 4**40 for x in WORD], 4.0),
        (vector(Zmod(4), WORD),),
        (tuple(map(Zmod(4), WORD)), 4),
    ],
)
def test_the_word_of_the_talk(arguments):
    assert lee_weight_profile(*arguments) == (1, 4, 3)
    assert lee_weight(*arguments) == 10 == gray_map(*arguments).hamming_weight()


def test_odd_and_huge_moduli():
    assert lee_weight_profile(vector(GF(5), [0, 3, 2, 4])) == (1, 1, 2)
    assert lee_weight([2**99, -(2**99), -1], 2**100) == 2**100 + 1
    with pytest.raises(InfeasibleError, match="entries"):
        lee_weight_profile([1], 2**100)


@pytest.mark.parametrize("q", [2, 4, 8, 16, 32])
def test_the_gray_map_preserves_the_homogeneous_distance(q):
    for a, b in itertools.permutations(range(q), 2):
        distance = (gray_map([a], q) - gray_map([b], q)).hamming_weight()
        assert distance == (q // 2 if (a - b) % q == q // 2 else q // 4)


def test_the_octacode_becomes_the_nordstrom_robinson_code():
    images = [gray_map(word) for word in zq_codes.Octacode()]
    assert images[0].parent() is GF(2) ** 16
    assert min((u - v).hamming_weight() for u, v in itertools.combinations(images, 2)) == 6


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: lee_weight(WORD), TypeError, "q must be given"),
        (lambda: lee_weight(vector(GF(5), WORD), 4), ValueError, "residues mod 5"),
        (lambda: lee_weight(vector(GF(4), [1, 0])), ValueError, "not a ring Z/qZ"),
        (lambda: lee_weight("123", 4), TypeError, "v must be a vector"),
        (lambda: lee_weight([WORD], 4), ValueError, "one vector"),
        (lambda: lee_weight([0.5], 4), ValueError, "must be an integer"),
        (lambda: gray_map(WORD, 6), ValueError, "power of 2"),
    ],
)
def test_bad_words_are_named(call, error, message):
    with pytest.raises(error, match=message):
        call()
