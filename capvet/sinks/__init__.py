"""Rows to files: which rows are exported, in what format, and where."""
