"""Every name that `import harness` offers."""

from harness.api.datasets import agree, check, curate, propose_aliases, read_posts, write_posts
from harness.api.runs import (
    compare,
    coverage,
    demo,
    dry_run,
    init,
    load_run,
    messages,
    prompts,
    run,
    write_report,
)
from harness.data.columns import Layout
from harness.data.dataset import Dataset
from harness.data.post import Keyphrase, Post
from harness.data.prediction import Prediction
from harness.data.schema import Schema
from harness.experiment.result import Run
from harness.llm.cache import Cache
from harness.llm.model import Model
from harness.prompting.replies import parse_reply
from harness.runtime.errors import HarnessError, InputError
from harness.systems.base import Context, System
from harness.systems.prompted import Prompted

__all__ = [
    "Cache",
    "Context",
    "Dataset",
    "HarnessError",
    "InputError",
    "Keyphrase",
    "Layout",
    "Model",
    "Post",
    "Prediction",
    "Prompted",
    "Run",
    "Schema",
    "System",
    "agree",
    "check",
    "compare",
    "coverage",
    "curate",
    "demo",
    "dry_run",
    "init",
    "load_run",
    "messages",
    "parse_reply",
    "prompts",
    "propose_aliases",
    "read_posts",
    "run",
    "write_posts",
    "write_report",
]
