"""The SIMD operations beside plain numpy."""

import numpy as np
import pytest
from numba import int16, int32

from tracker._numba import kernel, simd

backwards = simd.picker(range(11, 3, -1))


@kernel
def with_floats(values, out):
    a, b = simd.load(values, 1, 8), simd.load(values, 9, 8)
    bounded = simd.greater(simd.lesser(a * b, 2 - a), -0.5)
    simd.store(out, 2, bounded + backwards(a, b) + simd.root(a * a))
    simd.prefetch(values, 10**9)
    return simd.total(a), simd.lane(b, 3), simd.item(values, 5)


@kernel
def with_integers(values, sums, halves):
    a, b = simd.load(values, 0, 16), simd.load(values, 16, 16)
    simd.store(sums, 0, simd.paired_products(a, simd.load(values, 16, 2)) + simd.zeros(8, np.int32))
    simd.store(halves, 0, simd.cast(simd.greater(a, b) >> 8, np.int8))
    simd.store(halves, 16, simd.viewed(simd.cast(((a << 3) & 0x7F) - 200, np.uint8), np.int8))


def test_floats_work_lane_by_lane():
    values, out = np.random.default_rng(0).normal(size=17).astype("f4"), np.zeros(11, "f4")
    a, b = values[1:9], values[9:]
    assert with_floats(values, out) == pytest.approx((a.sum(), b[3], values[5]), abs=1e-5)
    expected = np.maximum(np.minimum(a * b, 2 - a), -0.5) + values[12:4:-1] + abs(a)
    np.testing.assert_allclose(out, [0, 0, *expected, 0], atol=1e-6)


def test_integers_keep_their_width_and_sign():
    values = np.random.default_rng(0).integers(-32767, 32768, 32, np.int16)
    a, b = values[:16], values[16:]
    with_integers(values, sums := np.empty(8, "i4"), halves := np.empty(32, "i1"))
    assert (sums == a.astype(int).reshape(8, 2) @ b[:2]).all()
    assert (halves == np.r_[np.maximum(a, b) >> 8, ((a << 3) & 0x7F) - 200].astype("i1")).all()


@pytest.mark.parametrize("form", [simd.parted_first, simd.widened_first])
def test_both_forms_of_paired_products_are_exact(form):
    multiply = simd.pair_multiplier(int32, form)

    @kernel
    def products(values, out):
        simd.store(out, 0, multiply(simd.load(values, 0, 64), simd.load(values, 64, 2)))

    for values in np.random.default_rng(0).integers(-32767, 32768, (20, 66), np.int16):
        products(values, out := np.empty(32, np.int32))
        assert (out == values[:64].astype(int).reshape(32, 2) @ values[64:]).all()


@pytest.mark.parametrize("as_on_arm", [False, True])
def test_both_forms_of_byte_products_are_exact(as_on_arm):
    multiply = simd.pair_multiplier(int16, simd.parted_first) if as_on_arm else simd.byte_products

    @kernel
    def products(levels, weights, out):
        simd.store(out, 0, multiply(simd.load(levels, 0, 64), simd.load(weights, 0, 64)))

    rng = np.random.default_rng(0)
    for levels in rng.integers(0, 256, (20, 64), np.uint8):
        products(levels, weights := rng.integers(-64, 65, 64, np.int8), out := np.empty(32, "i2"))
        assert (out == (levels.astype(int) * weights).reshape(32, 2).sum(1)).all()
