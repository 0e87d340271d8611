"""Small codes, and their words and enumerators by brute force, written without the package."""

from collections import Counter

import numpy as np
from hypothesis import strategies as st


@st.composite
def small_codes(draw, longest=4, moduli=range(2, 13)):
    """Generator rows and a modulus. Scaled rows make many of the codes not free."""
    q, n = draw(st.sampled_from(moduli)), draw(st.integers(1, longest))
    row = st.lists(st.integers(-q, 2 * q), min_size=n, max_size=n)
    scaled = st.builds(lambda k, r: [k * x for x in r], st.sampled_from([1, 1, 2, 3, 4]), row)
    return draw(st.lists(scaled, min_size=1, max_size=4)), q


def random_rows(rng, q, n):
    divisors = [d for d in range(1, q) if q % d == 0]
    count = rng.integers(1, n + 1)
    return (rng.integers(q, size=(count, n)) * rng.choice(divisors, size=(count, 1))).tolist()


def span(rows, q):
    words = {(0,) * len(rows[0])}
    for row in rows:
        words = {
            tuple((a + k * b) % q for a, b in zip(word, row, strict=True))
            for word in words
            for k in range(q)
        }
    return words


@st.composite
def small_cosets(draw, longest=4, moduli=range(2, 17)):
    """Generator rows, a modulus and a shift, which is often 0 or of order 2."""
    rows, q = draw(small_codes(longest, moduli))
    shift = draw(st.lists(st.integers(-q, 2 * q), min_size=len(rows[0]), max_size=len(rows[0])))
    factor = draw(st.sampled_from([0, 1, 1, q // 2]))
    return rows, q, [factor * x for x in shift]


def coset_words(rows, q, t=0):
    """The words of span(rows) + t, as the rows of an array."""
    words = np.zeros((1, len(rows[0])), dtype=np.int16)
    for row in np.array(rows) % q:
        multiples = [words]
        while not (words == (word := len(multiples) * row % q)).all(axis=1).any():
            multiples.append((words + word.astype(np.int16)) % q)
        words = np.concatenate(multiples)
    return (words + (np.array(t) % q).astype(np.int16)) % q


@st.composite
def small_chains(draw, most_bits=12):
    """Binary generator rows for each level, and a shift. Some chains are nested, some closed."""
    levels = draw(st.integers(1, 4))
    n = draw(st.integers(1, most_bits // levels))
    rows = st.lists(st.lists(st.integers(0, 1), min_size=n, max_size=n), min_size=1, max_size=3)
    chain, nested = [draw(rows)], draw(st.booleans())
    for _ in range(levels - 1):
        chain.append(draw(rows) + chain[-1] * nested)
    shift = draw(st.lists(st.integers(-20, 20), min_size=n, max_size=n))
    return chain, shift if draw(st.booleans()) else [0] * n


def chain_words(chain, t=0):
    """The words c_0 + 2 c_1 + ... + t, as the rows of an array."""
    words = np.zeros((1, len(chain[0][0])), dtype=np.int64) + t
    for j, rows in enumerate(chain):
        words = (words[:, None] + (coset_words(rows, 2) << j)).reshape(-1, words.shape[1])
    return words % 2 ** len(chain)


def lee(words, q):
    return np.minimum(words, q - words).astype(np.int64)


def compositions(words, classes):
    """How often each of 0, ..., classes - 1 occurs in each row."""
    places = words + classes * np.arange(len(words))[:, None]
    return np.bincount(places.ravel(), minlength=classes * len(words)).reshape(-1, classes)


def lee_profiles(words, q):
    return compositions(lee(words, q), q // 2 + 1)


def tally(rows):
    return dict(Counter(map(tuple, np.asarray(rows).tolist())))


def terms(polynomial):
    return {tuple(exponents): count for exponents, count in polynomial.dict().items()}


def assert_enumerators(code, t, words, methods):
    """Check each enumerator of code + t, by each method, against the list of its words."""
    q, n = int(code.modulus()), words.shape[1]
    weights = lee(words, q)
    profiles, complete = tally(lee_profiles(words, q)), tally(compositions(words, q))
    by_lee = np.bincount(weights.sum(axis=1), minlength=n * (q // 2) + 1).tolist()
    by_norm = np.bincount((weights**2).sum(axis=1), minlength=n * (q // 2) ** 2 + 1).tolist()
    by_hamming = np.bincount((words != 0).sum(axis=1), minlength=n + 1).tolist()
    for algorithm in methods:
        how = {"t": t, "algorithm": algorithm}
        assert code.lee_weight_profiles(**how) == profiles
        assert terms(code.symmetrized_weight_enumerator(**how)) == profiles
        assert terms(code.complete_weight_enumerator(**how)) == complete
        assert code.lee_weight_distribution(**how) == by_lee
        assert code.euclidean_weight_distribution(**how) == by_norm
        assert terms(code.lee_weight_enumerator(**how)) == {
            (len(by_lee) - 1 - w, w): count for w, count in enumerate(by_lee) if count
        }
        if not np.any(t):
            assert code.weight_distribution(algorithm=algorithm) == by_hamming
