import openai

from shared import API_KEY, MODEL, PROMPT, call

SDK = openai.OpenAI(api_key=API_KEY, _strict_response_validation=True)
CHAT = {"model": MODEL, "messages": [{"role": "user", "content": PROMPT}]}
ASK = {"model": MODEL, "input": PROMPT}


def client(url, retries):
    return SDK.copy(base_url=url, max_retries=retries, _extra_kwargs={"_strict_response_validation": True})


def of_chat(completion):
    choice = completion.choices[0]
    calls = [
        call(c.function.name, c.function.arguments) if c.type == "function" else call(c.custom.name, c.custom.input)
        for c in choice.message.tool_calls or []
    ]
    return {"text": choice.message.content or "", "calls": calls, "finish": choice.finish_reason}


def of_response(response):
    thoughts = [item for item in response.output if item.type == "reasoning"]
    return {
        "text": response.output_text,
        "calls": [
            call(item.name, item.arguments if item.type == "function_call" else item.input)
            for item in response.output
            if item.type in ("function_call", "custom_tool_call")
        ],
        "reasoning": "".join(part.text for item in thoughts for part in [*item.summary, *(item.content or [])]),
        "finish": response.status,
        "kinds": [item.type for item in response.output],
    }


def chat(*at):
    return of_chat(client(*at).chat.completions.create(**CHAT))


def chat_stream(*at):
    with client(*at).chat.completions.stream(**CHAT, stream_options={"include_usage": True}) as stream:
        # get_final_completion would raise for every answer that the token limit cut.
        return of_chat(stream.until_done().current_completion_snapshot)


def responses(*at):
    return of_response(client(*at).responses.create(**ASK))


def last_state(stream):
    with stream as events:
        return [event.response for event in events if hasattr(event, "response")][-1]


def responses_stream(*at):
    return of_response(last_state(client(*at).responses.stream(**ASK)))


def stored(*at):
    sdk = client(*at)
    conversations, responses = sdk.conversations, sdk.responses
    conversation = conversations.create(items=[{"role": "developer", "content": "Be brief."}]).id
    first = responses.create(**ASK, conversation=conversation)
    added = conversations.items.create(conversation, items=[{"role": "user", "content": "Thanks."}])
    conversations.items.delete(added.data[0].id, conversation_id=conversation)
    steps = [item.type for item in conversations.items.list(conversation, order="asc", limit=2)]
    steps += [item.type for item in responses.input_items.list(first.id)]
    steps += [responses.retrieve(first.id).status, conversations.delete(conversation).object]

    job = responses.create(**ASK, background=True)
    steps += [job.status, responses.retrieve(job.id).status]
    resumed = responses.retrieve(job.id, stream=True, starting_after=1)
    steps += [event.type for event in resumed if event.sequence_number <= 2]
    steps.append(responses.cancel(responses.create(**ASK, background=True).id).status)
    responses.delete(job.id)
    try:
        responses.retrieve(job.id)
    except openai.NotFoundError as error:
        steps.append(str(error.status_code))
    return {"text": " ".join(steps)}
