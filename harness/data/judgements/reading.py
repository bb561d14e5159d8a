"""Reading judgements from JSON Lines or from a filled sheet."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from harness.data.cells import ROUNDED_NUMBER
from harness.data.judgements.log import ENDINGS, JudgementLog, ends_in_half_a_line, judgements_in
from harness.data.judgements.record import Judgement
from harness.data.judgements.sheet import restored
from harness.data.readers.formats import read_rows
from harness.data.readers.rows import ReadOptions
from harness.runtime.errors import InputError
from harness.runtime.paths import FilePath
from harness.runtime.progress import note

Judgements = FilePath | Judgement | Sequence[FilePath | Judgement]
"""Files of judgements, or the judgements themselves."""

_COLUMNS = ("id", "phrase", "verdict")


def sources_of(judgements: Judgements) -> list[Path | Judgement]:
    several = [judgements] if isinstance(judgements, FilePath | Judgement) else judgements
    return [source if isinstance(source, Judgement) else Path(source) for source in several]


def read_judgements(judgements: Judgements) -> list[Judgement]:
    return [
        judgement
        for source in sources_of(judgements)
        for judgement in ([source] if isinstance(source, Judgement) else _read_file(source))
    ]


def _read_file(path: Path) -> Iterable[Judgement]:
    if path.suffix.lower() in ENDINGS and path.is_file() and ends_in_half_a_line(path.read_bytes()):
        note(f"The last line of {path} was cut off while it was being written, and is skipped.")
        return JudgementLog(path).read()
    judgements = list(_read_table(path))
    if not judgements:
        note(f"{path} has no verdicts. If you filled it in, check that you saved it.")
    return judgements


def _read_table(path: Path) -> Iterator[Judgement]:
    rows = list(map(restored, read_rows(path, ReadOptions(_COLUMNS))))
    for name in _COLUMNS:
        if rows and not any(name in row.fields for row in rows):
            raise InputError(f"{path} has no `{name}`. Judgements need {', '.join(_COLUMNS)}.")
    for row in rows:
        if path.suffix.lower() in ENDINGS and row.fields and "verdict" not in row.fields:
            raise InputError(f"{path}, {row.place} has no `verdict`.")
        for judgement in judgements_in([row], path):
            if ROUNDED_NUMBER.fullmatch(judgement.id):
                raise InputError(
                    f"{path}, {row.place}: a spreadsheet has rounded the id to {judgement.id}. "
                    "Put the ids back, in a column that is formatted as text."
                )
            yield judgement
