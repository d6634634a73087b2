"""Releases that are known not to work must stay outside pyproject.toml's bounds."""

import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))


@pytest.mark.parametrize(
    ("system", "name", "good", "bad"),
    [
        ("linux", "opencv-python-headless", "4.10.0.84", "4.10.0.82"),  # Built for NumPy 1.
        ("win32", "opencv-python", "5.0.0.93", "4.10.0.82"),
        ("darwin", "opencv-python", "4.11.0.86", "5.0.0.93"),  # Defines AVFFrameReceiver.
        ("linux", "numba", "0.68.1", "1.0"),  # The SIMD module builds on its internals.
    ],
)
def test_bounds(system, name, good, bad):
    bounds = [
        each.specifier
        for each in map(Requirement, PROJECT["project"]["dependencies"])
        if each.name == name and (not each.marker or each.marker.evaluate({"sys_platform": system}))
    ]
    assert all(good in bound for bound in bounds) and not all(bad in bound for bound in bounds)
