"""DuckDB connections, and the only two ways in which users' text enters SQL.

Names of columns, files and formats cannot be bound as parameters, so statements are built as text. Each one that
Bandit points at holds only our own words, numbers, and what `literal` or `identifier` has quoted.
"""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import duckdb
import pandas as pd

Connection: TypeAlias = duckdb.DuckDBPyConnection

# For temporary files, where time counts and size does not.
QUICK_PARQUET = "FORMAT parquet, COMPRESSION uncompressed, WRITE_BLOOM_FILTER false"


def connect(threads: int = 1, memory_mb: int = 1000, spill_folder: Path | None = None) -> Connection:
    connection = duckdb.connect(
        config={
            "threads": threads,
            "memory_limit": f"{memory_mb}MB",
            "temp_directory": str(spill_folder or ""),
            "enable_external_file_cache": False,
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
        }
    )
    # Progress must be tracked for us to report it, but a printed bar would corrupt `qgis_process --json`.
    connection.execute("SET enable_progress_bar = true; SET enable_progress_bar_print = false")
    connection.execute("SET TimeZone = 'UTC'; SET Calendar = 'gregorian'")
    return connection


def literal(text: object) -> str:
    return "'" + str(text).replace("'", "''").replace("\0", "") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def file_list(paths: Iterable[Path]) -> str:
    """Return SQL for a list of exactly these files, escaping the characters that DuckDB would read as a pattern."""
    escapes = str.maketrans({"[": "[[]", "*": "[*]", "?": "[?]"})
    return "[" + ", ".join(literal(str(path).translate(escapes)) for path in paths) + "]"


def parquet(paths: Iterable[Path], options: str = "") -> str:
    return f"read_parquet({file_list(paths)}, hive_partitioning = false{options})"


def register(connection: Connection, name: str, columns: Mapping[str, Any]) -> None:
    """Make arrays available to SQL as the table `name`, without copying them."""
    series = {
        # An explicit dtype keeps pandas from converting text to its own string type.
        column: pd.Series(values, dtype=getattr(values, "dtype", object), copy=False)
        for column, values in columns.items()
    }
    connection.register(name, pd.DataFrame(series, copy=False))
