import boto3
from botocore.config import Config
from botocore.validate import ParamValidator

from shared import API_KEY, MODEL, PROMPT, InvalidReplyError, call

SESSION = boto3.Session(aws_access_key_id=API_KEY, aws_secret_access_key=API_KEY, region_name="us-east-1")
ASK = {"modelId": MODEL, "messages": [{"role": "user", "content": [{"text": PROMPT}]}]}


def client(url, retries):
    config = Config(retries={"total_max_attempts": retries + 1}, defaults_mode="standard")
    return SESSION.client("bedrock-runtime", endpoint_url=url, config=config)


def validate(value, shape):
    """botocore validates only what it sends, but it has the shapes of the replies too."""
    report = ParamValidator().validate(value, shape)
    if report.has_errors():
        raise InvalidReplyError(report.generate_report())


def converse(*at):
    bedrock = client(*at)
    reply = bedrock.converse(**ASK)
    del reply["ResponseMetadata"]
    validate(reply, bedrock.meta.service_model.operation_model("Converse").output_shape)
    blocks = reply["output"]["message"]["content"]
    return {
        "text": "".join(block.get("text", "") for block in blocks),
        "reasoning": "".join(b.get("reasoningContent", {}).get("reasoningText", {}).get("text", "") for b in blocks),
        "calls": [{"name": b["toolUse"]["name"], "arguments": b["toolUse"]["input"]} for b in blocks if "toolUse" in b],
        "finish": reply["stopReason"],
    }


def converse_stream(*at):
    bedrock = client(*at)
    shape = bedrock.meta.service_model.operation_model("ConverseStream").output_shape.members["stream"]
    seen, calls = {"text": "", "reasoning": "", "finish": ""}, {}
    for event in bedrock.converse_stream(**ASK)["stream"]:
        validate(event, shape)
        if start := event.get("contentBlockStart"):
            calls[start["contentBlockIndex"]] = [start["start"]["toolUse"]["name"], ""]
        elif piece := event.get("contentBlockDelta"):
            delta = piece["delta"]
            seen["text"] += delta.get("text", "")
            seen["reasoning"] += delta.get("reasoningContent", {}).get("text", "")
            if "toolUse" in delta:
                calls[piece["contentBlockIndex"]][1] += delta["toolUse"]["input"]
        elif stop := event.get("messageStop"):
            seen["finish"] = stop["stopReason"]
    return {**seen, "calls": [call(name, arguments or "{}") for name, arguments in calls.values()]}
