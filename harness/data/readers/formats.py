"""Which reader opens which file."""

from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from harness.data.readers import conll, delimited, excel, folders, json_document, jsonl, parquet
from harness.data.readers.rows import Row, Wanted, column_key, lines, split_in_name
from harness.runtime.errors import InputError
from harness.runtime.files import PACKED

Reader = Callable[[Path, Wanted], Iterator[Row]]

_READERS: dict[str, Reader] = {
    ".jsonl": jsonl.read,
    ".ndjson": jsonl.read,
    ".json": json_document.read,
    ".csv": delimited.read,
    ".tsv": delimited.read,
    ".xlsx": excel.read,
    ".xlsm": excel.read,
    ".xls": excel.read,
    ".parquet": parquet.read,
    ".conll": conll.read,
    ".bio": conll.read,
    ".iob": conll.read,
}


def read_rows(path: Path, wanted: Wanted) -> Iterator[Row]:
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    return _reader(path)(path, wanted)


def _ending(path: Path) -> str:
    return (path.with_suffix("") if path.suffix.lower() in PACKED else path).suffix.lower()


def _reader(path: Path) -> Reader:
    if path.is_dir():
        return _splits if _split_files(path) or not folders.files(path, ".txt") else folders.read
    if _ending(path) in _READERS:
        return _READERS[_ending(path)]
    if _ending(path) in (
        "",
        ".txt",
    ):  # as Reddit dumps, CoNLL files and Excel's text export are named
        top = [line for _, line in islice(lines(path), 5)]
        if all(line.startswith("{") for line in top):
            return jsonl.read
        tagged = all(conll.TAG.fullmatch(line.split()[-1]) for line in top)
        return conll.read if tagged else delimited.read
    raise InputError(f"Cannot tell the format of {path}. Use one of: {', '.join(_READERS)}.")


def _split_files(folder: Path) -> list[Path]:
    endings = {*_READERS, *([] if folders.files(folder, ".ann", ".key") else [".txt"])}
    found = [p for p in sorted(folder.iterdir()) if _ending(p) in endings and split_in_name(p)]
    texts = [path for path in found if _ending(path) == ".txt"]
    # Texts named like test_017.txt are posts, not splits.
    return found if len(set(map(split_in_name, texts))) == len(texts) else []


def _splits(folder: Path, wanted: Wanted) -> Iterator[Row]:
    """A folder of files named for their splits."""
    if not (files := _split_files(folder)):
        found = [path.name for path in sorted(folder.iterdir()) if _ending(path) in _READERS]
        raise InputError(
            f"{folder} has neither .txt files nor files named train, dev or test."
            + (f" Name one of its files: {', '.join(found[:8])}." if found else "")
        )
    for path in files:
        for place, fields in read_rows(path, wanted):
            named = {} if "split" in map(column_key, fields) else {"split": split_in_name(path)}
            yield Row(f"{path.name}, {place}", fields | named)
