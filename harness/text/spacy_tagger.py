"""spaCy as the tagger, over the same tokens as the default one."""

from collections.abc import Iterable, Iterator

from harness.runtime.errors import InputError
from harness.runtime.extras import require
from harness.text.tagging import ADJECTIVE, END, NOUN, OTHER, PAUSE, Tagged

_LETTERS = {"NOUN": NOUN, "PROPN": NOUN, "ADJ": ADJECTIVE}


class SpacyTagger:
    def __init__(self, model: str | None, language: str) -> None:
        require("spacy", "The spaCy tagger")
        import spacy

        model = model or f"{language}_core_{'web' if language == 'en' else 'news'}_sm"
        try:
            self._nlp = spacy.load(model, exclude=["parser", "ner", "lemmatizer", "senter"])
        except OSError:
            raise InputError(f"spaCy lacks {model}: python -m spacy download {model}") from None
        self.name = f"spacy:{model} {self._nlp.meta['version']}"

    def retag(self, texts: list[Tagged]) -> Iterator[Tagged]:
        from spacy.tokens import Doc

        docs: Iterable[Doc] = (Doc(self._nlp.vocab, words) for words, _ in texts)
        for (words, tags), doc in zip(texts, self._nlp.pipe(docs, batch_size=32), strict=True):
            # spaCy has never seen an emoji or an unsplit "don't"; the default tagger knows both.
            letters = (
                old
                if old in (END, PAUSE) or "'" in word.replace("’", "'")
                else _LETTERS.get(token.pos_, OTHER)
                for word, old, token in zip(words, tags, doc, strict=True)
            )
            yield Tagged(words, "".join(letters))
