"""SCHEME.py here is the protocol of the addresses SCHEME://..., and has a Stream named Sender."""
