"""The models' APIs, as far as the hosts need them.

Each module has `PATH`, which its requests' paths hold, `read`, which makes a `Request` of a body,
and `answer`, which gives the events that carry one step of a script.
"""

from dataclasses import dataclass, field


@dataclass
class Say:
    text: str
    # What the request is said to have cost, by which a host knows that its context is full.
    tokens: int = 100


@dataclass
class Call:
    tool: str
    # Text for a tool that takes no JSON.
    input: dict | str
    tokens: int = 100
    namespace: str | None = None


@dataclass
class Request:
    body: dict = field(repr=False)
    has_tools: bool
    # What stands in the user's turns, and what tools gave.
    told: list[str] = field(repr=False)
    results: list[str]


def text_of(value):
    """Every string in some JSON, since each host puts a hook's words in a place of its own."""
    match value:
        case str():
            return value
        case dict():
            return text_of(list(value.values()))
        case list():
            return "\n".join(filter(None, map(text_of, value)))
    return ""
