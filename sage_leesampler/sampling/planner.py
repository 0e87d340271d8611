r"""
The choice of an engine for step 1.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache, partial

from sage.rings.rational import Rational

from .._kernels.pipeline import Stage
from ..coding.counting.by_levels import has_levels
from ..coding.counting.method import Coset
from ..coding.howell import HowellForm
from ..coding.multilevel_code import MultilevelCode
from ..coding.trellis_shape import fits_a_shape
from ..coding.zq_linear_code import ZqLinearCode
from ..geometry.gaussian import Width
from ..integers import integer_array
from ..limits import InfeasibleError, approximately, check_algorithm
from ..reals import ExactReal
from .class_engine import ClassEngine
from .coordinate_step import CoordinateStep
from .coset_family import LARGEST_SCALE
from .multilevel_engine import MultilevelEngine
from .profile_engine import ProfileEngine
from .trellis_engine import TrellisEngine

DEFAULT_MAX_COST = 10**8  # trellis edges, of about 22 bytes each

_QUICK_TRELLIS = 2**23  # edges; no other engine draws faster than such a trellis
# The steps that another engine may spend on a coordinate: in place of a trellis that would
# fit, and at most.
_COMPETITIVE_EFFORT, _MOST_EFFORT = 80, 1000


def check_request(width: Width, algorithm: str | None) -> None:
    """Refuse what no lattice allows, before any time goes into reading one."""
    check_algorithm(algorithm, [ProfileEngine.name, MultilevelEngine.name, TrellisEngine.name])
    if width.s(53) > LARGEST_SCALE:
        raise ValueError(f"{width.name} is too large: above s = 2^58, points do not fit in int64")


def check_modulus(modulus: int) -> None:
    """Refuse a lattice if this divides the modulus of one of its coordinates."""
    if modulus > LARGEST_SCALE:
        raise InfeasibleError(
            f"the lattice takes {approximately(modulus)} steps or more to repeat along one axis; "
            "above 2^58, its cosets do not fit in int64"
        )


_Engine = ClassEngine | TrellisEngine


class Planner:
    """Gives the named engine, or the cheapest, for the periodic set of a code and each centre."""

    def __init__(
        self, code: ZqLinearCode | MultilevelCode, algorithm: str | None, limit: float
    ) -> None:
        self._code, self._form, self._algorithm, self._limit = code, code._form, algorithm, limit
        if isinstance(self._form, HowellForm):
            check_modulus(self._form.q // min(self._form.dual.column_gcds()))
        self._class_engine = lru_cache(maxsize=2)(lambda kind, *arguments: kind(*arguments))

    def prepare(
        self, width: Width, centre: Sequence[ExactReal], offsets: Sequence[int]
    ) -> tuple[_Engine, list[Stage]]:
        """Return the engine for the centre c - t, and the stages of both steps."""
        refusals: list[str] = []
        for make in self._candidates(centre):
            try:
                engine = make()
                step = CoordinateStep(engine.alphabets, [width] * len(centre), centre, offsets)
                return engine, engine.stages(step) + step.stages
            except InfeasibleError as refusal:
                refusals.append(str(refusal))
        raise InfeasibleError(". Otherwise, ".join(reversed(refusals)))

    def _candidates(self, centre: Sequence[ExactReal]) -> Iterator[Callable[[], _Engine]]:
        """Yield the engines to try, in order."""
        integral = all(isinstance(x, Rational) and x.denominator() == 1 for x in centre)
        q, is_linear = self._form.q, isinstance(self._form, HowellForm)

        def by_classes(kind: Callable, limit: float, effort: int) -> _Engine:
            coset = Coset.of(self._form, integer_array([-int(x) % q for x in centre]))
            return self._class_engine(kind, coset, limit, effort)

        if self._algorithm in (ProfileEngine.name, MultilevelEngine.name):
            if not integral:
                raise ValueError(
                    f"the {self._algorithm} engine needs t - c to be integral; the trellis does not"
                )
            # In a code that is not linear, the words of a profile are found by levels.
            by_profile = self._algorithm == ProfileEngine.name and is_linear
            kind = ProfileEngine if by_profile else MultilevelEngine
            yield partial(by_classes, kind, self._limit, _MOST_EFFORT)
            return
        cost = TrellisEngine.cost(self._code._trellis_shape) if fits_a_shape(self._form) else None
        if (
            self._algorithm is None
            and integral
            and (cost is None or cost > min(_QUICK_TRELLIS, self._limit))
        ):
            terms = self._limit, _MOST_EFFORT
            if cost is not None and cost <= self._limit:
                terms = cost // 2, _COMPETITIVE_EFFORT
            if has_levels(q):
                yield partial(by_classes, MultilevelEngine, *terms)
            if is_linear:
                yield partial(by_classes, ProfileEngine, *terms)
        yield lambda: self._trellis_engine

    @cached_property
    def _trellis_engine(self) -> TrellisEngine:
        return TrellisEngine(self._code._trellis_shape, self._limit)
