"""Reading tables as spreadsheets save them, and writing tables that are safe to open in one."""

from glimpsekit.tables.reading import read_table
from glimpsekit.tables.table import Table
from glimpsekit.tables.writing import table_writer, write_table

__all__ = ["Table", "read_table", "table_writer", "write_table"]
