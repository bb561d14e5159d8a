"""Predictions that were made elsewhere, read from a file."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from harness.data.cells import ListColumn, as_text
from harness.data.columns import Layout
from harness.data.labels import YES_NO
from harness.data.phrase_records import prediction_from
from harness.data.post import Post
from harness.data.prediction import FAILED, UNANSWERED, Call, Prediction, Reply
from harness.data.readers.formats import read_rows
from harness.data.readers.rows import ReadOptions, Row, blank, column_key
from harness.data.theme_names import WITHHELD_THEME, ThemeNames
from harness.runtime.documents import explain
from harness.runtime.errors import InputError
from harness.runtime.paths import file_hash
from harness.runtime.progress import note
from harness.systems.base import Context, System
from harness.systems.prompted import from_call

_TRAINED_ON = Prediction()
_LABEL_CELL = "Answer: "
"""Put before a cell of the column `label`, so that it is read as a model's answer is."""
_NUMBER = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?", re.IGNORECASE)
_KEPT = ("status", "cut", "confidence")
_NAMES = {"id", "system", "repeat", "keyphrases", "label", "reply", "finishreason", *_KEPT}


class Imported(System):
    """A post that the file leaves out is `failed`: it is not scored, and the run is incomplete."""

    reads_labels = False

    def __init__(
        self, name: str, draws: list[dict[str, Prediction]], source: dict[str, str]
    ) -> None:
        self.name, self._draws, self._source = name, draws, source

    def __deepcopy__(self, memo: object) -> "Imported":
        return Imported(self.name, self._draws, self._source)

    @cached_property
    def gives_themes(self) -> bool:
        """Whether any phrase of the file has a theme. This needs the task, to read raw replies."""
        rows = (row for draw in self._draws for row in draw.values())
        return any((self._parsed(row.calls[0]) if row.calls else row).themes for row in rows)

    def draws(self, repeats: int) -> int:
        return len(self._draws)

    def fit(self, context: Context) -> None:
        self._by_id, self._task = self._draws[context.repeat], context.task
        self._scores_spans = "span" in context.scoring.match
        if self._task.themes and not context.repeat:
            self._note_unknown_themes()
        cells = Counter(self._label_cells())
        unreadable = {cell: count for cell, count in cells.items() if not self._can_read(cell)}
        if 2 * sum(unreadable.values()) > cells.total():
            raise InputError(
                f"{self._source['file']} gives labels such as {next(iter(unreadable))[:40]!r}, "
                f"which the posts do not have. Theirs are: {', '.join(self._task.labels)[:200]}. "
                "For one label, use yes and no, 1 and 0, or a probability."
            )

    def check(self, scored: Sequence[Post]) -> None:
        """Refuse a file that is about other posts, or whose system learnt from these."""
        file = self._source.get("file")
        for draw in self._draws:
            if draw.keys().isdisjoint(post.id for post in scored):
                raise InputError(
                    f"{file} has no prediction by {self.name} for any scored post. Its ids look "
                    f"like {next(iter(draw))!r}, the posts' like {scored[0].id!r}; check them, and "
                    "--split."
                )
            if leaked := sum(draw.get(post.id) is _TRAINED_ON for post in scored):
                raise InputError(
                    f"{file} says that {self.name} was trained on {leaked:,} of the scored posts, "
                    "so its score would be too high. Score the system itself in a run."
                )

    def has_answer_for(self, post: Post) -> bool:
        return post.id in self._by_id and self._by_id[post.id] is not _TRAINED_ON

    def predict(self, posts: Sequence[Post]) -> list[Prediction]:
        rows = [self._by_id.get(post.id, FAILED) for post in posts]
        answers = [self._parsed(row.calls[0]) if row.calls else row for row in rows]
        return [
            self._with_marked_text(answer, post) if answer.spans and post.text else answer
            for answer, post in zip(answers, posts, strict=True)
        ]

    def _with_marked_text(self, answer: Prediction, post: Post) -> Prediction:
        """A phrase that has only offsets gets the text that they mark."""
        phrases = []
        for phrase in answer.phrases:
            start, end = phrase.start or 0, phrase.end or 0
            needs_offsets = phrase.end is not None and (self._scores_spans or not phrase.text)
            if needs_offsets and not start < end <= len(post.text):
                raise InputError(
                    f"{self._source['file']}: a phrase of post {post.id!r} runs from {start} to "
                    f"{end}, but its text has {len(post.text)} characters. Offsets count the "
                    "characters of the text from 0, without the title, and `end` is past the last."
                )
            phrases.append(phrase.text or post.text[start:end])
        return replace(answer, keyphrases=tuple(phrases))

    def _note_unknown_themes(self) -> None:
        names = ThemeNames(self._task.themes)
        themes = {theme for row in self._by_id.values() for theme in row.themes if theme}
        unknown = sorted(t for t in themes if not (names.find(t) or t.startswith(WITHHELD_THEME)))
        if unknown:
            note(
                f"{self.name} gives themes that the gold never has, so those phrases are wrong: "
                f"{', '.join(unknown)[:200]}. The themes are {', '.join(self._task.themes)[:200]}."
            )

    def _parsed(self, call: Call) -> Prediction:
        """A raw reply, or a cell of the column `label`, read for the run's task."""
        text = call.reply.text if call.reply else ""
        number = _number(text.removeprefix(_LABEL_CELL)) if text.startswith(_LABEL_CELL) else None
        try:
            answer = None if number is None else self._task.read_number(number, self._label_numbers)
        except ValueError as error:
            raise InputError(f"{self._source['file']}: {error}.") from None
        return replace(answer, calls=(call,)) if answer else from_call(call, self._task)

    def _can_read(self, cell: str) -> bool:
        return self._parsed(Call(reply=Reply(text=_LABEL_CELL + cell))).status == "ok"

    def _label_cells(self) -> list[str]:
        texts = (
            call.reply.text for row in self._by_id.values() for call in row.calls if call.reply
        )
        return [text.removeprefix(_LABEL_CELL) for text in texts if text.startswith(_LABEL_CELL)]

    @cached_property
    def _label_numbers(self) -> set[float]:
        return {number for number in map(_number, self._label_cells()) if number is not None}

    def describe(self) -> dict[str, Any]:
        return self._source


def read_predictions(path: Path, layout: Layout) -> list[Imported]:
    """One system for each name in the file; rows without one take the file's name.

    Of the posts' `layout`, the separator, the encoding and the use of quotes apply here too.
    """
    rows = partial(_rows, path, layout.read_options()._replace(names=_NAMES, sheet=None))
    lists = ListColumn(lambda: (row.fields.get("keyphrases") for row in rows()), layout.separator)
    systems: dict[str, dict[int, dict[str, Prediction]]] = {}
    for place, fields in rows():
        try:
            name, post = (
                as_text(fields.get("system")) or path.stem,
                as_text(fields.get("id")).strip(),
            )
            draw = systems.setdefault(name, {}).setdefault(int(fields.get("repeat") or 0), {})
            if not post:
                raise ValueError("each prediction needs the `id` of its post")
            if post in draw:
                raise ValueError(f"{name} already has a prediction for {post!r}. Keep one")
            draw[post] = _prediction(fields, lists.split)
        except ValidationError as error:
            raise InputError(f"{path}, {place}: {explain(error.errors()[0])}") from None
        except (ValueError, TypeError, OverflowError) as error:
            raise InputError(f"{path}, {place}: {error}.") from None
    if not systems:
        raise InputError(f"There are no predictions in {path}.")
    source = {"file": str(path), "sha256": file_hash(path)}
    return [Imported(name, [d[n] for n in sorted(d)], source) for name, d in systems.items()]


def _number(cell: str) -> float | None:
    """With a decimal point, or the decimal comma of many spreadsheets."""
    number = cell.strip().replace(",", ".").replace("\u2212", "-")
    return float(number) if _NUMBER.fullmatch(number) else None


def _rows(path: Path, wanted: ReadOptions) -> Iterable[Row]:
    standard_names = cache(
        lambda header: None if set(header) <= _NAMES else list(map(column_key, header))
    )
    for row in read_rows(path, wanted):
        names = standard_names(tuple(row.fields))
        yield Row(row.place, dict(zip(names, row.fields.values(), strict=True))) if names else row


def _prediction(fields: dict[str, Any], split: Callable[[Any], list[Any] | None]) -> Prediction:
    if "trainedon" in fields and YES_NO.get(str(fields["trainedon"]).lower()):
        return _TRAINED_ON
    phrases = split(fields.get("keyphrases"))
    if "label" in fields:
        fields["reply"] = None if blank(fields["label"]) else f"{_LABEL_CELL}{fields['label']}"
    if phrases is None and fields.get("reply") is not None:
        reply = Reply(text=fields["reply"], finish=fields.get("finishreason") or "stop")
        return Prediction(calls=(Call(reply=reply),))  # parsed once the task is known
    if phrases is None and "keyphrases" not in fields and "reply" not in fields:
        raise ValueError("each prediction needs `keyphrases` or `reply`")
    if phrases is None and fields.get("keyphrases") is None:
        return Prediction(status=fields["status"]) if fields.get("status") in UNANSWERED else FAILED
    if fields.keys().isdisjoint(_KEPT):
        return prediction_from(phrases or ())
    kept = {name: fields[name] for name in _KEPT if not blank(fields.get(name))}
    if isinstance(chances := fields.get("chances"), list) and len(chances) == len(phrases or ()):
        kept["chances"] = chances
    return prediction_from(phrases or (), **kept)
