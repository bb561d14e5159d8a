"""Streaming the rows of a Parquet file."""

from collections.abc import Iterator
from pathlib import Path

from harness.data.readers.rows import ReadOptions, Row
from harness.runtime.errors import InputError

MAX_ROW_BYTES = 16_000_000  # This limits the mean unpacked size in a row group.
_BATCH_ROWS = 64


def read(path: Path, options: ReadOptions) -> Iterator[Row]:
    import pyarrow
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            for group in map(file.metadata.row_group, range(file.num_row_groups)):
                if group.total_byte_size > MAX_ROW_BYTES * max(1, group.num_rows):
                    raise InputError(f"{path} has rows past the limit of {MAX_ROW_BYTES:,} bytes.")
            batches = file.iter_batches(_BATCH_ROWS, use_threads=False)
            for number, fields in enumerate((row for b in batches for row in b.to_pylist()), 1):
                yield Row(f"row {number}", fields)
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{path} is not a readable Parquet file: {error}") from None
