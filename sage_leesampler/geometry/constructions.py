r"""
Construction A, in both directions: a code C over Z_q and the lattice qZ^n + C.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from sage.coding.abstract_code import AbstractCode
from sage.modules.free_module import FreeModule, FreeModule_generic
from sage.modules.free_module_integer import FreeModule_submodule_with_basis_integer
from sage.rings.integer_ring import ZZ
from sage.structure.coerce_dict import MonoDict
from sage.structure.element import Matrix

from ..coding.howell import HowellForm
from ..coding.multilevel_code import MultilevelCode
from ..coding.reading import as_zq_code, is_nonlinear
from ..coding.zq_linear_code import ZqLinearCode
from ..integers import integer, integer_rows, sage_matrix
from ..limits import check_length
from .basis import BasisInverse, independent_rows

_Vet = Callable[[int], None]

# Weakly keyed by the lattice's identity, so that Sage's objects and their pickles stay as they are.
_CODE_OF_LATTICE = MonoDict()


def construction_a(code: Any) -> FreeModule_submodule_with_basis_integer:
    r"""
    Return the lattice `q\ZZ^n + C` of a linear code `C`, as an ``IntegerLattice``.

    Its basis is the Hermite form, and is not LLL-reduced.

    INPUT:

    - ``code`` -- a :class:`ZqLinearCode`, or a Sage linear code over a prime field

    EXAMPLES::

        sage: from sage_leesampler import *
        sage: ZqLinearCode([[1, 3]], 4).construction_a()
        Free module of degree 2 and rank 2 over Integer Ring
        User basis matrix:
        [1 3]
        [0 4]
        sage: codes.BinaryReedMullerCode(1, 3).construction_a() == lattices.E8()
        True
    """
    code = as_zq_code(code)
    basis = hermite_basis(code)
    lattice = FreeModule_submodule_with_basis_integer(
        FreeModule(ZZ, code.length()),
        basis,
        check=False,
        already_echelonized=True,
        lll_reduce=False,
    )
    _CODE_OF_LATTICE[lattice] = code
    return lattice


def qary_code(lattice: Any, q: Any = None) -> ZqLinearCode:
    r"""
    Return the code `C` over `\ZZ_q` for which the lattice is `q\ZZ^n + C`.

    INPUT:

    - ``lattice`` -- a sublattice of `\ZZ^n` of full rank: an ``IntegerLattice``, a module over
      ``ZZ``, integer rows that generate it, or a code, which stands for its Construction A
    - ``q`` -- (default: the least that works, and at least 2) an integer such that the lattice
      contains `q\ZZ^n`

    EXAMPLES::

        sage: from sage_leesampler import *
        sage: lattices.BarnesWall(16).qary_code()
        Linear code of length 16 over Z_4 with 4^5 * 2^10 words
        sage: qary_code([[1, 1], [1, -1]]).list()
        [(0, 0), (1, 1)]
        sage: qary_code([[1, 1], [1, -1]], 4).cardinality()
        8
        sage: qary_code([[1, 1], [1, -1]], 3)
        Traceback (most recent call last):
        ...
        ValueError: q = 3 does not fit the lattice, which contains qZ^n only for multiples of 2
    """
    q = None if q is None else integer(q, "q", least=2)
    return _with_modulus(_read(lattice, None)[0], q)


def code_and_basis(lattice: Any, vet: _Vet) -> tuple[ZqLinearCode | MultilevelCode, Matrix | None]:
    """
    Return the code for the least q, and the user's basis if the argument holds one.

    Before any slow work, ``vet`` is shown a divisor of the modulus of some coordinate.
    """
    if is_nonlinear(lattice):
        return lattice, None
    code, rows = _read(lattice, vet)
    basis = None if rows is None else sage_matrix(rows)
    if isinstance(lattice, FreeModule_generic):
        basis = lattice.basis_matrix(ZZ)
    return _with_modulus(code, None), basis


def hermite_basis(code: ZqLinearCode | MultilevelCode) -> Matrix:
    """Return the Hermite form of the lattice of a code."""
    return sage_matrix(as_zq_code(code)._form.hermite_basis())


def _with_modulus(code: ZqLinearCode, q: int | None) -> ZqLinearCode:
    """Return the code of the same lattice over Z_q."""
    form = code._form
    if q == form.q:
        return code
    least = form.q // math.gcd(*form.dual.column_gcds())
    if q is None:
        q = max(least, 2)
    if q % least:
        raise ValueError(
            f"q = {q} does not fit the lattice, which contains qZ^n only for multiples of {least}"
        )
    return code if q == form.q else ZqLinearCode(HowellForm(form.hermite_basis(), q))


def _read(lattice: Any, vet: _Vet | None) -> tuple[ZqLinearCode, np.ndarray | None]:
    """Return a code, and the argument as an array if it is a basis."""
    if isinstance(lattice, AbstractCode):
        return as_zq_code(lattice), None
    if not isinstance(lattice, FreeModule_generic):
        return _read_rows(lattice, vet)
    if lattice not in _CODE_OF_LATTICE:
        if lattice.base_ring() is not ZZ:
            raise ValueError(f"a lattice must be a module over ZZ, not over {lattice.base_ring()}")
        check_length(lattice.degree())
        if not lattice.inner_product_matrix().is_one():
            raise ValueError(
                "the lattice must have the standard inner product, not a Gram matrix of its own"
            )
        _CODE_OF_LATTICE[lattice] = _read_rows(lattice.basis_matrix(), vet)[0]
    return _CODE_OF_LATTICE[lattice], None


def _read_rows(generators: Any, vet: _Vet | None) -> tuple[ZqLinearCode, np.ndarray | None]:
    rows, modulus = integer_rows(generators, "the lattice's basis")
    if modulus is not None:
        raise ValueError(
            f"the lattice's basis holds residues mod {modulus}; pass ZqLinearCode(rows) for the "
            "lattice of that code, or lift the rows to the integers"
        )
    n = rows.shape[1]
    check_length(n)
    is_basis = len(rows) == n
    # qZ^n lies in the span of n rows exactly when q times their inverse is integral. Sparse rows
    # keep this q small when there are more, as in [G; qI].
    q = BasisInverse(independent_rows(rows), vet if is_basis else None).denominator
    return ZqLinearCode(HowellForm(rows, max(q, 2))), rows if is_basis else None
