"""Folders of .txt files, labelled by brat's .ann files or by .key files."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness.data.readers.rows import Row, Wanted, lines, split_in_name
from harness.runtime.errors import InputError
from harness.runtime.files import read_text

_SPAN = re.compile(r"T\S*\t(\S+) (\d+) (?:[\d ;]*;\d+ )?(\d+)\t(.*)")


def files(folder: Path, *endings: str) -> list[Path]:
    found = (path for path in folder.rglob("*") if path.suffix.lower() in endings)
    return sorted(path for path in found if not path.name.startswith("."))


def read(folder: Path, wanted: Wanted) -> Iterator[Row]:
    """A label file lies beside its text, or in a folder of its own under the same name."""
    texts = files(folder, ".txt")
    labels = {path.with_suffix(""): path for path in files(folder, ".ann", ".key")}
    apart = {path.name: file for path, file in labels.items()}
    unique = len({path.stem for path in texts}) == len(texts)
    for path in texts:
        found = labels.pop(path.with_suffix(""), None)
        if not found and unique and (found := apart.get(path.stem)):
            del labels[found.with_suffix("")]
        if not found and path.stem.lower() in ("readme", "license"):
            continue
        name = path.stem if unique else path.relative_to(folder).with_suffix("").as_posix()
        fields: dict[str, Any] = {"id": name, "text": read_text(path)}
        fields["split"] = next(
            filter(None, map(split_in_name, path.relative_to(folder).parents)), None
        )
        if found and found.suffix.lower() == ".ann":
            fields["spans"] = list(_spans(found))
        elif found:
            fields["keyphrases"] = read_text(found).strip() or []
        yield Row(str(path.relative_to(folder)), fields)
    for orphan in labels.values():
        raise InputError(f"{orphan} has no .txt file of the same name.")


def _spans(path: Path) -> Iterator[dict[str, Any]]:
    for number, line in lines(path):
        if line.startswith("T"):  # the rest are relations, events and notes
            if not (span := _SPAN.fullmatch(line.rstrip("\r\n"))):
                raise InputError(
                    f"{path}, line {number} should be: T1, tab, type start end, tab, text."
                )
            yield {"label": span[1], "start": int(span[2]), "end": int(span[3]), "text": span[4]}
