from google import genai
from shared import API_KEY, MODEL, PROMPT

SDK = genai.Client(api_key=API_KEY, vertexai=False, http_options={"base_url": "http://127.0.0.1"})


def ask(url):
    config = {"http_options": {"base_url": url}, "automatic_function_calling": {"disable": True}}
    return {"model": MODEL, "contents": PROMPT, "config": config}


def seen(chunks):
    candidates = [chunk.candidates[0] for chunk in chunks if chunk.candidates]
    parts = [part for c in candidates if c.content for part in c.content.parts or []]
    return {
        "text": "".join(part.text or "" for part in parts if not part.thought),
        "reasoning": "".join(part.text or "" for part in parts if part.thought),
        "calls": [{"name": p.function_call.name, "arguments": p.function_call.args} for p in parts if p.function_call],
        "finish": candidates[-1].finish_reason if candidates else None,
    }


def generate(url, _retries):
    return seen([SDK.models.generate_content(**ask(url))])


def generate_stream(url, _retries):
    return seen(list(SDK.models.generate_content_stream(**ask(url))))
