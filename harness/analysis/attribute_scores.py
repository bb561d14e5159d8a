"""How well systems give the attributes of the phrases that they found."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator

import numpy as np

from harness.analysis.rows import Table
from harness.data.attributes import Attributes, attribute_key, value_of_all
from harness.data.post import Keyphrase
from harness.scoring.alignment import Alignment
from harness.scoring.arrays import places

Outcome = tuple[bool, bool | None]
"""The gold's value of an attribute and the system's, which is None if it gave none."""


def attribute_scores(alignment: Alignment) -> Table:
    """Give a row for each system and attribute, over the hits whose gold has a value for it.

    Counts are summed over draws. A value that a system did not give is neither yes nor no: it is
    never right, and is never a false alarm.
    """
    phrases, names = alignment.phrases, scored_names(alignment)
    outcomes: dict[tuple[int, str], Counter[Outcome]] = defaultdict(Counter)
    systems = phrases.system_of[alignment.series].tolist() if names else []
    for row, name, outcome in attribute_outcomes(alignment, names):
        outcomes[systems[row], name][outcome] += 1
    return [
        {"system": system, "attribute": name} | _scores(outcomes[number, name])
        for number, system in enumerate(phrases.systems)
        for name in names
    ]


def attribute_outcomes(
    alignment: Alignment, names: list[str]
) -> Iterator[tuple[int, str, Outcome]]:
    """Yield the row of each hit, with each of these attributes that its gold has a value for."""
    if not names:
        return
    for row, gold, predicted in _hits(alignment):
        for name in names:
            if (truth := value_of_all(name, gold)) is not None:
                yield row, name, (truth, value_of_all(name, predicted))


def scored_names(alignment: Alignment) -> list[str]:
    """List the gold's attributes that the schema defines or that some system gives."""
    phrases = alignment.phrases
    in_gold = {
        attribute_key(name)
        for post in phrases.posts
        for phrase in post.keyphrases or ()
        for name, _ in phrase.attributes
    }
    if not in_gold:
        return []
    predicted = {n for a in phrases.answers for attributes in a.attributes for n, _ in attributes}
    names: dict[str, str] = {}
    for name in (*phrases.schema.attributes, *sorted(predicted)):
        names.setdefault(attribute_key(name), name)
    return [name for key, name in names.items() if key in in_gold]


def _hits(alignment: Alignment) -> Iterable[tuple[int, list[Attributes], list[Attributes]]]:
    """Yield each hit's row, and the attributes of its mentions in the gold and in the answer."""
    phrases, rows = alignment.phrases, np.flatnonzero(alignment.hit)
    columns = (
        rows,
        alignment.post[rows],
        places(phrases.gold.owner)[alignment.gold.row[alignment.partner[rows]]],
        alignment.predicted.owner[rows],
        places(phrases.predicted.owner)[alignment.predicted.row[rows]],
    )
    stem_of = phrases.stem_of if alignment.by_stem else range(len(phrases.forms))
    forms = {form: number for number, form in enumerate(phrases.forms)}
    keys = {text: stem_of[forms[phrases.normaliser.normal(text)]] for text in phrases.spellings}

    def identity(phrase: Keyphrase) -> Hashable:
        span = (phrase.start, phrase.end) if alignment.by_span else None
        return keys[phrase.text], span, phrase.theme if alignment.typed else None

    def repeats(listed: list[Keyphrase], position: int) -> list[Attributes]:
        """The alignment drops a phrase's repeats, which may differ in their attributes."""
        return [p.attributes for p in listed if identity(p) == identity(listed[position])]

    for row, post, in_gold, answer, in_answer in np.column_stack(columns).tolist():
        gold = repeats(list(phrases.posts[post].keyphrases or ()), in_gold)
        if any(gold):
            yield row, gold, repeats(phrases.answers[answer].phrases, in_answer)


def _scores(outcomes: Counter[Outcome]) -> dict[str, float | None]:
    matched, unknown = outcomes.total(), outcomes[True, None] + outcomes[False, None]
    right_yes, right_no = outcomes[True, True], outcomes[False, False]
    gold = right_yes + outcomes[True, False] + outcomes[True, None]
    predicted = right_yes + outcomes[False, True]
    ratios = {
        "accuracy": (right_yes + right_no, matched),
        "precision": (right_yes, predicted),
        "recall": (right_yes, gold),
        "f1": (2 * right_yes, gold + predicted),
    }
    scores = {name: a / b if b and unknown < matched else None for name, (a, b) in ratios.items()}
    return {"matched": matched, "gold": gold, "unknown": unknown} | scores
