"""The jobs that `benchmarks.commands` times. Each comes after those whose output it reads."""

from typing import NamedTuple


class Job(NamedTuple):
    command: str
    """This is empty if the command serves a page, and so never ends."""
    call: str
    makes: tuple[str, ...] = ()
    """These are the folders that the command leaves for other jobs."""
    most_posts: int | None = None


DATA = "data='posts.jsonl'"
MODEL = "models='direct/toy', api_base='URL', concurrency=64"
ON_MODEL = "--model direct/toy --api-base URL --concurrency 64"
PHRASES = "extraction/phrases.jsonl"
JUDGED = "judgements='verdicts.jsonl'"


def run(options, settings, data="posts.jsonl"):
    command = f"run --data {data} {options} --out out/run"
    return Job(command, f"harness.run(data='{data}', {settings}, out='out/run')")


def curate(options, settings):
    return Job(
        f"data curate posts.jsonl {options} --out out/posts.jsonl",
        f"harness.write_posts(harness.curate('posts.jsonl', {settings}), 'out/posts.jsonl')",
    )


def extract(options, settings):
    return Job(
        f"extract posts.jsonl {options} --out out/phrases.jsonl",
        f"harness.extract('posts.jsonl', 'out/phrases.jsonl', {settings})",
    )


JOBS = {
    "data convert": Job(
        "data convert posts.jsonl --out out/posts.jsonl",
        "harness.write_posts(harness.read_posts('posts.jsonl'), 'out/posts.jsonl')",
    ),
    "data check": Job("data check posts.jsonl", "harness.check('posts.jsonl')"),
    "data curate": curate("", ""),
    "data curate, filters": curate(
        "--where forum!=forum0 --contains people,time --stratify forum --sample 50 --pseudonyms",
        "where='forum!=forum0', contains='people,time', stratify='forum', sample=50, "
        "pseudonyms=True",
    ),
    "data curate, dedupe and splits": curate(
        "--dedupe --splits train=80,test=20", "dedupe=True, splits='train=80,test=20'"
    ),
    "data aliases": Job("data aliases posts.jsonl", "harness.propose_aliases('posts.jsonl')"),
    "agree": Job("agree annotated.jsonl --out out", "harness.agree('annotated.jsonl')"),
    "agree, paper": Job(
        "agree annotated.jsonl --paper out/paper",
        "harness.write_paper(harness.agree('annotated.jsonl'), 'out/paper')",
    ),
    "prompts": Job("prompts few-shot --data posts.jsonl", f"harness.messages('few-shot', {DATA})"),
    "run, dry": Job(
        f"run --data posts.jsonl {ON_MODEL} --dry-run", f"harness.dry_run({DATA}, {MODEL})"
    ),
    "run, a prompt": Job(
        f"run --data posts.jsonl {ON_MODEL} --cache replies --out runs/prompt",
        f"harness.run({DATA}, {MODEL}, cache='out/cache', out='out/run')",
        makes=("replies", "runs/prompt"),
    ),
    "run, cached": run(f"{ON_MODEL} --cache replies", f"{MODEL}, cache='replies'"),
    "run, again": Job("run runs/prompt --out out/run", "harness.run('runs/prompt', out='out/run')"),
    "run, tfidf": Job(
        "run --data posts.jsonl --baseline tfidf --out runs/tfidf",
        f"harness.run({DATA}, baselines='tfidf', out='out/run')",
        makes=("runs/tfidf",),
    ),
    "run, a user's function": run(
        "--system extractor.py:long_words", "systems=['extractor.py:long_words']"
    ),
    "run, typed spans": run(
        "--predictions answers.jsonl --schema schema.yaml --typed --match span",
        "predictions='answers.jsonl', schema='schema.yaml', typed=True, match='span'",
        data="spans.jsonl",
    ),
    "run, judged": run(
        "--predictions answers.jsonl --judgements verdicts.jsonl",
        f"predictions='answers.jsonl', {JUDGED}",
    ),
    "run, a grid on 500 posts": run(
        f"{ON_MODEL} --prompt few-shot --examples 1 --examples 3 --output json --output text "
        "--sample 500 --cache out/cache",
        f"{MODEL}, prompts='few-shot', examples=[1, 3], output=['json', 'text'], limit=500, "
        "cache='out/cache'",
    ),
    "run, a learning curve": run(
        "--baseline dictionary --train-limit 20 --train-limit 50 --sample 500",
        "baselines='dictionary', train_limit=[20, 50], limit=500",
    ),
    "runs": Job("runs runs/prompt/..", "harness.runs('runs')"),
    "audit": Job("audit runs/prompt", "harness.load_run('runs/prompt').table('cases')"),
    "audit, judged": Job(
        "audit runs/prompt --judgements verdicts.jsonl",
        f"harness.load_run('runs/prompt', {JUDGED}).summary",
    ),
    "compare, gates": Job(
        "compare runs/tfidf runs/prompt --max-drop 0.01 --min-f1 0.01 --format markdown",
        "harness.compare('runs/tfidf', 'runs/prompt', max_drop=0.01, min_f1=0.01)",
    ),
    "report": Job("report runs/prompt --out out", "harness.write_report('runs/prompt', 'out')"),
    "report, paper": Job(
        "report runs/prompt --paper out/paper", "harness.write_paper('runs/prompt', 'out/paper')"
    ),
    "review, sheet": Job(
        "review runs/prompt --sheet out/sheet.csv --sample 200",
        "harness.write_sheet('runs/prompt', 'out/sheet.csv', sample=200)",
    ),
    "review, judge": Job(
        "review runs/prompt --judge direct/toy --api-base URL --sample 200 --cache out/cache "
        "--judgements out/verdicts.jsonl",
        "harness.judge('runs/prompt', 'direct/toy', 'out/verdicts.jsonl', api_base='URL', "
        "sample=200, cache='out/cache')",
    ),
    "review, corrected": Job(
        "review runs/prompt --judgements verdicts.jsonl --corrected out/gold.jsonl",
        f"harness.write_corrected_gold('runs/prompt', 'out/gold.jsonl', {JUDGED})",
    ),
    "review, judging page": Job("", "harness.serve_review(harness.open_review('runs/prompt'))"),
    "cache export": Job(
        "cache export out/cache.jsonl --cache replies",
        "harness.Cache('replies').export('out/cache.jsonl')",
    ),
    "extract, tfidf": extract("--baseline tfidf", "system='tfidf'"),
    "extract, cached": extract(f"{ON_MODEL} --cache replies", f"{MODEL}, cache='replies'"),
    "extract, a user's function": Job(
        "extract posts.jsonl --system extractor.py:long_words --schema schema.yaml "
        f"--out {PHRASES}",
        "harness.extract('posts.jsonl', 'out/phrases.jsonl', system='extractor.py:long_words', "
        "schema='schema.yaml')",
        makes=("extraction",),
    ),
    "review, labelling page": Job("", f"harness.serve_labelling('{PHRASES}', 'out/gold.jsonl')"),
    "review, export": Job(
        f"review {PHRASES} --export label-studio --out out/tasks.json",
        f"harness.export_suggestions('{PHRASES}', 'out/tasks.json', 'label-studio')",
    ),
    "insights": Job(
        f"insights {PHRASES} --out out",
        f"harness.write_insights(harness.insights('{PHRASES}'), 'out')",
    ),
    "insights, prevalence": Job(
        f"insights {PHRASES} --labelled sample.jsonl --by forum --table prevalence",
        f"harness.insights('{PHRASES}', labelled='sample.jsonl', by='forum').rows('prevalence')",
    ),
    "insights, variants": Job(
        f"insights {PHRASES} --table variants", f"harness.insights('{PHRASES}').rows('variants')"
    ),
    "insights, mentions": Job(
        f"insights {PHRASES} --table mentions --phrase people",
        f"harness.insights('{PHRASES}').rows('mentions', phrase='people')",
    ),
    "insights, paper": Job(
        f"insights {PHRASES} --paper out/paper",
        f"harness.write_paper(harness.insights('{PHRASES}'), 'out/paper')",
    ),
    # One learns from every labelled post, and the other embeds every sentence.
    "optimize": Job(
        f"optimize --data posts.jsonl {ON_MODEL} --cache out/cache --out out/search",
        f"harness.optimize({DATA}, {MODEL}, cache='out/cache', out='out/search')",
        most_posts=10_000,
    ),
    "coverage": Job(
        "coverage posts.jsonl --cache out/cache",
        "harness.coverage('posts.jsonl', cache='out/cache')",
        most_posts=10_000,
    ),
}
