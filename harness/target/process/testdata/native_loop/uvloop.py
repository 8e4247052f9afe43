"""Has uvloop's way to make a loop, and a loop that must not be used."""

Loop = EventLoopPolicy = None


def new_event_loop():
    return Loop()
