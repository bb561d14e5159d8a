"""The same job in other tools: `peers.py TOOL POSTS URL FOLDER`. Each prints its mean F1."""

import asyncio
import hashlib
import json
import os
import sys
from pathlib import Path

AT_ONCE = 64
INSTRUCTION = 'Extract the keyphrases of the post. Reply with JSON only: {"keyphrases": [...]}'


def messages(text):
    return [{"role": "system", "content": INSTRUCTION}, {"role": "user", "content": text}]


def f1(reply, gold):
    predicted, gold = set(json.loads(reply)["keyphrases"]), set(gold)
    return 2 * len(predicted & gold) / (len(predicted) + len(gold))


async def fan_out(posts, ask):
    slots = asyncio.Semaphore(AT_ONCE)

    async def one(post):
        async with slots:
            return f1(await ask(messages(post["text"])), post["keyphrases"])

    return sum(await asyncio.gather(*map(one, posts))) / len(posts)


def bare_aiohttp(posts, url, folder):
    import aiohttp
    import diskcache

    cache = diskcache.Cache(folder)

    async def main():
        async with aiohttp.ClientSession() as session:

            async def ask(chat):
                key = hashlib.sha256(json.dumps(chat).encode()).hexdigest()
                if (reply := cache.get(key)) is None:
                    body = {"model": "toy", "messages": chat, "temperature": 0}
                    async with session.post(f"{url}/chat/completions", json=body) as response:
                        reply = (await response.json())["choices"][0]["message"]["content"]
                    cache[key] = reply
                return reply

            return await fan_out(posts, ask)

    return asyncio.run(main())


def bare_litellm(posts, url, folder):
    import litellm

    async def ask(chat):
        response = await litellm.acompletion("openai/toy", chat, api_base=url, temperature=0)
        return response.choices[0].message.content

    return asyncio.run(fan_out(posts, ask))


def with_dspy(posts, url, folder, threads=AT_ONCE):
    os.environ["DSPY_CACHEDIR"] = folder
    import dspy

    class Extract(dspy.Signature):
        """Extract the keyphrases of the post."""

        post: str = dspy.InputField()
        keyphrases: list[str] = dspy.OutputField()

    lm = dspy.LM("openai/toy", model_type="chat", api_base=url, temperature=0)
    dspy.configure(lm=lm, adapter=dspy.JSONAdapter())
    examples = [
        dspy.Example(post=p["text"], gold=p["keyphrases"]).with_inputs("post") for p in posts
    ]

    def metric(example, prediction, trace=None):
        return f1(json.dumps({"keyphrases": prediction.keyphrases}), example.gold)

    evaluate = dspy.Evaluate(devset=examples, metric=metric, num_threads=threads, max_errors=1)
    return evaluate(dspy.Predict(Extract)).score / 100


def with_inspect(posts, url, folder, **concurrency):
    os.environ |= {"INSPECT_CACHE_DIR": folder, "TOY_BASE_URL": url, "TOY_API_KEY": "none"}
    import inspect_ai
    from inspect_ai.dataset import Sample
    from inspect_ai.scorer import Score, mean, scorer
    from inspect_ai.solver import generate, system_message

    @scorer(metrics=[mean()])
    def overlap():
        async def score(state, target):
            return Score(value=f1(state.output.completion, target.target))

        return score

    task = inspect_ai.Task(
        dataset=[Sample(input=post["text"], target=post["keyphrases"]) for post in posts],
        solver=[
            system_message(INSTRUCTION.replace("{", "{{").replace("}", "}}")),
            generate(cache=True),
        ],
        scorer=overlap(),
    )
    [log] = inspect_ai.eval(
        task,
        model="openai-api/toy/toy",
        temperature=0,
        log_dir=f"{folder}/logs",
        display="none",
        **concurrency,
    )
    return log.results.scores[0].metrics["mean"].value


TOOLS = {
    "aiohttp": bare_aiohttp,
    "litellm": bare_litellm,
    "dspy": with_dspy,
    "dspy-8-threads": lambda *job: with_dspy(*job, threads=8),
    "dspy-default": lambda *job: with_dspy(*job, threads=None),
    "inspect": lambda *job: with_inspect(*job, max_connections=AT_ONCE),
    "inspect-default": with_inspect,  # which adapts its concurrency
    "inspect-fixed": lambda *job: with_inspect(*job, adaptive_connections=False),
}

if __name__ == "__main__":
    tool, path, url, folder = sys.argv[1:]
    os.environ |= {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "OPENAI_API_KEY": "none"}
    print(TOOLS[tool](list(map(json.loads, Path(path).read_text().splitlines())), url, folder))
