"""Retry-After is read with float(), which raises on a date, and nothing handles the ValueError."""

from base import FIXED, ask_once, asked_wait, main, retry

main(ask=lambda messages: retry(lambda: ask_once(messages), asked_wait if FIXED else float))
