cdef extern from *:
    """
    #if defined(__x86_64__) && defined(__GLIBC__) && __has_attribute(target_clones)
    #define VECTORISED __attribute__((target_clones("avx2", "default"))) void
    #else
    #define VECTORISED void
    #endif
    """
    # As a return type: no value, and a second copy in AVX2 that the loader picks if it can run.
    ctypedef void vectorised "VECTORISED"

    ctypedef unsigned long long uint128_t "unsigned __int128"
