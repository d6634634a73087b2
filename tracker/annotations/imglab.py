"""dlib's imglab XML: many images, each with boxes of named parts."""

from xml.etree import ElementTree

from tracker.annotations.annotation import Annotation, checked_points, number, quoted
from tracker.errors import AamtrackError


def parse_imglab(text: str) -> list[Annotation]:
    """Boxes that are marked `ignore` or have no parts are left out, as is any other XML."""
    if "<!ENTITY" in text:
        raise AamtrackError("it declares XML entities, which imglab files never do")
    try:
        # As text, since dlib declares ISO-8859-1 whatever bytes the names have.
        root = ElementTree.fromstring(text.lstrip())
    except (ElementTree.ParseError, ValueError) as error:
        raise AamtrackError(f"it is not well-formed XML: {error}") from error
    faces: list[Annotation] = []
    scheme: set[str] = set()
    for image in root.iterfind("images/image"):
        name = image.get("file", "")
        try:
            for box in image.iterfind("box[part]"):
                if box.get("ignore", "0") != "0":
                    continue
                parts = _parts(box)
                scheme = scheme or set(parts)
                if odd := scheme ^ set(parts):
                    raise AamtrackError(
                        f"it has {len(parts)} parts and the first face has {len(scheme)}; "
                        f"only one of them has {quoted(min(odd))}"
                    )
                points = checked_points([parts[key] for key in sorted(parts, key=_part_order)])
                faces.append(Annotation(points, image_name=name, image_size=_size(image)))
                if not name:
                    raise AamtrackError("it has no 'file'")
        except AamtrackError as error:
            raise AamtrackError(f"image {name[-200:]!r}: {error}") from error
    return faces


def _parts(box: ElementTree.Element) -> dict[str, list[float]]:
    parts = {}
    for part in box.iterfind("part"):
        name = part.get("name", "")
        if name in parts:
            raise AamtrackError(f"two parts are named {quoted(name)}")
        parts[name] = [number(part.get(axis), f"{axis} of part {quoted(name)}") for axis in "xy"]
    return parts


def _part_order(name: str) -> tuple[int, str]:
    """dlib's order, by name, except that unpadded numbers count up as their author meant."""
    return (len(name.lstrip("0")), name.lstrip("0")) if name.isdecimal() else (1 << 30, name)


def _size(image: ElementTree.Element) -> tuple[float, float] | None:
    width, height = (number(image.get(side, 0), side) for side in ("width", "height"))
    return (width, height) if width and height else None
