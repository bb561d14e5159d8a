"""An OpenAI-compatible loopback server that answers at once. It prints its address."""

import json
import socket

from aiohttp import web

OUTPUT_TOKENS = 20


def completion(body):
    """The keyphrases of a post are its first five long words."""
    contents = (message["content"] for message in body["messages"])
    texts = [content if isinstance(content, str) else content[0]["text"] for content in contents]
    phrases = [word.strip(".") for word in texts[-1].split() if len(word) > 4][:5]
    message = {"role": "assistant", "content": json.dumps({"keyphrases": phrases})}
    input_tokens = sum(map(len, texts)) // 4
    return {
        "id": "1",
        "object": "chat.completion",
        "created": 1,
        "model": "toy",
        "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
        "usage": {
            "prompt_tokens": input_tokens,
            "completion_tokens": OUTPUT_TOKENS,
            "total_tokens": input_tokens + OUTPUT_TOKENS,
        },
    }


async def complete(request):
    return web.json_response(completion(await request.json()))


def serve(*routes):
    listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/v1", flush=True)
    app = web.Application()
    app.add_routes(routes)
    web.run_app(app, sock=listener, print=None, access_log=None)


if __name__ == "__main__":
    serve(web.post("/v1/chat/completions", complete))
