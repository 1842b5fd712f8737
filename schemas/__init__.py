"""Declarations: columns, features, settings, summaries and errors. Nothing here does I/O."""
