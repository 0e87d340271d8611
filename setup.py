"""Compile the kernels. The rest of the packaging is in pyproject.toml."""

import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup

kernels = Extension(
    "*",
    ["sage_leesampler/_kernels/*.pyx"],
    include_dirs=[numpy.get_include()],
    define_macros=[("NPY_NO_DEPRECATED_API", "NPY_1_7_API_VERSION")],
    extra_compile_args=[
        *["-O3", "-g0"],
        *["-fno-fast-math", "-ffp-contract=off"],  # the error bounds rest on plain IEEE arithmetic
        *[
            "-fno-math-errno",
            "-fno-trapping-math",
        ],  # these change no value, and let loops vectorise
    ],
)

directives = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "initializedcheck": False,
    "cdivision": True,
    "auto_pickle": False,
}

setup(
    ext_modules=cythonize([kernels], build_dir="build", compiler_directives=directives),
    options={"build_ext": {"parallel": True}},
)
