"""Rows to files: which rows are exported, in what format, and where.

A format is one module that ends in a `base.Format`, and one line in `formats.FORMATS`.
"""
