"""Takes values of an expected type from another tool's JSON. A wrong type raises ValueError."""

from collections.abc import Mapping
from typing import Any

Object = Mapping[str, Any]


def objects(parent: Object, key: str) -> list[Object]:
    """Returns an empty list if the key is absent or null. The other functions do likewise."""
    items = parent.get(key) or []
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise ValueError(f'"{key}" is not a list of objects')
    return items


def mapping(parent: Object, key: str) -> Object:
    if not isinstance(value := parent.get(key) or {}, dict):
        raise ValueError(f'"{key}" is not an object')
    return value


def string(parent: Object, key: str) -> str:
    if not isinstance(value := parent.get(key) or "", str):
        raise ValueError(f'"{key}" is not a string')
    return value


def is_number(value: object) -> bool:
    """Whether the value is an integer or a float. A Boolean is neither."""
    return type(value) in (int, float)


def label(value: object) -> str:
    """Returns a value as text. JSON does not distinguish 8 from 8.0, so both give "8"."""
    return str(value).removesuffix(".0") if is_number(value) else str(value)
