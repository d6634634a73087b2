"""Non-blocking UDP datagrams, and the Open Sound Control bundles that fill them.

The constant bytes of a bundle are packed once: a call for each value would cost more than the fit.
"""

import socket
import struct
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from urllib.parse import urlsplit

from pythonosc.parsing.osc_types import IMMEDIATELY, write_date, write_string

from tracker.errors import AamtrackError
from tracker.results.result import Result
from tracker.streams.stream import Stream


class UdpStream(Stream):
    DEFAULT_PORT: int | None = None

    def __init__(self, url: str) -> None:
        super().__init__(url)
        host, port = self.host_and_port(url)
        self.options = self.options_in(url)
        try:
            addresses = socket.getaddrinfo(host, port, type=socket.SOCK_DGRAM)
            # Most receivers listen on IPv4 alone, while "localhost" often lists ::1 first.
            family, _, _, _, address = min(addresses, key=lambda a: a[0] != socket.AF_INET)
            self._socket = socket.socket(family, socket.SOCK_DGRAM)
        except (OSError, UnicodeError) as error:
            raise AamtrackError(f"cannot send to {url!r}: {error}") from error
        self._socket.setblocking(False)
        self._address: tuple = address

    @classmethod
    def host_and_port(cls, url: str) -> tuple[str, int]:
        problem = AamtrackError(f"cannot send to {url!r}: write {cls.FORM}")
        try:
            parts = urlsplit(url.strip())
            port = cls.DEFAULT_PORT if parts.port is None else parts.port
        except ValueError as error:
            raise problem from error
        if not parts.hostname or not port or parts.path.strip("/"):
            raise problem
        return parts.hostname, port

    @classmethod
    def check(cls, url: str) -> None:
        cls.host_and_port(url)
        cls.options_in(url)

    @abstractmethod
    def datagrams(self, result: Result) -> Iterable[bytes]: ...

    def write(self, result: Result) -> None:
        self.send(self.datagrams(result))

    def send(self, datagrams: Iterable[bytes]) -> None:
        for datagram in datagrams:
            try:
                self._socket.sendto(datagram, self._address)
                self.error = None
            except OSError as error:  # UDP tells only whether a datagram left, not if it arrived.
                self.error = f"cannot send to {self.url}: {error.strerror}"

    def close(self) -> None:
        super().close()
        self._socket.close()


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
