"""Readers for caption corpora and their images.

``detect`` picks a file's reader, which is a ``Source``: it lists the file's columns and cuts it
into parts. ``layout`` merges the columns of all inputs, and ``assembly`` turns a part's records
into rows of that one schema.
"""

from capvet.sources.assembly import Batch
from capvet.sources.corpus import Corpus, open_corpus
from capvet.sources.names import find_column
from capvet.sources.records import Reject
from capvet.sources.streams import read_text
from capvet.sources.tables import Row, Table, open_table
from capvet.sources.units import Unit, read_unit

__all__ = [
    "Batch",
    "Corpus",
    "Reject",
    "Row",
    "Table",
    "Unit",
    "find_column",
    "open_corpus",
    "open_table",
    "read_text",
    "read_unit",
]
