"""What a published run must not carry: words of the posts, and paths on the user's machine."""

from collections import defaultdict
from dataclasses import replace

from harness.data.prediction import Prediction, Predictions, Reply, all_answers
from harness.data.theme_names import WITHHELD_THEME
from harness.report.public_names import model_without_paths, public_names, without_paths
from harness.report.run import Run
from harness.scoring.arrays import Ints, Numbering
from harness.scoring.matching import FUZZY, Matcher, Side, level_of
from harness.scoring.phrases import Phrases, placeholder
from harness.scoring.spans import with_offsets
from harness.systems.info import SystemInfo
from harness.text.normal import tidy


class Redaction:
    """A predicted phrase is published only if it matches its post's gold or is in the schema.

    Any other becomes a numbered placeholder, which scores as the phrase did. The numbers start
    again in each post, so they do not show which posts have a word in common.
    """

    def __init__(self, run: Run) -> None:
        self._run, self._normaliser = run, run.task.normaliser
        schema = run.manifest.schema_
        self.schema_terms = set(
            map(self._normaliser.normal, [*schema.known_terms(), *schema.labels])
        )
        matcher = run.scorer.matcher(run.posts, run.predictions)
        phrases = matcher.phrases
        self.posts, self._predictions = run.posts, run.predictions
        """To be scored by span without the text, each phrase of these needs its offsets."""
        if "span" in run.scoring.match:
            self.posts, self._predictions = with_offsets(phrases)
        self._theme_placeholders = _theme_placeholders(run)
        stem_of = dict(zip(phrases.forms, phrases.stem_of.tolist(), strict=True))
        self._matched = self._matched_forms(matcher)
        # For each post and stem, the predicted forms. Those with one stem can be duplicates.
        self._forms: dict[str, dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
        posts = phrases.predicted.owner % len(run.posts)
        for post, form in self._pairs(phrases, posts, phrases.predicted.form):
            self._forms[post][stem_of[form]].append(form)
        self._shown = {post: self._placeholders(post) for post in self._forms}
        answerers = (name for usage in run.usage for name in usage.answered_by)
        self.names = public_names([*run.predictions, *answerers])
        """The name under which each system, and each member of a fallback, is published."""
        infos = [part for info in run.manifest.systems.values() for part in info.parts()]
        self._models = public_names(filter(None, map(_model_of, infos)), model_without_paths)
        levels = (level for info in infos for cell in info.grid_cells for level in cell.values())
        self._levels = public_names(
            levels, lambda level: self._models.get(level) or without_paths(level)
        )

    def phrase(self, post: str, written: str) -> str:
        """What is published for a phrase that was predicted for the post with this id."""
        normal = self._normaliser.normal(written)
        return self._shown[post].get(normal, written) if normal else ""

    def without_paths(self) -> Run:
        """The same run, with no path in the name of a system or a model, and no error message."""
        run = self._run
        systems = {
            self.names[name]: self._with_public_info(about)
            for name, about in run.manifest.systems.items()
        }
        judgements = run.manifest.judgements and [
            replace(judgement, by=without_paths(judgement.by))
            for judgement in run.manifest.judgements
        ]
        manifest = run.manifest.model_copy(update={"systems": systems, "judgements": judgements})
        predictions = {
            self.names[name]: [
                [self._with_public_calls(self._with_public_themes(answer)) for answer in draw]
                for draw in draws
            ]
            for name, draws in run.predictions.items()
        }
        return Run(manifest, run.posts, predictions, cache=run.cache)

    def predictions(self) -> Predictions:
        """In a typed run every phrase has a theme, so that scoring them again guesses none."""

        def redacted(post: str, prediction: Prediction) -> Prediction:
            themes = self._with_public_themes(prediction).themes
            if self._run.task.themes:
                themes = themes or (None,) * len(prediction.keyphrases)
                themes = tuple(theme or f"{WITHHELD_THEME}0" for theme in themes)
            phrases = tuple(self.phrase(post, phrase) for phrase in prediction.keyphrases)
            return replace(
                prediction, keyphrases=phrases, themes=themes, overruled=None, shown=(), calls=()
            )

        ids = [post.id for post in self._run.posts]
        return {
            self.names[name]: [list(map(redacted, ids, draw)) for draw in draws]
            for name, draws in self._predictions.items()
        }

    def _with_public_info(self, info: SystemInfo) -> SystemInfo:
        cells = [{k: self._levels[level] for k, level in cell.items()} for cell in info.grid_cells]
        changes: dict[str, object] = {"grid_cells": cells}
        if info.members:
            changes["members"] = list(map(self._with_public_info, info.members))
        if info.second:
            changes["second"] = self.names.get(info.second, without_paths(info.second))
        if model := _model_of(info):
            changes["model"] = (info.model_extra or {})["model"] | {"model": self._models[model]}
        return info.model_copy(update=changes)

    def _with_public_calls(self, prediction: Prediction) -> Prediction:
        calls = tuple(
            replace(
                call,
                error=call.error and "no reply arrived",
                reply=call.reply and self._public_reply(call.reply),
            )
            for call in prediction.calls
        )
        answered_by = prediction.answered_by and self.names[prediction.answered_by]
        is_plain = not (calls or answered_by)
        return prediction if is_plain else replace(prediction, calls=calls, answered_by=answered_by)

    def _public_reply(self, reply: Reply) -> Reply:
        model = reply.model and (self._models.get(reply.model) or model_without_paths(reply.model))
        return replace(reply, model=model, served=reply.served and without_paths(reply.served))

    def _with_public_themes(self, prediction: Prediction) -> Prediction:
        if not prediction.themes:
            return prediction
        themes = (self._theme_placeholders.get(theme, theme) for theme in prediction.themes)
        return replace(prediction, themes=tuple(themes))

    def _matched_forms(self, matcher: Matcher) -> set[tuple[str, str]]:
        """The posts and forms that match the gold at any rank; or, if by meaning, as a hit."""
        run, phrases = self._run, matcher.phrases
        level = min(FUZZY, max(map(level_of, run.scoring.match)))
        predicted = Side(phrases.predicted.owner % len(run.posts), phrases.predicted.form)
        gold = Side(phrases.gold.owner, phrases.gold.form)
        rows = matcher.edges(predicted, gold, level).predicted
        matched = set(self._pairs(phrases, predicted.post[rows], predicted.form[rows]))
        for alignment in run.alignments:
            hit = alignment.hit
            hits = alignment.post[hit], alignment.predicted.form[hit]
            matched.update(self._pairs(alignment.phrases, *hits))
        return matched

    @staticmethod
    def _pairs(phrases: Phrases, posts: Ints, forms: Ints) -> list[tuple[str, str]]:
        pairs = dict.fromkeys(zip(posts.tolist(), forms.tolist(), strict=True))
        return [(phrases.posts[post].id, phrases.forms[form]) for post, form in pairs]

    def _placeholders(self, post: str) -> dict[str, str]:
        """Forms with one stem are published or withheld together, so that they stay duplicates."""
        withheld = [
            forms
            for forms in self._forms[post].values()
            if not any((post, form) in self._matched for form in forms)
            and not self.schema_terms.issuperset(forms)
        ]
        return {
            form: placeholder(stem, number)
            for stem, forms in enumerate(withheld, 1)
            for number, form in enumerate(forms, 1)
        }


def _model_of(info: SystemInfo) -> str | None:
    return (info.model_extra or {})["model"]["model"] if info.templates else None


def _theme_placeholders(run: Run) -> dict[str | None, str]:
    """A theme that neither the schema nor the gold has may quote a post, so it is withheld."""
    marked = {phrase.theme for post in run.posts for phrase in post.keyphrases or ()}
    public = {tidy(theme) for theme in (*run.task.schema.themes, *marked) if theme}
    answers = all_answers(run.predictions)
    themes = dict.fromkeys(theme for answer in answers for theme in answer.themes if theme)
    numbers = Numbering()
    return {
        theme: f"{WITHHELD_THEME}{1 + numbers[tidy(theme)]}"
        for theme in themes
        if tidy(theme) not in public
    }
