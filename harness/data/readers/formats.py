"""Choosing the reader for a file or a folder."""

from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from harness.data.readers import conll, delimited, excel, folders, json_files, parallel, parquet
from harness.data.readers.rows import ReadOptions, Row, column_key, numbered_lines, split_in_name
from harness.runtime.errors import InputError
from harness.runtime.files import ending

Reader = Callable[[Path, ReadOptions], Iterator[Row]]

_READERS: dict[str, Reader] = {
    ".jsonl": json_files.read_lines,
    ".ndjson": json_files.read_lines,
    ".json": json_files.read_document,
    ".csv": delimited.read,
    ".tsv": delimited.read,
    ".xlsx": excel.read,
    ".xlsm": excel.read,
    ".xls": excel.read,
    ".ods": excel.read,
    ".parquet": parquet.read,
    ".conll": conll.read,
    ".bio": conll.read,
    ".iob": conll.read,
}
_PARALLEL_ENDINGS = ("", ".txt", ".src", ".source")
_TOP_LINES = 20


def read_rows(path: Path, options: ReadOptions) -> Iterator[Row]:
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    return _reader(path, options)(path, options)


def is_named_like_posts(path: Path) -> bool:
    """Whether its ending is one that only posts have. A `.json` file may also be an experiment."""
    return ending(path) in _READERS.keys() - {".json"} or path.suffix.lower() == ".zst"


def _reader(path: Path, options: ReadOptions) -> Reader:
    if path.is_dir():
        has_texts = not _split_files(path) and folders.files(path, ".txt")
        return folders.read if has_texts else _read_splits
    if _is_parallel(path):
        return parallel.read
    # Reddit dumps, CoNLL files and Excel's text export have these endings, so the content decides.
    if ending(path) in ("", ".txt", ".tsv"):
        top = [line for _, line in islice(numbered_lines(path, options.encoding), _TOP_LINES)]
        if all(line.startswith("{") for line in top):
            return json_files.read_lines
        return conll.read if conll.is_conll(top) else delimited.read
    if ending(path) in _READERS:
        return _READERS[ending(path)]
    raise InputError(f"Cannot tell the format of {path}. Use one of: {', '.join(_READERS)}.")


def _is_parallel(path: Path) -> bool:
    return ending(path) in _PARALLEL_ENDINGS and parallel.target_of(path) is not None


def _split_files(folder: Path) -> list[Path]:
    paths = [path for path in sorted(folder.iterdir()) if not folders.is_hidden(path.name)]
    if sources := list(filter(_is_parallel, paths)):
        return sources
    endings = {*_READERS, *([] if folders.files(folder, ".ann", ".key") else [".txt"])}
    files = [path for path in paths if ending(path) in endings and split_in_name(path)]
    texts = [path for path in files if ending(path) == ".txt"]
    # Texts named like test_017.txt are posts, not splits.
    return files if len(set(map(split_in_name, texts))) == len(texts) else []


def _read_splits(folder: Path, options: ReadOptions) -> Iterator[Row]:
    """Read a folder whose files are named for their splits."""
    if not (files := _split_files(folder)):
        names = [path.name for path in sorted(folder.iterdir()) if ending(path) in _READERS]
        raise InputError(
            f"{folder} has neither .txt files nor files named train, dev or test."
            + (f" Name one of its files: {', '.join(names[:8])}." if names else "")
        )
    for path in files:
        for place, fields in read_rows(path, options):
            named = {} if "split" in map(column_key, fields) else {"split": split_in_name(path)}
            yield Row(f"{path.name}, {place}", fields | named)
