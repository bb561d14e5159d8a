"""The task of listing a post's keyphrases, each with its theme."""

from harness.tasks.keyphrases import KeyphraseTask


class TypedKeyphraseTask(KeyphraseTask):
    """A phrase is right only if it has the theme that the gold gives it."""

    causes = ("wrong_theme", "other_theme", *KeyphraseTask.causes)
    tables = ("themes", "confusion")
