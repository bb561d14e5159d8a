"""The bundle of a run."""

from harness.analysis.slices import LENGTH
from harness.report.figures.run import run_figures
from harness.report.paper.bundle import Bundle
from harness.report.paper.run_methods import run_methods
from harness.report.paper.run_tables import run_tables
from harness.report.paper.tables import flow_table
from harness.report.redaction import Redaction
from harness.report.run import Run
from harness.results.folder import count_trials
from harness.results.inputs import readable_posts
from harness.runtime.errors import IncompleteError
from harness.runtime.progress import note


def run_bundle(run: Run) -> Bundle:
    """Scores are sliced only by length, since another column could hold names or text."""
    if not run.scored_posts:
        raise IncompleteError("No post was answered by this run's systems. Run it again.")
    redaction = Redaction(run)
    public = redaction.without_paths()
    for name in run.predictions:
        if redaction.names[name] != name:
            note(f"{name} looks like a path, so the bundle calls it {redaction.names[name]}.")
    figures = run_figures(public, public.summary, [LENGTH])
    tables = [*run_tables(public), flow_table(run.manifest.flow)]
    trials = count_trials(run.folder) if run.folder else None
    methods = run_methods(public, readable_posts(run.folder, run.manifest), trials)
    return Bundle("report", tables, list(figures.values()), methods)
