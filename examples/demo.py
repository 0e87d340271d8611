"""Sample E8, a coset of the Leech lattice, and a code over Z_6; count a code over Z_4."""

from timeit import repeat

import numpy as np

from sage_leesampler import ZqLinearCode, lattices, zq_codes

ROWS = 10**6

e8 = lattices.E8().discrete_gaussian_sampler(s=1.6)
zeros = (e8.sample(ROWS, rng=1) == 0).all(axis=1).mean()
print(f"E8 at s = 1.6, half its smoothing parameter: P(0) = {zeros:.4f} (exactly 0.34577...)")

leech = lattices.Leech().discrete_gaussian_sampler(s=5, t=[1] + [0] * 23)
print(f"\nA point of Leech + (1, 0, ..., 0): {leech()}")
ours = min(repeat(lambda: leech.sample(ROWS, threads=1), number=1))
numpys = min(repeat(lambda: np.random.default_rng().standard_normal((ROWS, 24)), number=1))
print(f"A million more take {ours:.2f} s on one thread; NumPy's normals take {numpys:.2f} s.")

code = ZqLinearCode([[1, 2, 3, 5], [0, 3, 3, 0]], 6)
print(f"\n{code}, around (0.5, 10, -2.25, 0):")
for s in (0.05, 5, 10**9):
    print(f"  s = {s:<10}", code.discrete_gaussian_sampler(s=s, c=(0.5, 10, -2.25, 0))())

preparata = zq_codes.PreparataCode(5)
print(f"\n{preparata}; words of Lee weight 0, 2, ..., 12:")
print(" ", preparata.lee_weight_distribution()[:13:2])
