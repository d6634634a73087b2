"""A receiver's address, and sending to it without ever waiting."""

import socket
from collections.abc import Sequence
from urllib.parse import urlsplit

from tracker.errors import AamtrackError
from tracker.results.face import Face
from tracker.streams import opentrack, osc

ENCODERS = {"opentrack": opentrack.encode, "osc": osc.encode}


def parse_url(url: str) -> tuple[str, str, int]:
    """Scheme, host and port."""
    problem = AamtrackError(
        f"cannot send to {url!r}: write opentrack://HOST:PORT or osc://HOST:PORT"
    )
    try:
        parts = urlsplit(url.strip())
        port = parts.port
    except ValueError as error:
        raise problem from error
    if port is None and parts.scheme == "opentrack":
        port = opentrack.DEFAULT_PORT
    if parts.scheme not in ENCODERS or not parts.hostname or not port or parts.path.strip("/"):
        raise problem
    return parts.scheme, parts.hostname, port


class Stream:
    def __init__(self, url: str) -> None:
        scheme, host, port = parse_url(url)
        try:
            addresses = socket.getaddrinfo(host, port, type=socket.SOCK_DGRAM)
            # Most receivers listen on IPv4 alone, while "localhost" often lists ::1 first.
            family, _, _, _, address = min(addresses, key=lambda a: a[0] != socket.AF_INET)
            self._socket = socket.socket(family, socket.SOCK_DGRAM)
        except (OSError, UnicodeError) as error:
            raise AamtrackError(f"cannot send to {url!r}: {error}") from error
        self._socket.setblocking(False)
        self._address = address
        self._encode = ENCODERS[scheme]
        self.url = url
        self.error: str | None = None
        """Why the last datagram could not leave. UDP does not tell whether one arrived."""

    def send(self, faces: Sequence[Face], frame: int, timestamp_s: float) -> None:
        for datagram in self._encode(faces, frame, timestamp_s):
            try:
                self._socket.sendto(datagram, self._address)
                self.error = None
            except OSError as error:
                self.error = f"cannot send to {self.url}: {error.strerror}"

    def close(self) -> None:
        self._socket.close()
