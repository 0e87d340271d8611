cdef double power_of_half(double x) noexcept nogil
