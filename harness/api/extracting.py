"""Applying a system to a corpus."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness.api.datasets import Columns, Where, layout_of
from harness.data.dataset import Dataset
from harness.experiment.extract.choice import Choice
from harness.experiment.extract.extraction import Extraction, Extractor
from harness.experiment.extract.source import Source
from harness.experiment.result import Run
from harness.llm.estimate import Estimate
from harness.runtime.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from harness.systems.base import System

_OF_LABELS = ("keyphrases", "annotator", "start", "end", "theme")


def extract(
    posts: "Where | Dataset | pd.DataFrame", out: Where, *, overwrite: bool = False, **settings: Any
) -> Extraction:
    """Write each post with its phrases to `out`, or carry on from where that stopped.

    The system is `system`; the best of `run`; or one that `experiment` or `settings` name.
    """
    extractor, out = _extractor(posts, **settings), Path(out)
    for each in (posts, settings.get("train")):
        if isinstance(each, str | Path) and out.exists() and out.samefile(each):
            raise InputError(f"{out} is an input. Choose another --out.")
    return extractor.write(out, overwrite=overwrite)


def dry_extract(posts: "Where | Dataset | pd.DataFrame", **settings: Any) -> Estimate:
    """What `extract` would send and cost."""
    return _extractor(posts, **settings).dry_run()


def _extractor(
    posts: "Where | Dataset | pd.DataFrame",
    *,
    system: "System | str | None" = None,
    run: Run | Where | None = None,
    experiment: Where | None = None,
    columns: Columns = None,
    limit: int | None = None,
    batch: bool = False,
    **settings: Any,
) -> Extractor:
    if limit is not None and limit < 1:
        raise InputError("`limit` is a number of posts, at least 1.")
    layout, given = layout_of(columns), {k: v for k, v in settings.items() if v is not None}
    if "train" in given:
        given["columns"], layout = layout, layout.model_copy(update=dict.fromkeys(_OF_LABELS))
    if isinstance(posts, str | Path):
        source = Source(Path(posts), layout)
    else:
        source = Source(
            posts if isinstance(posts, Dataset) else Dataset.from_frame(posts, layout), layout
        )
    folder = run.folder if isinstance(run, Run) else run
    choice = Choice.of(
        system, Path(folder) if folder else None, Path(experiment) if experiment else None, given
    )
    return Extractor(source, choice, limit, batch)
