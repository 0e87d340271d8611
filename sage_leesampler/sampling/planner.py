r"""
The choice of an engine for step 1.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, lru_cache

from sage.rings.rational import Rational

from ..coding.counting.method import Coset
from ..coding.zq_linear_code import ZqLinearCode
from ..geometry.gaussian import Width
from ..integers import integer_array
from ..limits import InfeasibleError, approximately, check_algorithm
from ..reals import ExactReal
from .coset_family import LARGEST_SCALE
from .profile_engine import ProfileEngine
from .trellis_engine import TrellisEngine

DEFAULT_MAX_COST = 10**8  # trellis edges, of about 22 bytes each

_QUICK_TRELLIS = 2**20  # edges; the profile engine never draws faster than such a trellis
# The steps that the profile engine may spend on a coordinate: in place of a trellis that would
# fit, and at most.
_COMPETITIVE_EFFORT, _MOST_EFFORT = 40, 1000


def check_request(width: Width, algorithm: str | None) -> None:
    """Refuse what no lattice allows, before any time goes into reading one."""
    check_algorithm(algorithm, [ProfileEngine.name, TrellisEngine.name])
    if width.s(53) > LARGEST_SCALE:
        raise ValueError(f"{width.name} is too large: above s = 2^58, points do not fit in int64")


def check_modulus(modulus: int) -> None:
    """Refuse a lattice if this divides the modulus of one of its coordinates."""
    if modulus > LARGEST_SCALE:
        raise InfeasibleError(
            f"the lattice takes {approximately(modulus)} steps or more to repeat along one axis; "
            "above 2^58, its cosets do not fit in int64"
        )


class Planner:
    """Gives the named engine, or the cheapest, for the lattice of a code and each centre."""

    def __init__(self, code: ZqLinearCode, algorithm: str | None, limit: float) -> None:
        check_modulus(code._form.q // min(code._form.dual.column_gcds()))
        self._code, self._algorithm, self._limit = code, algorithm, limit
        self._profile_engine = lru_cache(maxsize=2)(ProfileEngine)

    def engine(self, centre: Sequence[ExactReal]) -> ProfileEngine | TrellisEngine:
        """Return the engine for the centre c - t."""
        integral = all(isinstance(x, Rational) and x.denominator() == 1 for x in centre)
        if self._algorithm == ProfileEngine.name:
            if not integral:
                raise ValueError(
                    "the profile engine needs t - c to be integral; the trellis does not"
                )
            return self._by_profiles(centre, self._limit, _MOST_EFFORT)
        if self._algorithm is None and integral:
            cost = TrellisEngine.cost(self._code._trellis_shape)
            if cost > self._limit:
                try:
                    return self._by_profiles(centre, self._limit, _MOST_EFFORT)
                except InfeasibleError as other:
                    try:
                        return self._trellis_engine
                    except InfeasibleError as refusal:
                        raise InfeasibleError(f"{refusal}. Otherwise, {other}") from None
            if cost > _QUICK_TRELLIS:
                with suppress(InfeasibleError):
                    return self._by_profiles(centre, cost // 2, _COMPETITIVE_EFFORT)
        return self._trellis_engine

    @cached_property
    def _trellis_engine(self) -> TrellisEngine:
        return TrellisEngine(self._code._trellis_shape, self._limit)

    def _by_profiles(self, centre: Sequence[ExactReal], limit: float, effort: int) -> ProfileEngine:
        form = self._code._form
        coset = Coset.of(form, integer_array([-int(x) % form.q for x in centre]))
        return self._profile_engine(coset, limit, effort)
