"""Objects saved by a release must open in every later one. Add pickles here; change none."""

import pickle

import numpy as np
import pytest

from sage_leesampler import DiscreteGaussianDistributionCosetSampler, ZqLinearCode

from sage.rings.rational_field import QQ

# A sampler of format 1, which holds a code too.
FORMAT_1 = (
    b"\x80\x02csage_leesampler.sampling.sampler\nDiscreteGaussianDistributionCosetSampler\n"
    b")\x81}(X\x06\x00\x00\x00formatK\x01X\x04\x00\x00\x00codecsage_leesampler.coding.zq_l"
    b"inear_code\nZqLinearCode\n]](K\x01K\x01eaK\x02\x86RX\x05\x00\x00\x00basis](](K\x01K\x01"
    b"e](K\x01J\xff\xff\xff\xffeeX\t\x00\x00\x00arguments}(X\x01\x00\x00\x00scsage.rings.r"
    b"ational\nmake_rational\nq\x00X\x03\x00\x00\x008/5\x85RX\x01\x00\x00\x00ch\x00X\x03\x00"
    b"\x00\x001/2\x85Rh\x00X\x01\x00\x00\x000q\x01\x85R\x86X\x01\x00\x00\x00th\x00X\x01\x00"
    b"\x00\x001\x85Rh\x00h\x01\x85R\x86X\t\x00\x00\x00algorithmNX\x08\x00\x00\x00max_costN"
    b"uub."
)


def test_format_1():
    saved = pickle.loads(FORMAT_1)
    fresh = DiscreteGaussianDistributionCosetSampler(
        [[1, 1], [1, -1]], s=QQ(8) / 5, c=[0.5, 0], t=[1, 0]
    )
    assert repr(saved) == repr(fresh) and saved._code == ZqLinearCode([[1, 1]], 2)
    assert np.array_equal(saved.sample(1000, rng=1), fresh.sample(1000, rng=1))


def test_a_later_format_is_refused():
    with pytest.raises(ValueError, match="later release"):
        pickle.loads(FORMAT_1.replace(b"formatK\x01", b"formatK\x02"))
