"""A whole study: finding its results, its trials, quality sheets and ELAN files."""
