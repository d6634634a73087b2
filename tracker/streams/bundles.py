"""Open Sound Control's bundles.

What is the same in every frame is packed once; a call for each value would cost more than the fit.
"""

import struct
from collections.abc import Iterable, Iterator

from pythonosc.parsing.osc_types import IMMEDIATELY, write_date, write_string

_BUNDLE = write_string("#bundle") + write_date(IMMEDIATELY)


def element_start(address: str, tags: str, name: str | None = None) -> bytes:
    """All of a bundle's element that comes before its numbers, which have these 4-byte types."""
    arguments = write_string(f",{tags}") if name is None else write_string(f",s{tags}")
    head = write_string(address) + arguments + (b"" if name is None else write_string(name))
    return struct.pack(">i", len(head) + 4 * len(tags)) + head


def bundled(elements: Iterable[bytes], most_bytes: int) -> Iterator[bytes]:
    """In order, in as few bundles as they fit. One that is too long goes alone."""
    bundle = _BUNDLE
    for element in elements:
        if len(bundle) + len(element) > most_bytes and bundle is not _BUNDLE:
            yield bundle
            bundle = _BUNDLE
        bundle += element
    yield bundle
