"""Tables as people have them: any container, its candidate readings, and the one that fits."""

from exactgibbs.tables.choosing import Readings, choose, read_table, readings
from exactgibbs.tables.containers import as_cells, as_mapping, is_frame
from exactgibbs.tables.table import Table

__all__ = [
    "Readings",
    "Table",
    "as_cells",
    "as_mapping",
    "choose",
    "is_frame",
    "read_table",
    "readings",
]
