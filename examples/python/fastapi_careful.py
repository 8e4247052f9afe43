"""The careful version of fastapi_plain.py. On SIGTERM, uvicorn lets the open requests end."""

import os

import uvicorn
from fastapi import FastAPI, HTTPException
from openai import OpenAIError
from pydantic import BaseModel

from openai_careful import converse
from shared.job import Job
from shared.service import Failure

app = FastAPI()


class Chat(BaseModel):
    order: str
    message: str


@app.post("/chat")
def chat(request: Chat) -> dict[str, str]:
    job = Job(request.order)
    try:
        return {"answer": job.confirm(converse(job, request.message))}
    except (Failure, OpenAIError) as error:
        raise HTTPException(502, str(error.__cause__ or error)) from error


if __name__ == "__main__":
    uvicorn.run(app, port=int(os.environ.get("PORT", 8000)))
