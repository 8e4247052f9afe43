import anthropic

from shared import API_KEY, MODEL, PROMPT

SDK = anthropic.Anthropic(api_key=API_KEY, _strict_response_validation=True)
ASK = {"model": MODEL, "max_tokens": 1024, "messages": [{"role": "user", "content": PROMPT}]}


def client(url, retries):
    return SDK.copy(base_url=url, max_retries=retries, _extra_kwargs={"_strict_response_validation": True})


def seen(message):
    return {
        "text": "".join(block.text for block in message.content if block.type == "text"),
        "reasoning": "".join(block.thinking for block in message.content if block.type == "thinking"),
        "calls": [{"name": b.name, "arguments": b.input} for b in message.content if b.type == "tool_use"],
        "finish": message.stop_reason,
    }


def messages(*at):
    return seen(client(*at).messages.create(**ASK))


def messages_stream(*at):
    with client(*at).messages.stream(**ASK) as stream:
        return seen(stream.get_final_message())


BEDROCK = anthropic.AnthropicBedrock(aws_access_key=API_KEY, aws_secret_key=API_KEY, aws_region="us-east-1")


def on_bedrock(url, retries):
    return BEDROCK.copy(base_url=url, max_retries=retries, _extra_kwargs={"_strict_response_validation": True})


def invoke(*at):
    return seen(on_bedrock(*at).messages.create(**ASK))


def invoke_stream(*at):
    with on_bedrock(*at).messages.stream(**ASK) as stream:
        return seen(stream.get_final_message())
