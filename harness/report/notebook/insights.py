"""What a corpus's insights show in a notebook."""

from harness.analysis.corpus.insights import Insights
from harness.report.figures.corpus import insights_figures
from harness.report.notebook.html import image, paragraphs, section, table
from harness.report.prevalence_notes import corpus_caveats
from harness.runtime.progress import counted

_PHRASES_SHOWN = 10


class NotebookInsights(Insights):
    """Insights that display themselves. The layer that counts knows nothing of figures."""

    def _repr_html_(self) -> str:
        phrases = counted(self.mentions.distinct, self.phrase_noun)
        figures = insights_figures(self)
        wanted = ["prevalence", "themes"] if self.themed else ["prevalence"]
        estimates = self.rows("prevalence") if self.estimates else []
        return section(
            f"{counted(self.posts, 'post')} with {phrases}",
            *(image(figures[name]) for name in wanted if name in figures),
            table(self.rows("phrases", limit=_PHRASES_SHOWN)),
            paragraphs(corpus_caveats(self, estimates)),
        )
