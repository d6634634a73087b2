"""The exceptions that users are meant to read."""


class AamtrackError(Exception):
    """Bad input or a failed device. The message is one line that names the cause."""


class Cancelled(AamtrackError):
    """The user no longer wants the result, so no part of it is kept."""
