"""Reading, checking and curating datasets, and agreement between their annotators."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Unpack

from harness.data import checking, variants
from harness.data.columns import Layout
from harness.data.config import Posts
from harness.data.curation.config import Curation, CurationSettings
from harness.data.curation.curator import CuratedPosts
from harness.data.dataset import Dataset, is_test, load_posts, placed_posts
from harness.data.merging import join_rows
from harness.data.post import Post
from harness.data.readers.folders import is_hidden
from harness.data.schema import Schema
from harness.data.writing import write_records
from harness.report.labelling_notes import ON_AGREEMENT, suggested_gold
from harness.runtime.documents import validate
from harness.runtime.errors import InputError
from harness.runtime.files import write_lines
from harness.runtime.memory import gc_paused, infrequent_gc
from harness.runtime.paths import FilePath
from harness.runtime.progress import counted, note
from harness.runtime.signatures import lists_settings
from harness.text.stems import language_code

if TYPE_CHECKING:
    from harness.scoring.agreement import Agreement
    from harness.scoring.metric import Average

Columns = Layout | dict[str, Any] | None
_ANNOTATORS_FILE = re.compile(r"annotator|rater|coder", re.IGNORECASE)


def read_posts(
    path: Posts, columns: Columns = None, *, encoding: str | None = None
) -> Iterator[Post]:
    """Stream the posts of any supported file."""
    return (post for _, post in placed_posts(path, layout_of(columns, encoding))[0])


def write_posts(posts: Posts, out: FilePath | BinaryIO, *, overwrite: bool = False) -> int:
    """Write a new file in the format that its name says, or JSON Lines to a stream.

    Returns the number of posts. Beside a file of curated posts, their flow is saved too.
    """
    if isinstance(posts, CuratedPosts) and posts.has_started:
        raise InputError(
            "These curated posts are a stream that has been read already, so some or all would be "
            "missing. Call `curate` again, and write its posts before you look at them."
        )
    records = (post.record() for post in read_posts(posts))
    if not isinstance(out, str | Path):
        return write_lines(out, records)
    count = write_records(Path(out), records, overwrite=overwrite)
    if isinstance(posts, CuratedPosts):
        posts.flow.save_beside(Path(out))
    return count


def check(
    path: Posts,
    *,
    schema: Schema | FilePath | None = None,
    language: str = "en",
    columns: Columns = None,
    encoding: str | None = None,
) -> checking.Check:
    """Count what is in a dataset, and find what is wrong with it or its schema."""
    with gc_paused():
        placed = load_posts(*placed_posts(path, layout_of(columns, encoding)))
        return checking.check(placed, Schema.of(schema, checked=False), language_code(language))


@lists_settings(Curation)
def curate(
    posts: Posts | Sequence[FilePath],
    *,
    schema: Schema | FilePath | None = None,
    columns: Columns = None,
    encoding: str | None = None,
    missing_is_empty: bool = False,
    **settings: Unpack[CurationSettings],
) -> CuratedPosts:
    """Filter, sample, clean, merge and split. The stream's `flow` counts what each step removed.

    In a list of files, each is one annotator's work.
    """
    curation, columns = validate(Curation, settings), layout_of(columns, encoding)
    source, *others = sources_of(posts)
    to_curate = source
    if others or curation.merge:
        to_curate = annotated_posts([source, *others], columns, missing_is_empty=missing_is_empty)
    stream, reread = read_posts(to_curate, columns), rereader(to_curate, columns)
    return CuratedPosts(stream, curation, Schema.of(schema), reread, None if others else source)


def propose_aliases(
    path: Posts,
    *,
    schema: Schema | FilePath | None = None,
    language: str = "en",
    columns: Columns = None,
    encoding: str | None = None,
) -> dict[str, list[str]]:
    """Group spelling variants under their standard names. Test posts are left out."""
    data = Dataset.of(path, layout_of(columns, encoding))
    posts = [post for post in data if not is_test(post, data.source)]
    if not posts:
        raise InputError(
            f"{data.source} holds only test posts, and aliases must not come from those."
        )
    return variants.variants(posts, Schema.of(schema), language_code(language))


@infrequent_gc()
def agree(
    *sources: Posts | Sequence[FilePath],
    schema: Schema | FilePath | None = None,
    language: str = "en",
    columns: Columns = None,
    encoding: str | None = None,
    average: "Average" = "micro",
    missing_is_empty: bool = False,
) -> "Agreement":
    """Measure agreement in one dataset with several annotators, or between one file for each."""
    from harness.scoring.agreement import agreement

    files = [file for source in sources for file in sources_of(source)]
    posts = annotated_posts(files, layout_of(columns, encoding), missing_is_empty=missing_is_empty)
    if caveat := suggested_gold(posts, ON_AGREEMENT):
        note(caveat)
    return agreement(posts, Schema.of(schema).normaliser(language_code(language)), average)


def annotated_posts(
    sources: Sequence[Posts], columns: Columns = None, *, missing_is_empty: bool = False
) -> list[Post]:
    """Read one or more sources. If there are several, each is one annotator's work."""
    if len(sources) == 1 and isinstance(sources[0], str | Path) and Path(sources[0]).is_dir():
        files = [
            path
            for path in sorted(Path(sources[0]).iterdir())
            if _ANNOTATORS_FILE.search(path.name) and not is_hidden(path.name)
        ]
        sources = files or sources
    datasets = [Dataset.of(source, layout_of(columns).for_agreement()) for source in sources]
    posts = datasets[0].posts if len(datasets) == 1 else _join_annotators(datasets)
    everyone = list(dict.fromkeys(name for post in posts for name in post.annotations))
    if missing_is_empty:
        no_annotations = dict.fromkeys(everyone, ())
        return [
            post.model_copy(update={"annotations": no_annotations | post.annotations})
            for post in posts
        ]
    if len(datasets) > 1 and (gaps := sum(len(post.annotations) < len(everyone) for post in posts)):
        note(
            f"{counted(gaps, 'post')} are not in every file, and count only for the annotators "
            "who have them. If a missing post means nothing was marked, pass --missing-is-empty."
        )
    return posts


def _join_annotators(datasets: Sequence[Dataset]) -> list[Post]:
    names = [Path(dataset.source).stem for dataset in datasets]
    if len(set(names)) < len(names):
        names = [f"{number}: {dataset.source}" for number, dataset in enumerate(datasets, 1)]
    # Ids that only number the rows say nothing about which posts are the same.
    numbered = all(
        p.id == str(n) and p.content for dataset in datasets for n, p in enumerate(dataset, 1)
    )
    rows = []
    for name, dataset in zip(names, datasets, strict=True):
        for post in dataset:
            annotations = {} if post.keyphrases is None else {name: post.keyphrases}
            key = post.content if numbered else post.id
            rows.append((dataset.source, key, post.model_copy(update={"annotations": annotations})))
    posts = [post for _, post in join_rows(rows, "the annotators' files")]
    if numbered:
        return [post.model_copy(update={"id": str(n)}) for n, post in enumerate(posts, 1)]
    return posts


def sources_of(posts: Any) -> list[Posts]:
    """A list of paths is several sources of posts. Anything else is one."""
    lists_paths = isinstance(posts, list | tuple) and posts and isinstance(posts[0], str | Path)
    return list(posts) if lists_paths else [posts]


def layout_of(columns: Columns, encoding: str | None = None) -> Layout:
    if encoding:
        return validate(Layout, dict(columns or {}) | {"encoding": encoding})
    return columns if isinstance(columns, Layout) else validate(Layout, columns or {})


def rereader(posts: Posts, columns: Columns) -> Callable[[], Iterable[Post]]:
    """Return a function that reads the posts again. It yields none if `posts` is an iterator."""
    return partial(read_posts, () if isinstance(posts, Iterator) else posts, columns)
