r"""
The choice of a method, by estimated cost.

Estimating takes time too, so a method is looked at only if that is cheap beside the best so far.
"""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

from ...limits import LONGEST_LENGTH, approximately, check_algorithm, check_cost, cost_limit
from ...workers import Workers
from ..coordinate_order import best_shape
from .direct_sum import STEPS_PER_SUMMAND, DirectSum
from .dual import Dual, transform_for
from .method import DEFAULT_MAX_COST, HIGHEST_COST, Coset, Method, cost_of
from .statistics import Statistic
from .terms import Terms
from .trellis_sum import STEPS_PER_POSITION, TrellisSum
from .walk import Walk

METHODS = (Walk.name, Dual.name, TrellisSum.name, DirectSum.name)

_QUICK = 500_000  # steps; nothing beats a walk this short


def search_work(rival: float) -> int:
    """Return the steps to spend on a coordinate order, when another method has this cost."""
    return int(rival) // 32


def cheapest(
    coset: Coset, statistic: Statistic, names: Sequence[str] = METHODS, rival: float = math.inf
) -> Method:
    """Return the best of the walk and the named methods, when the caller has a ``rival`` cost."""
    best: Method = Walk(coset, statistic)
    if best.cost <= _QUICK:
        return best

    def better(method: Method) -> Method:
        return min(best, method, key=lambda each: each.cost)

    n = statistic.n
    if DirectSum.name in names and len(summands := coset.code.summands()) > 1:
        if len(summands) * STEPS_PER_SUMMAND < best.cost:
            best = better(_direct_sum(coset, statistic, summands))
        if best.name == DirectSum.name:  # the whole could win only by a small dual
            names = [name for name in names if name != TrellisSum.name]
    if n > LONGEST_LENGTH:
        return best
    dual_size = statistic.q**n // coset.size
    if Dual.name in names and dual_size < coset.size:
        transform = transform_for(coset, statistic)
        if cost_of(transform.steps, transform.memory) < best.cost:
            best = better(Dual(coset, statistic, partial(cheapest, names=[])))
    if TrellisSum.name in names and 2 * n * (STEPS_PER_POSITION + 50 * n) < best.cost:
        shape = best_shape(coset.code, search_work(min(best.cost, rival)))
        best = better(TrellisSum(coset, statistic, shape))
    return best


def _direct_sum(coset: Coset, statistic: Statistic, summands: list) -> Method:
    return DirectSum(coset, statistic, summands, cheapest)


class Request:
    """The keywords that every enumeration takes. ``algorithm`` may be one of ``names``."""

    def __init__(
        self,
        names: Sequence[str] = METHODS,
        /,
        *,
        algorithm: str | None = None,
        threads: Any = None,
        executor: Any = None,
        progress: Any = None,
        max_cost: Any = None,
    ) -> None:
        check_algorithm(algorithm, names)
        self.algorithm = algorithm
        self.workers = Workers(threads, executor, progress)
        self.limit = cost_limit(max_cost, DEFAULT_MAX_COST)

    def plan(self, coset: Coset, statistic: Statistic, rival: float = math.inf) -> Method:
        """Return the named method, or else the cheapest."""
        match self.algorithm:
            case Walk.name:
                return Walk(coset, statistic)
            case Dual.name:
                return Dual(coset, statistic, partial(cheapest, names=[]))
            case TrellisSum.name:
                return TrellisSum(coset, statistic, best_shape(coset.code))
            case DirectSum.name:
                return _direct_sum(coset, statistic, coset.code.summands())
        return cheapest(coset, statistic, rival=rival)

    def check(self, job: str, cost: int) -> None:
        check_cost(job, cost, self.limit, HIGHEST_COST)

    def run(self, method: Method, answer_bytes: int = 0) -> Terms:
        """Count, unless that or holding an answer of so many bytes costs too much."""
        job = f"counting {approximately(method.coset.size)} words by {method.name!r}"
        if self.algorithm is None:
            job += ", the cheapest method,"
        if (holding := cost_of(0, answer_bytes)) > method.cost:
            job = f"holding an answer that could take {approximately(answer_bytes)} bytes"
        self.check(job, max(holding, method.cost))
        with self.workers.job(method.steps):
            return method.count(self.workers)
