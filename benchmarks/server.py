"""An OpenAI-compatible loopback server that answers at once. It prints its address."""

import json
import socket

from aiohttp import web


async def complete(request):
    content = (await request.json())["messages"][-1]["content"]
    text = content if isinstance(content, str) else content[0]["text"]
    phrases = [word.strip(".") for word in text.split() if len(word) > 4][:5]
    message = {"role": "assistant", "content": json.dumps({"keyphrases": phrases})}
    return web.json_response(
        {
            "id": "1",
            "object": "chat.completion",
            "created": 1,
            "model": "toy",
            "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": 200, "completion_tokens": 20, "total_tokens": 220},
        }
    )


if __name__ == "__main__":
    listener = socket.create_server(("127.0.0.1", 0), backlog=256)
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/v1", flush=True)
    app = web.Application()
    app.router.add_post("/v1/chat/completions", complete)
    web.run_app(app, sock=listener, print=None, access_log=None)
