"""Elementary functions of SIMD vectors, accurate to a few units in float32's last place."""

from typing import Any

from ncem_bench.models._kernels.jit import inlined
from ncem_bench.models._kernels.lanes import absolute, binary_exponent, if_less, nearest_integer, power_of_two

Lanes = Any

# Products of two clamped exponentials stay clear of the denormal range, which is slow on many processors.
_LARGEST_EXPONENT = 40.0
_LN2 = 0.6931471805599453
_LN2_HEAD = 0.693359375  # few enough bits that a whole multiple of it is exact


@inlined
def minimum(a: Lanes, b: Lanes) -> Lanes:
    return if_less(b, a, b, a)


@inlined
def maximum(a: Lanes, b: Lanes) -> Lanes:
    return if_less(a, b, b, a)


@inlined
def exp(x: Lanes) -> Lanes:
    """exp(x), with x clamped to [-40, 40]."""
    x = minimum(maximum(x, -_LARGEST_EXPONENT), _LARGEST_EXPONENT)
    doublings = nearest_integer(x * (1 / _LN2))
    r = x - doublings * _LN2_HEAD - doublings * (_LN2 - _LN2_HEAD)
    series = 1.0 + r * (1.0 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * (1 / 720))))))
    return series * power_of_two(doublings)


@inlined
def _log1p(t: Lanes) -> Lanes:
    """log(1 + t) for t in [0, 1], as 2 atanh(t / (2 + t))."""
    s = t / (2.0 + t)
    q = s * s
    return s * (2.0 + q * (2 / 3 + q * (2 / 5 + q * (2 / 7 + q * (2 / 9 + q * (2 / 11 + q * (2 / 13)))))))


@inlined
def log(positive: Lanes) -> Lanes:
    doublings = binary_exponent(positive)
    return doublings * _LN2 + _log1p(positive * power_of_two(0.0 - doublings) - 1.0)


@inlined
def sigmoid(x: Lanes) -> Lanes:
    return 1.0 / (1.0 + exp(0.0 - x))


@inlined
def softplus(x: Lanes) -> Lanes:
    return maximum(x, 0.0) + _log1p(exp(0.0 - absolute(x)))


@inlined
def flush_tiny(x: Lanes) -> Lanes:
    """Zero what has decayed almost to a denormal."""
    return if_less(absolute(x), 1e-30, 0.0, x)
