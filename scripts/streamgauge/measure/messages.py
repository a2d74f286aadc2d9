"""Finds a program's JSON message among the text that wrappers, profilers and drivers print."""

import contextlib
import json
import re

from streamgauge.measure.rows import Json


def find_message(text: str, key: str) -> Json:
    """Returns the first JSON object in `text` that has `key`, or an empty one."""
    if f'"{key}"' in text:
        for start in re.finditer(r'\{\s*"', text):
            with contextlib.suppress(ValueError):
                message: Json = json.JSONDecoder().raw_decode(text, start.start())[0]
                if key in message:
                    return message
    return {}
