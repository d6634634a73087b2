import contextlib
import json
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers.annotated import asf_text, imglab_text, ljson_text, pts_text
from tracker.annotations.annotation import chained
from tracker.annotations.asf import parse_asf
from tracker.annotations.imglab import parse_imglab
from tracker.annotations.ljson import parse_ljson
from tracker.annotations.pts import parse_pts
from tracker.errors import AamtrackError

POINTS = np.array([[10.0, 20], [50, 22], [30, 45], [28, 70]])
PTS, XML, LJSON = pts_text(POINTS), imglab_text([POINTS], "a.png"), ljson_text(POINTS)
ASF = asf_text(POINTS, 100, "a.png")
SAMPLES = [(parse_pts, PTS), (parse_asf, ASF), (parse_imglab, XML)] + [
    (parse_ljson, ljson_text(POINTS, version, [[0, 1]])) for version in (1, 2, 3)
]


def test_pts_counts_from_one_unless_told_otherwise():
    text = "357.417253 308.455774\n400 310\n380 350\n"
    assert parse_pts(text)[0].points[0] == pytest.approx([356.417253, 307.455774])
    assert parse_pts(text, origin=0)[0].points[0] == pytest.approx([357.417253, 308.455774])


def test_pts_spacing_does_not_matter():
    text = "version:1\nn_points :  4 {\n\n 11\t21 \n5.1e1 23\n31 46\n29 71}"
    assert parse_pts(text)[0].points == pytest.approx(POINTS)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_ljson_is_y_then_x_and_its_links_become_contours(version):
    rows = [[356.417, 307.456], *POINTS]
    text = ljson_text(rows, version, [[0, 1], [2, 3], [3, 4], [4, 2]])
    assert text.index("307.456") < text.index("356.417")
    (annotation,) = parse_ljson(text)
    assert annotation.points == pytest.approx(np.array(rows))
    assert [contour.tolist() for contour in annotation.contours] == [[0, 1], [2, 3, 4, 2]]


def test_ljson_version_1_counts_links_within_each_group():
    groups = [
        {"landmarks": [{"point": p} for p in half.tolist()], "connectivity": [[0, 1]]}
        for half in np.split(POINTS, 2)
    ]
    (annotation,) = parse_ljson(json.dumps({"version": 1, "groups": groups}))
    assert [contour.tolist() for contour in annotation.contours] == [[0, 1], [2, 3]]


def test_an_open_asf_path_ends_at_the_point_that_leads_to_itself():
    (annotation,) = parse_asf(
        "3\n0 4 .1 .1 0 0 1\n0 4 .5 .2 1 0 2 0 0 0\n0 4 .3 .7 2 1 2\nmy face.bmp"
    )
    assert [contour.tolist() for contour in annotation.contours] == [[0, 1, 2]]
    assert annotation.image_name == "my face.bmp"


def test_imglab_orders_unpadded_numbers_as_numbers():
    points = np.random.default_rng(0).integers(0, 99, (12, 2))
    text = imglab_text([points], "a.png").replace("name='0", "name='")
    assert (parse_imglab(text)[0].points == points).all()


def test_imglab_leaves_out_ignored_and_bare_boxes():
    text = imglab_text([POINTS, [], POINTS + 1], "a.png").replace("<box", "<box ignore='1'", 1)
    (annotation,) = parse_imglab(text)
    assert (annotation.points == POINTS + 1).all()


@pytest.mark.parametrize(
    ("parse", "text", "cause"),
    [
        (parse_pts, PTS.replace("n_points: 4", "n_points: 68"), "promises 68 points and holds 4"),
        (parse_pts, PTS[:-6], "cut off"),
        (parse_pts, PTS.replace("11.000", "11,5"), "line 4: .*'11,5'"),
        (parse_pts, PTS.replace("11.000", "nan"), "line 4"),
        (parse_pts, "1 1\n2 2\n3 3", "one line"),
        (parse_pts, "1 2\n" * 1001, "3 to 1000"),
        (parse_pts, "", "not 0"),
        (parse_asf, ASF.replace("\n4\n", "\n5\n"), "promises 5"),
        (parse_asf, ASF.replace("\t2 \t0\n", "\t2 \t9\n"), "links points 3 and 9"),
        (parse_imglab, XML.replace("'01'", "'00'"), "'a.png': two parts are named '00'"),
        (parse_imglab, imglab_text([POINTS, POINTS[:3]], "a.png"), "3 parts .* has 4"),
        (parse_imglab, XML.replace("a.png", "a&b.png"), "well-formed XML.*line 4"),
        (parse_imglab, "<!DOCTYPE d [<!ENTITY a 'a'>]><d>&a;</d>", "entities"),
        (parse_ljson, LJSON.replace("22.0", "null"), "point 1 has not been placed"),
        (parse_ljson, LJSON.replace('"version": 3', '"version": 4'), "version is 4"),
        (parse_ljson, '{"version": 3, "groups": {"a": 1, "b": 2}}', "keep one"),
        (parse_ljson, "[" * 100_000, "nested too deeply"),
    ],
    ids=lambda value: str(value)[:20] if isinstance(value, str) else "",
)
def test_a_broken_file_names_its_cause(parse, text, cause):
    with pytest.raises(AamtrackError, match=cause):
        parse(text)


@given(st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7)), max_size=16))
def test_chains_use_every_link_once(links):
    chains = [chain.tolist() for chain in chained(links, 8)]
    used = [sorted(pair) for chain in chains for pair in pairwise(chain)]
    assert sorted(map(tuple, used)) == sorted({(min(a, b), max(a, b)) for a, b in links if a != b})
    assert all(len(set(chain[1:])) == len(chain) - 1 for chain in chains)


SCRAPS = ["", "-1", "1e999", "null", "true", "[]", "{}", '"', "\n", "\0", "9" * 5000, "²", ":"]


@pytest.mark.parametrize(("parse", "text"), SAMPLES, ids=range(len(SAMPLES)))
def test_damage_gives_sound_points_or_one_line(parse, text):
    rng = np.random.default_rng(0)
    for _ in range(1500):
        at = rng.integers(len(text))
        damaged = text[:at] + SCRAPS[rng.integers(len(SCRAPS))] + text[at + rng.integers(6) :]
        try:
            faces = parse(damaged)
        except AamtrackError as error:
            assert "\n" not in str(error) and len(str(error)) < 400
            continue
        for annotation in faces:
            assert annotation.points.shape[1] == 2 and np.isfinite(annotation.points).all()
            assert all(
                0 <= c.min() <= c.max() < len(annotation.points) for c in annotation.contours
            )


KEYS = st.sampled_from(["groups", "landmarks", "points", "point", "connectivity", "LJSON"])
VALUES = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(max_size=2),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=12,
)


@given(st.integers(1, 3), st.dictionaries(KEYS, VALUES, max_size=2))
def test_json_of_any_structure_is_read_or_refused(version, body):
    with contextlib.suppress(AamtrackError):
        assert len(parse_ljson(json.dumps(body | {"version": version}))[0].points) >= 3
