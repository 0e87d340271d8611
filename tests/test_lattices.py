import numpy as np
import pytest

from sage_leesampler import lattices

from sage.coding import codes_catalog as codes


# Conway and Sloane, chapter 4, in the scaling of the catalogue.
@pytest.mark.parametrize(
    ("lattice", "volume", "minimum", "kissing"),
    [
        (lattices.D(5), 2, 2, 40),
        (lattices.E7(), 2**4, 4, 126),
        (lattices.E8(), 2**4, 4, 240),
        (lattices.BarnesWall(2), 1, 1, 4),
        (lattices.BarnesWall(16), 2**12, 8, 4320),
        (lattices.BarnesWall(32), 2**32, 16, 146880),
        (lattices.Leech(), 2**36, 32, 196560),
    ],
)
def test_minimum_and_kissing_number(lattice, volume, minimum, kissing):
    basis = lattice.LLL()
    count, norm, _ = (basis * basis.transpose()).__pari__().qfminim(None, 0)
    assert (lattice.volume(), norm, count) == (volume, minimum, kissing)


@pytest.mark.parametrize(
    ("m", "orders"), [(4, [1, 3]), (5, [1, 3]), (6, [0, 2, 4]), (7, [1, 3, 5])]
)
def test_barnes_wall_is_built_on_reed_muller_codes(m, orders):
    code = lattices.BarnesWall(2**m).qary_code()
    levels = [codes.BinaryReedMullerCode(r, m) for r in orders]
    assert code.modulus() == 2 ** len(levels)
    assert code.cardinality() == 2 ** sum(level.dimension() for level in levels)
    for i, level in enumerate(levels):
        assert all(
            2**i * np.array(row, dtype=int) in code for row in level.generator_matrix().lift()
        )


@pytest.mark.parametrize(
    ("build", "n", "cause"),
    [
        (lattices.D, 0, "at least 1"),
        (lattices.D, 2.5, "integer"),
        (lattices.D, 10**6, "above the limit"),
        (lattices.BarnesWall, 24, "power of 2"),
        (lattices.BarnesWall, 2**20, "above the limit"),
    ],
)
def test_bad_dimensions(build, n, cause):
    with pytest.raises(ValueError, match=cause):
        build(n)
