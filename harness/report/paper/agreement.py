"""The bundle of the agreement between annotators. It names no annotator and no post."""

from collections import Counter
from collections.abc import Iterator

from harness import __version__
from harness.report.figures.agreement import agreement_figures
from harness.report.numbers import fixed, percent
from harness.report.paper.bundle import Bundle
from harness.report.paper.prose import document
from harness.report.paper.tables import PaperTable, number, words
from harness.runtime.progress import counted, listed
from harness.scoring.agreement import Agreement
from harness.scoring.kappa import Kappa


def agreement_bundle(agreement: Agreement) -> Bundle:
    sections = {
        "Annotation": _annotation(agreement),
        "Agreement": _measures(agreement),
        "Software": [f"Agreement was computed with keyphrase-harness {__version__}."],
    }
    figures = list(agreement_figures(agreement).values())
    return Bundle("agree", list(_tables(agreement)), figures, document(sections))


def _tables(agreement: Agreement) -> Iterator[PaperTable]:
    values = {"Mean Jaccard index": agreement.jaccard, "Pairwise F1": agreement.f1}
    if agreement.alpha_by_theme:
        values["Unitized alpha, with themes"] = agreement.alpha
    if agreement.alpha_ignoring_themes is not None:
        values["Unitized alpha, without themes"] = agreement.alpha_ignoring_themes
    for name, kappa in _kappas(agreement).items():
        values[f"Share of agreeing {name}"] = kappa.percentage
        values[f"Fleiss' kappa of {name}"] = kappa.kappa
    rows = [{"measure": name, "value": value} for name, value in values.items()]
    annotators, posts = len(agreement.annotators), counted(agreement.posts, "post")
    caption = f"Agreement among {annotators} annotators on {posts}."
    columns = [words("Measure", "measure"), number("Value", "value")]
    yield PaperTable("agreement", caption, columns, rows)
    rows = [{"theme": theme, "alpha": alpha} for theme, alpha in agreement.alpha_by_theme.items()]
    columns = [words("Theme", "theme"), number("Alpha", "alpha")]
    yield PaperTable(
        "themes", f"Krippendorff's unitized alpha by theme, on {posts}.", columns, rows
    )


def _annotation(agreement: Agreement) -> Iterator[str]:
    sizes = Counter(len(post.annotations) for post in agreement.per_post)
    shares = listed(f"{posts:,} by {size}" for size, posts in sorted(sizes.items()))
    yield (
        f"We measured agreement among {len(agreement.annotators)} annotators, on the "
        f"{counted(agreement.posts, 'post')} that at least two of them labelled ({shares})."
    )
    if agreement.left_out:
        yield f"We left out {counted(agreement.left_out, 'post')} with fewer than two annotators."


def _measures(agreement: Agreement) -> Iterator[str]:
    yield (
        "Phrases were compared in a normal form that ignores case and spacing. The Jaccard index "
        "of two annotators is the number of phrases that both gave, over the number that either "
        "gave; two empty lists agree. Averaged over pairs of annotators and then over posts, it "
        f"was {fixed(agreement.jaccard)}."
    )
    if agreement.f1 is not None:
        yield (
            f"Scoring each annotator against each other gave an F1 of {fixed(agreement.f1)} "
            f"(average: {agreement.average})."
        )
    if agreement.alpha_by_theme:
        yield "The Jaccard index and F1 ignore themes."
    if agreement.alpha is not None:
        value = fixed(agreement.alpha)
        if agreement.alpha_by_theme:
            value += f" with themes, and {fixed(agreement.alpha_ignoring_themes)} without them"
        yield (
            "Agreement on spans is the unitized alpha (Krippendorff, 1995) over characters, with "
            f"the posts laid end to end. It was {value}."
        )
    for name, kappa in _kappas(agreement).items():
        chance = "undefined" if kappa.kappa is None else fixed(kappa.kappa)
        yield (
            f"On {name}, {percent(kappa.percentage)} of pairs of ratings agreed over "
            f"{counted(kappa.items, 'item')}, and kappa (Fleiss, 1971) was {chance}."
        )


def _kappas(agreement: Agreement) -> dict[str, Kappa]:
    names = ("labels", "groupings", "representatives")
    return {name: kappa for name in names if (kappa := getattr(agreement, name))}
