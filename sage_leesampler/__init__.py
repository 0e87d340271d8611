r"""
Exact discrete Gaussian sampling on q-ary lattices, and linear codes over `\ZZ_q`.

Importing the package adds methods to Sage's linear codes and integer lattices.

EXAMPLES::

    sage: from sage_leesampler import *
    sage: L = codes.BinaryReedMullerCode(1, 3).construction_a()
    sage: D = L.discrete_gaussian_sampler(s=3.2)
    sage: D() in L
    True
"""

from . import _sage  # noqa: F401

# isort: split
from . import extensions, lattices  # noqa: F401
from .coding.zq_linear_code import ZqLinearCode
from .geometry.constructions import construction_a, qary_code
from .limits import InfeasibleError
from .sampling.sampler import DiscreteGaussianDistributionCosetSampler, discrete_gaussian_sampler

__all__ = [
    "DiscreteGaussianDistributionCosetSampler",
    "InfeasibleError",
    "ZqLinearCode",
    "construction_a",
    "discrete_gaussian_sampler",
    "lattices",
    "qary_code",
]
