"""The batch APIs of Azure OpenAI and Anthropic. Each takes the place of a `Server`'s `batches`."""

import json
import re
import time
from collections import Counter
from datetime import UTC, datetime

from aiohttp import web

from tests.support.server import Batches, Raw, Seen, carry_out

SHORTEST_CACHED_PREFIX = 4096  # characters; Anthropic caches nothing under 1,024 tokens


def once(action, trouble):
    """A value for `trouble` that strikes the first time that `action` is taken."""
    left = [trouble]
    return lambda name: left.pop() if name == action and left else None


class AzureBatches(Batches):
    """OpenAI's API under /openai, which wants an API version, and imports a file before its use."""

    def __init__(self, server):
        super().__init__(server)
        self.urls = []
        self.import_polls = 0
        """How many more times an uploaded file is reported as pending."""

    async def handle(self, request):
        self.urls.append(request.rel_url)
        versioned = "api-version" in request.query
        root = "/openai" if versioned else "/openai/v1"
        path = request.path.removeprefix(root)
        if not path.startswith(("/files", "/batches")):
            return web.json_response({"error": {"code": "404", "message": "No route."}}, status=404)
        if request.method == "GET" and re.fullmatch("/files/[^/]+", path):
            status = "pending" if self.import_polls else "processed"
            self.import_polls = max(0, self.import_polls - 1)
            return web.json_response({"id": path.removeprefix("/files/"), "status": status})
        if (request.method, path) == ("POST", "/batches") and self.import_polls:
            return web.json_response({"error": {"message": "Still importing."}}, status=400)
        return await super().handle(
            request.clone(rel_url=request.rel_url.with_path(path).with_query(request.query))
        )

    async def _create(self, request):
        batch = await super()._create(request)
        assert batch["endpoint"] == "/chat/completions"
        batch |= {"output_file_id": "", "error_file_id": "", "errors": None}
        return batch | {
            "status": "Validating",
            "request_counts": {"total": None, "completed": None},
        }


class AnthropicBatches:
    """Message Batches. Each request is answered by the server's script."""

    def __init__(self, server):
        self._server = server
        self.made, self.seen, self.deleted, self.headers = [], [], [], []
        self._requests, self.results = {}, {}
        self.held = False
        """While true, no batch ends."""
        self.trouble = lambda action: None
        """May give a `Raw` in place of an action, or `DROP` to lose the action's response."""
        self.ending = lambda requests: ("expired", requests, None)
        """What becomes of the requests that are not run, and those that are."""
        self.results_host = server.url
        self._cached_prefixes = set()

    async def handle(self, request):
        parts = request.path.removeprefix("/v1/messages/").split("/")
        action = {
            ("POST", "batches", 1): self._create,
            ("GET", "batches", 1): self._list,
            ("GET", "batches", 2): self._retrieve,
            ("GET", "batches", 3): self._content,
            ("DELETE", "batches", 2): self._delete,
        }[request.method, parts[0], len(parts)]
        assert request.headers["anthropic-version"] == "2023-06-01"
        self.headers.append(request.headers)
        return await carry_out(action, request, parts[1:2], self.trouble)

    async def _create(self, request):
        assert request.content_type == "application/json"
        requests = (await request.json())["requests"]
        ids = {entry["custom_id"] for entry in requests}
        assert len(ids) == len(requests)
        assert all(re.fullmatch("[a-zA-Z0-9_-]{1,64}", custom_id) for custom_id in ids)
        name = f"msgbatch_{len(self.made)}"
        self._requests[name] = requests
        self.made.append(
            {
                "id": name,
                "type": "message_batch",
                "processing_status": "in_progress",
                "request_counts": _counts(processing=len(requests)),
                "created_at": datetime.now(UTC).isoformat(),
                "cancel_initiated_at": None,
                "results_url": None,
            }
        )
        return self.made[-1]

    async def _list(self, request):
        """One to a page, newest first."""
        after = int(request.query.get("after_id", f"_{len(self.made)}").partition("_")[2])
        older = [
            self._advance(batch) for batch in self.made[:after] if batch["id"] not in self.deleted
        ]
        return {"data": older[-1:], "has_more": len(older) > 1}

    async def _retrieve(self, request, name):
        return self._advance(self.made[int(name.removeprefix("msgbatch_"))])

    async def _content(self, request, name):
        return self.results[name]

    async def _delete(self, request, name):
        assert name in self.results, "a batch can be deleted only once it has ended"
        self.deleted.append(name)
        return {"id": name, "type": "message_batch_deleted"}

    def _advance(self, batch):
        if batch["processing_status"] == "ended" or self.held:
            return batch
        name = batch["id"]
        left_over, run, _ = self.ending(self._requests[name])
        results = {entry["custom_id"]: {"type": left_over} for entry in self._requests[name]}
        results |= {entry["custom_id"]: self._run(entry["params"]) for entry in run}
        lines = [
            {"custom_id": custom_id, "result": results[custom_id]}
            for custom_id in reversed(results)
        ]
        self.results[name] = "\n".join(map(json.dumps, lines)).encode()
        batch["processing_status"] = "ended"
        batch["request_counts"] = _counts(**Counter(result["type"] for result in results.values()))
        batch["results_url"] = f"{self.results_host}/v1/messages/batches/{name}/results"
        return batch

    def _run(self, params):
        self.seen.append(seen := Seen(len(self.seen), "anthropic", params, {}, time.monotonic()))
        answer = self._server.script(seen)
        if isinstance(answer, Raw) and answer.status == 200:
            return {"type": "succeeded", "message": answer.body}
        if isinstance(answer, Raw):
            return {"type": "errored", "error": {"type": "error", **answer.body}}
        block = {"type": "text", "text": answer.text}
        stop = {"stop": "end_turn", "length": "max_tokens", "content_filter": "refusal"}[
            answer.finish
        ]
        if params.get("tools") and stop == "end_turn":
            tool = params["tools"][0]["name"]
            block = {"type": "tool_use", "id": "t1", "name": tool, "input": json.loads(answer.text)}
            stop = "tool_use"
        usage = self._input_usage(params, answer.input_tokens) | {
            "output_tokens": answer.output_tokens
        }
        message = {"model": answer.served, "content": [block], "stop_reason": stop, "usage": usage}
        return {"type": "succeeded", "message": message}

    def _input_usage(self, params, tokens):
        """A marked prefix is nine tenths of the input. It is written once, and read after that."""
        prefix, mark, _ = json.dumps([params.get("system"), params["messages"]]).rpartition(
            '"cache_control"'
        )
        if not mark or len(prefix) < SHORTEST_CACHED_PREFIX:
            return {"input_tokens": tokens}
        kind = "read" if prefix in self._cached_prefixes else "creation"
        self._cached_prefixes.add(prefix)
        return {"input_tokens": tokens // 10, f"cache_{kind}_input_tokens": tokens - tokens // 10}


def _counts(**counts):
    return dict.fromkeys(("processing", "succeeded", "errored", "canceled", "expired"), 0) | counts
