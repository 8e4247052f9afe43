"""Tells a model's whole answer from one that was cut short. Few frameworks look."""

from typing import Any

from .service import Failure


def whole(answer: dict[str, Any]) -> dict[str, Any]:
    """Returns the answer if the model stopped of its own accord."""
    if "choices" in answer:  # Chat Completions
        reason = answer["choices"][0]["finish_reason"]
    elif "candidates" in answer:  # Gemini
        reason = answer["candidates"][0]["finishReason"]
    else:  # Anthropic's Messages, or OpenAI's Responses
        reason = answer.get("stop_reason") or answer.get("status")
    if reason not in ("stop", "tool_calls", "STOP", "end_turn", "tool_use", "completed"):
        raise Failure(f"the model's answer is unfinished ({reason})")
    return answer
