"""Result files and sessions to one table of figures, and to quality sheets. See docs/study.md."""
