"""Sending datagrams without ever waiting."""

import socket
from abc import abstractmethod
from collections.abc import Iterable
from typing import ClassVar
from urllib.parse import parse_qsl, urlsplit

from tracker.errors import AamtrackError
from tracker.results.result import Result
from tracker.streams.stream import Stream


class UdpStream(Stream):
    DEFAULT_PORT: int | None = None
    OPTIONS: ClassVar[dict[str, tuple[str, ...]]] = {}
    """What may follow a ? in the address, and the choices for each, the default first."""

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
    def options_in(cls, url: str) -> dict[str, str]:
        given: dict[str, str] = {}
        for name, choice in parse_qsl(urlsplit(url.strip()).query.lower(), keep_blank_values=True):
            if choice not in cls.OPTIONS.get(name, ()) or given.setdefault(name, choice) != choice:
                forms = ", ".join(f"{key}={'|'.join(each)}" for key, each in cls.OPTIONS.items())
                known = (
                    f"its options, each given once, are {forms}" if forms else "it has no options"
                )
                raise AamtrackError(f"cannot send to {url!r}: {known}")
        return {name: choices[0] for name, choices in cls.OPTIONS.items()} | given

    @classmethod
    def check(cls, url: str) -> None:
        cls.host_and_port(url)
        cls.options_in(url)

    @abstractmethod
    def datagrams(self, result: Result) -> Iterable[bytes]: ...

    def write(self, result: Result) -> None:
        for datagram in self.datagrams(result):
            try:
                self._socket.sendto(datagram, self._address)
                self.error = None
            except OSError as error:  # UDP tells only whether a datagram left, not if it arrived.
                self.error = f"cannot send to {self.url}: {error.strerror}"

    def close(self) -> None:
        super().close()
        self._socket.close()
