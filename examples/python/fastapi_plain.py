"""The loop of openai_plain.py as a FastAPI service, with default settings."""

import os

import uvicorn
from fastapi import FastAPI
from pydantic import BaseModel

from openai_plain import converse

app = FastAPI()


class Chat(BaseModel):
    message: str


@app.post("/chat")
def chat(request: Chat) -> dict[str, str | None]:
    return {"answer": converse(request.message)}


if __name__ == "__main__":
    uvicorn.run(app, port=int(os.environ.get("PORT", 8000)))
