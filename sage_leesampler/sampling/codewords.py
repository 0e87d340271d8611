r"""
The words of a coset that have a given Lee profile: all of them, or one at random.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import chain, count
from typing import Any, Unpack

import numpy as np

from sage.misc.prandom import randrange
from sage.modules.free_module_element import FreeModuleElement
from sage.rings.real_arb import RealBallField

from .._kernels.inversion import Table
from .._kernels.pipeline import Pipeline
from .._kernels.profile_words import HandlesAsPoints, ProfileWords
from ..coding.coordinate_order import best_shape
from ..coding.counting.method import Coset, cost_of
from ..coding.counting.planner import Request, search_work
from ..coding.counting.ranking import RankedWords
from ..coding.counting.statistics import LeeProfile
from ..coding.counting.trellis_sum import STEPS_PER_POSITION, TrellisSum
from ..coding.counting.walk import Walk, Walker
from ..coding.enumerators import Options, count_profiles
from ..coding.levels import LevelChain
from ..coding.reading import read_coset
from ..coding.zq_linear_code import immutable_vector
from ..integers import integer_vector
from ..limits import LONGEST_LENGTH
from .profile_classes import ProfileClasses
from .randomness import sage_bytes
from .refinement import Refiner

_Profile = tuple[int, ...]
_Draw = Callable[[], list[int]]

_DRAWS = 1000  # set-up is weighed against so many draws, at the speed of ``_sage_words``


def codewords(
    code: Any, profile: Any, *, t: Any = None, **options: Unpack[Options]
) -> Iterator[FreeModuleElement]:
    r"""
    Iterate over the words of `C + t` that have a Lee profile, in no particular order.

    INPUT:

    - ``profile`` -- the numbers `(n_0, \ldots, n_l)` of entries equal to `0, \pm 1, \ldots, \pm l`

    The keywords are those of :func:`lee_weight_profiles`, where ``algorithm`` may be ``"walk"``
    or ``"trellis"``.

    EXAMPLES::

        sage: from sage_leesampler import *
        sage: sorted(ZqLinearCode([[1, 3]], 4).codewords((0, 2, 0)))
        [(1, 3), (3, 1)]
        sage: sum(1 for _ in zq_codes.PreparataCode(5).codewords((27, 4, 1)))
        9920
    """
    request, coset = Request([Walk.name, TrellisSum.name], **options), read_coset(code, t)
    profile = _read_profile(profile, coset)
    return map(partial(immutable_vector, code.ambient_space()), _words(coset, profile, request))


def _words(coset: Coset, profile: _Profile, request: Request) -> Iterator[list[int]]:
    ranked = _ranked_if_needed(coset, profile, request)
    if ranked is None:
        statistic = LeeProfile(coset.code.q, coset.code.n)
        walker = Walker(coset, statistic, for_finding=True)
        cost = cost_of(walker.steps(coset.size), walker.memory)
        ranked = _ranked_if_cheaper(coset, profile, cost, request)
        if ranked is None:
            request.check("walking through the code", cost)
            return walker.words_with(
                statistic.keys_of_profiles(np.array([profile])), request.workers
            )
    return map(ranked.word, range(ranked.size))


def random_codeword(
    code: Any, profile: Any, *, t: Any = None, **options: Unpack[Options]
) -> FreeModuleElement:
    r"""
    Return a uniformly random word of `C + t` with a Lee profile, from Sage's random state.

    The first call for a profile prepares the later ones, which are quick. ``profile`` is as in
    :func:`codewords`, and the keywords are those of :func:`lee_weight_profiles`.

    EXAMPLES::

        sage: from sage_leesampler import *
        sage: C = lattices.Leech().qary_code()
        sage: word = C.random_codeword((0, 23, 0, 1, 0))
        sage: word in C, lee_weight(word)
        (True, 26)
        sage: C.random_codeword((23, 1, 0, 0, 0))
        Traceback (most recent call last):
        ...
        ValueError: no word has the profile (23, 1, 0, 0, 0)
    """
    request, coset = Request(**options), read_coset(code, t)
    profile = _read_profile(profile, coset)
    memory = _recent_draws(coset, request.algorithm, profile)
    if not memory:
        memory.append(_prepare(coset, profile, request))
    return immutable_vector(code.ambient_space(), memory[0]())


@lru_cache(maxsize=16)
def _recent_draws(coset: Coset, algorithm: str | None, profile: _Profile) -> list[_Draw]:
    """Return the place where a prepared draw is kept."""
    return []


def _read_profile(profile: Any, coset: Coset) -> _Profile:
    numbers, n, classes = integer_vector(profile, "profile")[0], coset.code.n, coset.code.q // 2 + 1
    if len(numbers) != classes:
        raise ValueError(
            f"profile must have {classes} entries over Z_{coset.code.q}, not {len(numbers)}"
        )
    if numbers.min() < 0 or sum(numbers.tolist()) != n:
        raise ValueError(
            f"profile must be non-negative and add up to the length {n}, not {profile}"
        )
    return tuple(numbers.tolist())


def _ranked_if_needed(coset: Coset, profile: _Profile, request: Request) -> RankedWords | None:
    """Return the words ranked along the trellis, if it is named or the code is not linear."""
    if request.algorithm != TrellisSum.name:
        if not isinstance(coset.code, LevelChain):
            return None
        if request.algorithm is not None:
            raise ValueError("only the trellis finds the words of a code that is not linear")
    return _prepared(RankedWords(coset, profile, best_shape(coset.code)), request)


def _ranked_if_cheaper(
    coset: Coset, profile: _Profile, rival: int, request: Request
) -> RankedWords | None:
    """Return the words ranked along the trellis, if none is named and it beats a rival cost."""
    n = coset.code.n
    if request.algorithm or rival < n * STEPS_PER_POSITION or n > LONGEST_LENGTH:
        return None
    ranked = RankedWords(coset, profile, best_shape(coset.code, search_work(rival)))
    return _prepared(ranked, request) if ranked.cost <= rival else None


def _prepared(ranked: RankedWords, request: Request) -> RankedWords:
    request.check("counting the words of this profile on the trellis", ranked.cost)
    with request.workers.job(ranked.steps):
        ranked.prepare(request.workers)
    return ranked


def _prepare(coset: Coset, profile: _Profile, request: Request) -> _Draw:
    """Return a function that draws a word. It depends on no earlier call, so seeds reproduce."""
    no_word = ValueError(f"no word has the profile {profile}")
    statistic = LeeProfile(coset.code.q, coset.code.n)
    ranked = _ranked_if_needed(coset, profile, request)
    if ranked is None:
        method = request.plan(coset, statistic)
        ranked = _ranked_if_cheaper(coset, profile, method.cost + 20 * method.most_terms, request)
    if ranked is None:
        size = count_profiles(method, request).get(profile)
        if size is None:
            raise no_word
        walk_steps = Walker(coset, statistic, for_finding=True).steps(coset.size)
        most_steps = min(walk_steps, request.limit) // _DRAWS
        classes = ProfileClasses(coset, np.array([profile]), [int(size)], most_steps)
        cost = cost_of(classes.steps + _DRAWS * int(classes.draw_steps[0]), classes.memory)
        ranked = _ranked_if_cheaper(coset, profile, cost, request)
        if ranked is None:
            request.check("finding words with this profile", cost)
            return _kernel_draw(classes, statistic.n, request)
    if not ranked.size:
        raise no_word
    return lambda: ranked.word(randrange(ranked.size))


def _kernel_draw(classes: ProfileClasses, n: int, request: Request) -> _Draw:
    with request.workers.job(classes.steps):
        sources, source_of, images = classes.sources(request.workers)
    only_class = Table(np.ones((1, 1)), 0, lambda _row, bits: [RealBallField(bits).one()])
    residues = np.repeat(images[:, None].astype(np.uint32), n, axis=1)
    pipeline = Pipeline(
        [ProfileWords(only_class, sources, source_of, residues, 0), HandlesAsPoints()], n
    )
    return lambda: pipeline.one(sage_bytes, Refiner(_sage_words().__next__))


def _sage_words() -> Iterator[int]:
    """Return random words without end. Each longer batch passes through Python, and Ctrl-C."""
    sizes = (8 << min(k, 12) for k in count(3))
    return chain.from_iterable(memoryview(sage_bytes(size)).cast("Q") for size in sizes)
