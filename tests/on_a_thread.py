"""Run many calls on a second thread before the main one has made any, and compare the results."""

import copy
import gc
import pickle
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

import sage_leesampler as package
from sage_leesampler import MultilevelCode, ZqLinearCode, lattices, zq_codes
from sage_leesampler import discrete_gaussian_sampler as dgs

from sage.coding.hamming_code import HammingCode
from sage.coding.linear_code import LinearCode
from sage.matrix.constructor import matrix
from sage.modules.free_quadratic_module_integer_symmetric import IntegralLattice
from sage.quadratic_forms.binary_qf import BinaryQF
from sage.quadratic_forms.ternary_qf import TernaryQF
from sage.rings.finite_rings.finite_field_constructor import GF
from sage.rings.number_field.number_field import QuadraticField
from sage.rings.qqbar import AA
from sage.rings.rational_field import QQ

from spaces import root_gram

rng, third = np.random.default_rng(1), QQ(1) / 3
LATTICES = [
    lattices.E8(),
    lattices.A(8),
    IntegralLattice(root_gram("E", 6)),
    BinaryQF([1, 1, 1]),
    TernaryQF([1, 1, 1, 0, 0, 0]),
    HammingCode(GF(3), 2),
    ZqLinearCode(rng.integers(3329, size=(3, 6)), 3329),
    rng.normal(size=(3, 4)),
    rng.integers(-(2**60), 2**60, size=(3, 3)),
    [[1, 1], [1, -1], [2, 0]],
    [[1, 0.3], [0.2, 1e9], [2, 0.6]],
    [[1, 0], [third, AA(3).sqrt()]],
    [[1, 0], [third, QuadraticField(5).gen()]],
]
CODES = [
    HammingCode(GF(5), 2),
    LinearCode(matrix(GF(7), [[1, 2, 3]])),
    zq_codes.PreparataCode(4),
    MultilevelCode([[[1, 1, 0]], [[1, 0, 1]]]),
    ZqLinearCode([[2**68, 3 * 2**68]], 2**70),
    ZqLinearCode(rng.integers(6, size=(7, 9)), 6),
]
WORD, ROOT = [1, 2, 3, 0], AA(2).sqrt()


def draws(sampler, **how):
    return sampler.sample(rng=1, **how).tolist()


def calls_that_may_need_pari():
    for name, arguments in [
        ("GolayCode", ()),
        ("KerdockCode", (3,)),
        ("GoethalsCode", (3,)),
        ("QuadraticResidueCode", (11, 3)),
        ("hensel_lift", ([1, 1, 0, 1], 16)),
        ("CyclicCode", ([1, 1], 3, 10**9 + 7)),
    ]:
        yield partial(getattr(zq_codes, name), *arguments)
    yield from (lattices.E6, lattices.Leech, partial(lattices.A, 5))
    for q in 15, 65537, 2**61 - 1, 2**89 - 1, 10**30:
        yield lambda q=q: ZqLinearCode([[1, 2]], q).dual_code().generator_matrix()
        yield lambda q=q: package.schur_product(ZqLinearCode([WORD], q).an_element(), WORD)
    for function in package.gray_map, package.binary_levels, package.lee_weight_profile:
        yield partial(function, WORD, 4)
    for code in CODES:
        for algorithm in None, "dual", "trellis":
            for name in "lee_weight_profiles", "lee_weight_enumerator", "minimum_lee_distance":
                yield partial(getattr(package, name), code, algorithm=algorithm, max_cost=10**9)
        yield partial(package.complete_weight_enumerator, code, t=[1] * code.length())
        yield from (
            partial(package.schur_product, code, code),
            partial(package.construction_a, code),
        )
        yield lambda code=code: package.multilevel_code(code).level_codes()
        yield lambda code=code: draws(package.lee_codeword_sampler(code, s=3))
        yield lambda code=code: pickle.loads(pickle.dumps(code)).cardinality()
    for lattice in LATTICES:
        yield from (partial(package.theta_series, lattice, 5), partial(package.qary_code, lattice))
        yield partial(package.smoothing_parameter, lattice, third)
        for algorithm in None, "trellis", "points", "pari":
            yield partial(package.gaussian_mass, lattice, s=2, algorithm=algorithm, max_cost=10**9)
        yield lambda lattice=lattice: draws(dgs(lattice, s=3))
        yield lambda lattice=lattice: draws(dgs(lattice, s=3000, algorithm="klein"))
    yield lambda: draws(dgs([[1, 0], [0, 1]], sigma=[[2, 1], [1, 3]]))
    yield lambda: draws(dgs([[1, 0], [0, 1]], s=3, c=[ROOT, 0]))


def calls_of_a_sampler(sampler):
    c = [third] * sampler.n
    yield lambda: sampler.probability(sampler.sample(rng=1))
    yield lambda: (len(sampler()), len(sampler(c=c)), sampler.f(c), sampler.Q, repr(sampler))
    yield partial(draws, sampler, c=[c, c], t=c)
    yield partial(draws, sampler, c=c, coordinates=True)
    yield lambda: draws(copy.copy(sampler))


def outcome(call):
    try:
        return call()
    except (TypeError, ValueError) as error:
        return str(error)


def compare(pool, calls, may_refuse=True):
    futures = [(call, pool.submit(outcome, call)) for call in calls]
    for _, future in futures:  # the main thread rests until all are done
        future.exception()
    for call, future in futures:
        if future.exception() is None:
            assert future.result() == outcome(call), (call, future.result())
        else:
            assert may_refuse and "not on the thread 'second_0'" in str(future.exception()), call


if __name__ == "__main__":
    with ThreadPoolExecutor(1, "second") as pool:
        compare(pool, calls_that_may_need_pari())
        samplers = [dgs(lattice, s=3) for lattice in LATTICES]
        drawing = [partial(draws, sampler, size=10**5) for sampler in samplers[:-2]]
        drawing += [lambda sampler=sampler: len(sampler()) for sampler in samplers[:-2]]
        compare(pool, [*drawing, CODES[1].lee_weight_profiles], may_refuse=False)
        compare(pool, [call for sampler in samplers for call in calls_of_a_sampler(sampler)])
        pool.submit(lambda: (samplers.clear(), drawing.clear(), gc.collect())).result()
    assert lattices.E8().theta_series(5, algorithm="pari")[4] == 240
    print("all done")
