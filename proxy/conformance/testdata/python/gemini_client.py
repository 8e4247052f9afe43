import ssl

from google import genai

from shared import API_KEY, MODEL, PROMPT, InvalidReplyError, call

TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # or each client loads the system's certificates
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


def interactions(url, retries):
    options = {"base_url": url, "retry_options": {"attempts": retries}}
    options |= {"client_args": {"verify": TLS}, "async_client_args": {"verify": TLS, "ssl": TLS}}
    return genai.Client(api_key=API_KEY, vertexai=False, http_options=options)


def known(value):
    """The SDK puts what fails its validation into a class of its own, and raises nothing."""
    if type(value).__name__.startswith("Unknown"):
        raise InvalidReplyError(repr(value))
    return value


def text_of(content):
    return "".join(known(piece).text for piece in content or [])


def interact(*at):
    with interactions(*at) as client:
        reply = client.interactions.create(model=MODEL, input=PROMPT)
    steps = [known(step) for step in reply.steps]
    return {
        "text": "".join(text_of(step.content) for step in steps if step.type == "model_output"),
        "reasoning": "".join(text_of(step.summary) for step in steps if step.type == "thought"),
        "calls": [{"name": step.name, "arguments": step.arguments} for step in steps if step.type == "function_call"],
        "finish": reply.status,
    }


def interact_stream(*at):
    with interactions(*at) as client:
        events = [known(event) for event in client.interactions.create(model=MODEL, input=PROMPT, stream=True)]
    result, calls = {"text": "", "reasoning": "", "finish": ""}, {}
    for event in events:
        if event.event_type == "error":
            raise RuntimeError(event.error.message)
        if event.event_type == "interaction.completed":
            result["finish"] = event.interaction.status
        elif event.event_type == "step.start" and known(event.step).type == "function_call":
            calls[event.index] = [event.step.name, ""]
        elif event.event_type == "step.delta":
            delta = known(event.delta)
            if delta.type == "text":
                result["text"] += delta.text
            elif delta.type == "thought_summary":
                result["reasoning"] += text_of([delta.content])
            elif delta.type == "arguments_delta":
                calls[event.index][1] += delta.arguments
    return {**result, "calls": [call(name, arguments or "{}") for name, arguments in calls.values()]}
