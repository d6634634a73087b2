"""The one exception that users are meant to read."""


class AamtrackError(Exception):
    """Bad input or a failed device. The message is one line that names the cause."""
