"""The methods section of a run. Each sentence is written only if it is true of that run."""

from collections import Counter
from collections.abc import Iterable, Iterator

from harness import __version__
from harness.data.post import Post
from harness.data.silver import extracted_by, suggested_by
from harness.report.conclusions import is_about_cost
from harness.report.findings import MEANINGS, SYNTHETIC, metric_title
from harness.report.numbers import fixed
from harness.report.paper.outcomes import cost, failures
from harness.report.paper.prompts import appendix
from harness.report.paper.prose import bullets, code, curation, document, file_name
from harness.report.paper.systems import models, systems
from harness.report.public_names import without_paths
from harness.report.run import Run
from harness.runtime.progress import counted, listed
from harness.scoring.statistics import ALPHA

_MATCHES = {
    "exact": "An exact match needs equal normal forms.",
    "stem": "A stem match needs forms that are equal after {stemming}.",
    "fuzzy": "A fuzzy match needs forms that are equal after {stemming}, or one to be a "
    "misspelling of the other: a difference in spaces, or at most two edits in a word of five "
    "letters or more, where one of the two spellings is no real word.",
    "semantic": "A semantic match also accepts phrases whose embeddings, by {encoder}, have a "
    "cosine of at least {threshold:g}, besides equal stems and misspellings.",
    "span": "A span match needs the same characters of the post, and each mention counts. A "
    "phrase with no offsets was located at its mentions.",
}
_CUTS = {"M": "M (the whole answer)", "O": "O (the post's number of gold phrases)"}
_AVERAGES = {
    "micro": "micro-averaged: computed from counts summed over posts",
    "macro": "macro-averaged: means of the posts' own scores",
    "means": "computed from the means of the posts' precision and recall",
    "kpeval": "computed from the means of the posts' precision and recall, with precision "
    "divided by k even for a shorter answer (Wu et al., 2023)",
}


def run_methods(run: Run, input_posts: Iterable[Post], trials: int | None) -> str:
    """`trials` is the number of systems that a search scored, if the run is its test."""
    sections = {
        "Data": _data(run),
        "Systems": systems(run),
        "Search": _search(trials),
        "Models": models(run),
        "Scoring": _scoring(run),
        "Causes of errors": _causes(run),
        "Judged scores": _judging(run),
        "Statistics": _statistics(run),
        "Failures": failures(run),
        "Cost": cost(run),
        "Software": _software(run),
    }
    return document(sections, appendix(run, input_posts))


def _data(run: Run) -> Iterator[str]:
    manifest, posts = run.manifest, run.scored_posts
    source = manifest.settings.get("data")
    where = f" of {file_name(source)}" if source in manifest.inputs else ""
    splits = Counter(post.split for post in posts)
    parts = [
        f"{n:,} in {f'the split {code(name)}' if name else 'no split'}"
        for name, n in splits.items()
    ]
    division = f" ({listed(parts)})" if any(splits) else ", which had no named split"
    if len(splits) == 1 and posts[0].split:
        division = f", all in the split {code(posts[0].split)}"
    yield from curation(manifest.flow)
    yield f"We scored {counted(len(posts), 'post')}{where}{division}."
    if manifest.settings.get("limit") == len(run.posts):
        yield f"The run was limited to a random sample of {counted(len(run.posts), 'post')}."
    if run.task.labels:
        yield f"The task was to classify each post by {listed(map(code, run.task.labels))}."
    else:
        mean = fixed(run.summary.scores[0].gold_per_post, 1)
        unit = "spans" if run.scoring.match[0] == "span" else "keyphrases"
        yield f"They had a mean of {mean} distinct gold {unit}."
    if themes := run.task.schema.themes:
        yield f"The schema had {counted(len(themes), 'theme')}: {listed(map(code, themes))}."
    if training := max(info.training_set for info in manifest.systems.values()):
        yield (
            f"Another {counted(training, 'labelled post')}, none a copy of a scored "
            "post, made up the training set."
        )
    if any(post.metadata.get("source") == SYNTHETIC for post in posts):
        yield "The posts are synthetic and model-labelled."
    if extractors := extracted_by(posts):
        names = listed(code(without_paths(name)) for name in extractors)
        yield f"The gold is the output of {names}, so scores measure agreement and not accuracy."
    if suggesters := suggested_by(posts):
        names = listed(code(without_paths(name)) for name in suggesters)
        yield f"Annotators saw suggestions from {names}, so the gold may favour those answers."
    if (agreement := run.summary.annotator_f1) is not None:
        several = counted(sum(len(post.annotations) > 1 for post in posts), "post")
        yield f"On {several} with several annotators, their F1 against one another was"
        yield f"{fixed(agreement)}."


def _search(trials: int | None) -> Iterator[str]:
    if trials:
        yield (
            f"The system `optimized` was chosen by an automatic search, which scored "
            f"{counted(trials, 'system')} on labelled posts and was not given the scored posts. "
            "The system `start` is the one that the search began from."
        )


def _scoring(run: Run) -> Iterator[str]:
    scoring, schema = run.scoring, run.manifest.schema_
    if run.task.closed:
        yield "Each label that a system gave was compared with the post's gold labels."
    else:
        if set(scoring.match) != {"span"}:
            aliases = sum(map(len, schema.aliases.values()))
            replaced = (
                f" The schema's {counted(aliases, 'alias was', 'aliases were')} replaced too."
            )
            yield (
                "Gold and predicted phrases were put in one normal form, with Unicode NFKC, case "
                f"folding, hyphens as spaces and no outer punctuation.{replaced * bool(aliases)}"
            )
        stemming = f"stemming for the language {code(scoring.language)}"
        facts = {
            "stemming": "Porter stemming (Porter, 1980)" if scoring.language == "en" else stemming,
            "encoder": code(without_paths(scoring.encoder or "")),
            "threshold": scoring.semantic_threshold,
        }
        yield from (_MATCHES[match].format(**facts) for match in scoring.match)
        if scoring.typed:
            yield "A hit also needed the gold phrase's theme."
        cuts = listed(_CUTS.get(k, k) for k in scoring.k)
        by_stem = [match for match in scoring.match if match not in ("exact", "span")]
        yield f"Duplicates were dropped, and answers were cut at k = {cuts}."
        if by_stem:
            yield f"At {listed(by_stem)} match, phrases with the same stems were duplicates."
        yield "Matching was one to one."
    yield f"Scores are {_AVERAGES[scoring.average]}."
    first = f" at {scoring.match[0]} match and k = {scoring.k[0]}" * (len(run.alignments) > 1)
    yield f"The main measure was {metric_title(scoring.metric)}{first}."
    if attributes := dict.fromkeys(row["attribute"] for row in run.summary.attributes):
        yield (
            f"Attributes ({listed(map(code, attributes))}) did not decide a hit. They were scored "
            "on the hits whose gold had a value, and a value that was not given was never right."
        )


def _causes(run: Run) -> Iterator[str]:
    """Define the causes, which the tables and figures only name."""
    present = {row["cause"] for row in run.summary.causes}
    if run.task.closed or not present:
        return
    yield "At the main match and k, rules gave each error one of these causes:"
    yield bullets(
        f"*{cause.key.replace('_', ' ')}* ({cause.outcome}): {meaning}."
        for cause, meaning in MEANINGS.items()
        if cause.key in present
    )


def _judging(run: Run) -> Iterator[str]:
    if not run.judged:
        return
    judgements = [j for j in run.manifest.judgements or () if j.verdict != "undo"]
    judges = [
        f"the model {code(without_paths(by))}"
        for by in sorted({j.by for j in judgements if j.model})
    ]
    if others := {judgement.judge for judgement in judgements if not judgement.model}:
        judges.insert(0, counted(len(others), "judge") if all(others) else "unnamed judges")
    cases = run.judged.is_judged
    yield (
        f"Errors were pooled over systems, and {cases.sum():,} of the {len(cases):,} cases "
        f"had a verdict{f', from {listed(judges)}' if judges else ''}."
    )
    yield (
        "A verdict could add a phrase to the gold, remove one from it, accept another wording of a "
        "gold phrase, or confirm an error. It applied to every system alike."
    )
    by_post = run.judged.verdicts.standing.values()
    if by_model := sum(judgement.model for verdicts in by_post for judgement in verdicts.values()):
        yield f"Verdicts that stood and were model-labelled: {by_model:,}."
    if kappas := [row["kappa"] for row in run.summary.judges if row["kappa"] is not None]:
        ends = " to ".join(dict.fromkeys(map(fixed, (min(kappas), max(kappas)))))
        yield f"On the cases that judges shared, Cohen's kappa between them was {ends}."
    if any(row["estimate"] is not None for row in run.summary.judged_precision):
        yield (
            "Fully judged precision was estimated from a random sample of the spurious phrases, "
            "with a score interval (Wilson, 1927) corrected for continuity and a finite population."
        )
    yield "An error with no verdict stayed an error. Only the scores called judged use verdicts."


def _statistics(run: Run) -> Iterator[str]:
    scoring, summary = run.scoring, run.summary
    yield (
        "Scores have 95% percentile bootstrap intervals (Efron and Tibshirani, 1993), from "
        f"{scoring.resamples:,} resamples of the posts."
    )
    if pairs := len(summary.comparisons):
        yield (
            "Systems were compared by a two-sided randomisation test that swaps their answers post "
            f"by post (Noreen, 1989), at a level of {ALPHA}. Where fewer than ten trials were as "
            "extreme as the observed gap, p came from a normal approximation to the trials."
        )
        if pairs > 1:
            scope = ", separately at each match and k" * (len(run.alignments) > 1)
            yield f"The p-values were adjusted over all {pairs:,} pairs (Holm, 1979){scope}."
    if summary.most_draws > 1:
        yield "Intervals and tests hold for the draws that were made."
    if any(pair.p_any_draw is not None for pair in summary.comparisons):
        yield "A generalised p-value (Tsui and Weerahandi, 1989) extends the test to any draw."
    if not run.task.closed and any(row["theme"] is not None for row in summary.themes):
        yield (
            "Rates by theme have score intervals (Wilson, 1927), at the effective sample size that "
            "the variance between posts implies."
        )
    if summary.effects:
        yield "An effect is the mean difference over pairs of systems that differ in one factor."
    if summary.learning_curve:
        yield "In the learning curve, each sample of labelled posts contains the smaller ones."
    if is_about_cost(summary):
        yield (
            "A system counted as adequate if a simultaneous 95% bound put it within "
            f"{scoring.margin:g} of the best."
        )
    if run.manifest.settings.get("race"):
        dropped = [f"{code(s.system)} after {counted(s.posts, 'post')}" for s in summary.dropped]
        yield (
            "The systems were raced on a growing random sample, with a sequential test of whether "
            f"each was behind (Pocock, 1977). It dropped {listed(dropped) if dropped else 'none'}."
        )


def _software(run: Run) -> Iterator[str]:
    manifest = run.manifest
    yield f"The run was made on {manifest.created[:10]} with keyphrase-harness {manifest.harness}."
    if manifest.harness != __version__:
        yield f"Its scores were computed with version {__version__}."
    yield f"The seed was {run.scoring.seed}, and the scores' signature is {code(run.signature)}."
    if versions := [f"{name} {version}" for name, version in manifest.versions.items()]:
        yield f"The environment had {listed(versions)}."
    imported = (part for info in manifest.systems.values() for part in info.parts() if part.file)
    hashes = {str(part.file): part.settings().get("sha256") for part in imported}
    if hashes := {path: sha for path, sha in (hashes | manifest.inputs).items() if sha}:
        yield "The input files had these SHA-256 hashes:"
        yield bullets(f"{file_name(path)}: {code(sha)}" for path, sha in hashes.items())
