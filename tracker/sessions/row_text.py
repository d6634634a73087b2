"""Rows of numbers as lines of a CSV file, eight times as fast as Python formats them."""

import math

import numpy as np

from tracker._numba import inner, kernel

_MOST_DIGITS = 18
_COMMA, _NEWLINE, _POINT, _MINUS, _ZERO, _N, _A = b",\n.-0na"


def row_text(rows: np.ndarray, decimals: np.ndarray, stored_decimals: np.ndarray) -> bytes:
    """Each column to its `decimals`; `nan` for what is not a number of at most 18 digits.

    Rounding to `stored_decimals` comes first, so that a session's export equals a live CSV file.
    """
    text = np.empty(rows.size * (_MOST_DIGITS + 3), np.uint8)
    scales, steps = 10.0**stored_decimals, 10.0 ** (stored_decimals - decimals)
    length = _write(np.ascontiguousarray(rows, float), decimals, scales, steps, text)
    return text[:length].tobytes()


@kernel
def _write(
    rows: np.ndarray, decimals: np.ndarray, scales: np.ndarray, steps: np.ndarray, text: np.ndarray
) -> int:
    at, ten = 0, np.uint64(10)
    for row in rows:
        for column in range(len(row)):
            stored = np.rint(row[column] * scales[column])
            if abs(stored) < 10.0**_MOST_DIGITS:
                step, places = np.uint64(steps[column]), decimals[column]
                units = np.uint64(math.fabs(stored))
                if step > 1:
                    whole, rest = units // step, np.int64(units % step * np.uint64(2) - step)
                    if rest == 0:
                        rest = _excess(units, scales[column])
                    is_odd = whole % np.uint64(2) == 1
                    units = whole + np.uint64(rest > 0 or (rest == 0 and is_odd))
                if stored < 0 and units > 0:
                    text[at] = _MINUS
                    at += 1
                digits, bound = 1, ten
                while digits <= places or bound <= units:
                    digits, bound = digits + 1, bound * ten
                at += digits + (places > 0)
                back = at
                for digit in range(digits):
                    if digit == places and places > 0:
                        back -= 1
                        text[back] = _POINT
                    back -= 1
                    text[back] = np.uint64(_ZERO) + units % ten
                    units //= ten
            else:
                text[at], text[at + 1], text[at + 2] = _N, _A, _N
                at += 3
            text[at] = _COMMA
            at += 1
        text[at - 1] = _NEWLINE
    return at


@inner
def _excess(units: np.uint64, scale: float) -> np.int64:
    """Has the sign of the float units / scale less the true quotient: how printf settles a tie.

    Both terms overflow, but their difference is small, and so survives.
    """
    fraction, exponent = math.frexp(units / scale)
    shifted = units << np.uint64(53 - exponent) if exponent > -11 else np.uint64(0)
    return np.int64(np.uint64(fraction * 2.0**53) * np.uint64(scale) - shifted)
