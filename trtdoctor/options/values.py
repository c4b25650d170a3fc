"""The kinds of value that options have, and how each is read from a file, a Python caller or the command line."""

import math
import os
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any

from msgspec import Struct

from trtdoctor.common.errors import UsageError
from trtdoctor.common.spelling import parse_shapes, parse_size
from trtdoctor.common.text import did_you_mean
from trtdoctor.facts.build import Sizes
from trtdoctor.findings import Severity
from trtdoctor.tables import catalog


class Kind(Struct, frozen=True):
    metavar: str
    """Empty for a switch."""
    read: Callable[[Any], object]
    """Checks a value from the configuration or a Python caller."""
    parse: Callable[[Any], object] | None = None
    """Reads the command line's text, where that is spelt in another way."""
    repeatable: bool = False


def _wrong(wanted: str, value: object) -> UsageError:
    return UsageError(f"expected {wanted}, not {str(value) if isinstance(value, Decimal) else repr(value):.80}")


def _switch(value: object) -> bool:
    if not isinstance(value, bool):
        raise _wrong("true or false, without quotes", value)
    return value


def _text(value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        raise _wrong("text in quotes", value)
    return value


def path_text(value: object) -> str:
    text = _text(os.fspath(value) if isinstance(value, os.PathLike) else value)
    if any(character < " " for character in text):
        raise UsageError(f"{text!r} holds a control character; write a path with / instead of \\")
    return text


def as_path(value: object) -> Path:
    return Path(path_text(value))


def several(value: object) -> list[object]:
    """One item stands for a list of one."""
    return list(value) if isinstance(value, list | tuple | set | frozenset) else [value]


def _target(value: object) -> str:
    if isinstance(value, int | Decimal) and not isinstance(value, bool):
        return str(value)  # the digits as they were typed: 10.10 is not 10.1
    if isinstance(value, float):
        raise _wrong("a release in quotes, since a number cannot tell 10.1 from 10.10", value)
    return path_text(value)


def _rules(value: object) -> frozenset[str]:
    return frozenset(catalog.page(name.strip()).id for each in several(value) for name in _text(each).split(","))


def _choice(value: object, *choices: str) -> str:
    if not isinstance(value, str) or value.lower() not in choices:
        raise UsageError(f"{_wrong(' or '.join(choices), value)}{did_you_mean(str(value)[:80], choices)}")
    return value.lower()


def _number(value: object, least: float = -math.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float | Decimal):
        raise _wrong("a number, without quotes", value)
    number = float(Decimal(value))  # an enormous integer becomes infinity
    if not math.isfinite(number) or number < least:
        raise _wrong("a finite number" if least < 0 else f"a finite number from {least:g} up", value)
    return number


def _typed_number(text: str) -> float:
    """`0.5`, `1/255` or `1%`."""
    top, slash, bottom = text.strip().removesuffix("%").partition("/")
    try:
        return _number(float(top) / (float(bottom) if slash else 1) / (100 if text.strip().endswith("%") else 1))
    except (ValueError, ArithmeticError):
        raise _wrong("a number like 0.5 or 1/255", text) from None


def _typed_numbers(text: str) -> list[float]:
    return [_typed_number(part) for part in text.strip("[]() ").replace(",", " ").split()]


def _typed_seconds(text: str) -> float:
    return math.inf if text.lower() in ("inf", "infinity") else _number(_typed_number(text), least=0)


def _per_channel(value: object) -> tuple[float, ...]:
    if len(several(value)) not in (1, 3):
        raise _wrong("one number or three", value)
    return tuple(_number(each) for each in several(value))


def _divisors(value: object) -> tuple[float, ...]:
    if not all(numbers := _per_channel(value)):
        raise _wrong("numbers other than zero", value)
    return numbers


def _sizes(value: object) -> Sizes:
    if not all(type(size) is int and 0 <= size < 2**63 for size in several(value)):
        raise _wrong("sizes like [1, 3, 224, 224]", value)
    return tuple(int(str(size)) for size in several(value))


def _shapes(value: object) -> dict[str, Sizes]:
    if isinstance(value, Mapping):
        return {_text(name): _sizes(sizes) for name, sizes in value.items()}
    if not isinstance(value, str):
        raise _wrong('shapes like "input:1x3x224x224"', value)
    return parse_shapes(value)


def _image_size(value: object) -> tuple[int, int]:
    sides = several(value)
    if len(sides) not in (1, 2) or not all(type(side) is int and 0 < side < 100_000 for side in sides):
        raise _wrong("a height and width like [224, 224]", value)
    return _sizes(sides)[0], _sizes(sides)[-1]


def _typed_image_size(text: str) -> tuple[int, int]:
    try:
        return _image_size([int(side) for side in text.lower().split("x")])
    except (ValueError, UsageError):
        raise _wrong("a height and width like 224x224", text) from None


def _memory(value: object) -> int:
    if not isinstance(value, str):
        raise _wrong('a size with its unit, like "8G"', value)
    return parse_size(value)


def _input_values(value: object) -> dict[str, tuple[float, ...]]:
    if not isinstance(value, Mapping):
        return _typed_input_values(map(_text, several(value)))
    return {_text(name): tuple(map(_number, several(numbers))) for name, numbers in value.items()}


def _typed_input_values(texts: Iterable[str]) -> dict[str, tuple[float, ...]]:
    found = {}
    for text in texts:
        name, _, numbers = text.rpartition("=")
        if not name.strip() or not numbers.strip("[]() ,"):
            raise _wrong("an input's name and values, like scales=0.667,1,0.8", text)
        found[name.strip()] = tuple(_typed_numbers(numbers))
    return found


def amount(metavar: str) -> Kind:
    return Kind(metavar, lambda value: _number(value, least=0), lambda text: _number(_typed_number(text), least=0))


def _whole_number(metavar: str, noun: str, least: int, most: int) -> Kind:
    def read(value: object) -> int:
        if type(value) is not int or not least <= value <= most:
            raise _wrong(f"{noun} from {least} to {most}", value)
        return value

    return Kind(
        metavar, read, lambda text: read(int(text) if len(text) <= len(str(most)) and text.isdecimal() else text)
    )


def path(metavar: str) -> Kind:
    return Kind(metavar, as_path, Path)


SWITCH = Kind("", _switch)
TEXT = Kind("TEXT", _text, str)
NODES = Kind("NODE", lambda value: tuple(map(_text, several(value))), repeatable=True)
FILES = Kind("FILE", lambda value: tuple(map(as_path, several(value))), repeatable=True)
RULES = Kind("RULE", _rules, repeatable=True)
TARGETS = Kind(
    "T", lambda value: tuple(map(_target, several(value))), lambda names: tuple(dict.fromkeys(names)), repeatable=True
)
SECONDS = Kind("SECONDS", amount("").read, _typed_seconds)
MEMORY = Kind("SIZE", _memory)
SHAPES = Kind("SHAPES", _shapes)
LEVEL = _whole_number("0..5", "a level", 0, 5)
LENGTH = _whole_number("N", "a whole number", 1, 1 << 24)
INPUT_VALUES = Kind("NAME=VALUES", _input_values, repeatable=True)
SEVERITY = Kind("[error|warning]", lambda value: Severity(_choice(value, "error", "warning")))
IMAGE_SIZE = Kind("HxW", _image_size, _typed_image_size)
FACTOR = Kind("X", _number, _typed_number)
PER_CHANNEL = Kind("A,B,C", _per_channel, lambda text: _per_channel(_typed_numbers(text)))
DIVISORS = Kind("A,B,C", _divisors, lambda text: _divisors(_typed_numbers(text)))
CHANNEL_ORDER = Kind("rgb|bgr", lambda value: _choice(value, "rgb", "bgr"))
