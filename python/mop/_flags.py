"""Spells the Python forms of mo's and ovc's arguments as their command lines have them.

Which flags exist and what they allow is the library's business.
"""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from itertools import zip_longest
from numbers import Integral
from typing import Any, NamedTuple

from ._errors import UsageError


class InputCutInfo(NamedTuple):
    """An entry of `input`. With a value, the place becomes a constant."""

    name: str | None = None
    shape: Any = None
    type: Any = None
    value: Any = None


class LayoutMap(NamedTuple):
    """The layout that the model has, and the one that the result is to have."""

    source_layout: Any = None
    target_layout: Any = None


def _is_a(value: object, *names: str) -> bool:
    """Knows the classes of other packages without importing them."""
    return any(kind.__name__ in names for kind in type(value).__mro__)


def _plain(value: Any) -> Any:
    """Lists and numbers in place of arrays and tensors."""
    return value.tolist() if hasattr(value, "tolist") and not isinstance(value, type) else value


def _is_list(value: object) -> bool:
    return isinstance(value, list | tuple)


def _word(value: Any) -> str:
    value = _plain(value)
    if _is_list(value):
        return ",".join(map(_word, value))
    if isinstance(value, Mapping):
        return ",".join(f"{key}={_word(item)}" for key, item in value.items())
    if isinstance(value, str | bytes | os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, int | float):
        return str(value)
    raise TypeError(f"{type(value).__name__} is not text, a number, a path or a list of them")


def _each(value: Any, spell: Callable[[Any], str], named: str) -> str:
    """A list of entries, or a dictionary of them by name, which `named` joins to its entry."""
    if isinstance(value, Mapping):
        return ",".join(named.format(name, spell(item)) for name, item in value.items())
    return ",".join(map(spell, value))


# Shapes and inputs


def _is_size(value: Any) -> bool:
    if isinstance(value, str):
        return value.strip("0123456789.?-") == ""
    return value is None or isinstance(value, Integral) or _is_a(value, "Dimension")


def _is_shape(value: Any) -> bool:
    value = _plain(value)
    return _is_a(value, "PartialShape", "Shape") or (_is_list(value) and all(map(_is_size, value)))


def _shape(value: Any) -> str:
    if isinstance(value, str) or _is_a(value, "PartialShape", "Shape"):
        return str(value)
    if not _is_shape(value):
        raise TypeError(f"{value!r} is no shape")
    return "[" + ",".join("?" if size is None else str(size) for size in _plain(value)) + "]"


def _shapes(value: Any) -> str:
    return _shape(value) if _is_shape(value) else _each(_plain(value), _shape, "{}{}")


def _is_type(value: Any) -> bool:
    return isinstance(value, type) or _is_a(value, "Type", "dtype", "DType")


def _type(value: Any) -> str:
    if _is_a(value, "Type"):
        return str(value.to_string())
    name = getattr(value, "__name__", None) or getattr(value, "name", None) or str(value)
    name = name.removeprefix("torch.")
    name = {"bool": "boolean", "bool_": "boolean", "float": "f32", "int": "i64"}.get(name, name)
    for long, short in (("bfloat", "bf"), ("float", "f"), ("uint", "u"), ("int", "i")):
        if name.startswith(long):
            return short + name.removeprefix(long)
    return name


def _flatten(value: Any) -> Iterable[Any]:
    return (leaf for item in value for leaf in _flatten(item)) if _is_list(value) else [value]


def _constant(value: Any) -> str:
    value = _plain(value)
    return "[" + " ".join(map(_word, _flatten(value))) + "]" if _is_list(value) else _word(value)


def _describe_input(value: Any) -> InputCutInfo | None:
    """A name, a shape and a type, any of them and in any order; None if it is something else."""
    if _is_a(value, "InputCutInfo"):
        return InputCutInfo(value.name, value.shape, value.type, value.value)
    found = {}
    for part in value if isinstance(value, tuple) and not _is_shape(value) else [value]:
        tests = {"name": isinstance(part, str), "shape": _is_shape(part), "type": _is_type(part)}
        field = next((field for field, passes in tests.items() if passes), None)
        if field is None or field in found:
            return None
        found[field] = part
    return InputCutInfo(**found)


def _input(value: Any) -> str:
    entry = _describe_input(value)
    if entry is None:
        raise TypeError(f"{value!r} is not a name, a shape, a type or a tuple of them")
    return (
        (entry.name or "")
        + ("" if entry.shape is None else _shape(entry.shape))
        + ("" if entry.type is None else "{" + _type(entry.type) + "}")
        + ("" if entry.value is None else "->" + _constant(entry.value))
    )


def _are_numbered_names(value: Any) -> bool:
    """Exporters name tensors "0" and "459", which as sizes would be given as numbers."""
    return _is_list(value) and all(
        isinstance(item, str) and re.fullmatch(r"\d+(\.\d+)?", item) for item in value
    )


def _inputs(value: Any) -> str:
    is_one = _describe_input(value) and not _are_numbered_names(value)
    return _input(value) if is_one else _each(value, _input, "{}{}")


# The others


def _numbers(value: Any) -> str:
    return f"[{_word(value)}]"


def _channel_values(value: Any) -> str:
    value = _plain(value)
    is_nested = isinstance(value, Mapping) or (_is_list(value) and _is_list(_plain(value[0])))
    return _each(value, _numbers, "{}{}") if is_nested else _numbers(value)


def _layout(value: Any) -> str:
    if _is_a(value, "LayoutMap"):
        halves = (value.source_layout, value.target_layout)
        return "->".join(_layout(half) for half in halves if half is not None)
    return str(value.to_string()) if _is_a(value, "Layout") else _word(value)


def _layouts(value: Any) -> str:
    is_one = _is_a(value, "Layout", "LayoutMap")
    return _layout(value) if is_one else _each(value, _layout, "{}({})")


def _transform(value: Any) -> str:
    name, options = (value, {}) if isinstance(value, str) else value
    settings = ";".join(f"{key}={item!r}" for key, item in options.items())
    return f"{name}[{settings}]" if settings else str(name)


def _transforms(value: Any) -> str:
    is_one = len(value) == 2 and isinstance(value[1], Mapping)
    return ",".join(map(_transform, [value] if is_one else value))


_FORMS: dict[str, Callable[[Any], str]] = {
    "freeze_placeholder_with_value": lambda value: _each(value, _constant, "{}->{}"),
    "input": _inputs,
    "input_shape": _shapes,
    "input_type": lambda value: (
        _type(value) if _is_type(value) else _each(value, _type, "{}{{{}}}")
    ),
    "layout": _layouts,
    "mean_file_offsets": lambda value: f"({_word(value)})",
    "mean_values": _channel_values,
    "scale_values": _channel_values,
    "source_layout": _layouts,
    "target_layout": _layouts,
    "transform": _transforms,
}


def is_given(value: object) -> bool:
    """mo's defaults are None and empty lists."""
    return value is not None and not (isinstance(value, list | tuple | Mapping) and not value)


def spell(name: str, value: Any) -> str:
    try:
        text = value if isinstance(value, str) else _FORMS.get(name, _word)(value)
    except (TypeError, ValueError) as error:
        raise UsageError(f"{name}: {error}") from None
    return f"--{name}={text}"


def list_shapes(flags: Mapping[str, Any]) -> list[tuple[str, list[str]]]:
    """The name and the sizes of each input that the flags speak of; either may be empty."""

    def entries(flag: str) -> list[tuple[str, str]]:
        text = spell(flag, flags[flag]).partition("=")[2] if is_given(flags.get(flag)) else ""
        pattern = r"(?=[^,])\s*([^,\[({]*)(?:[\[(]([^\])]*)[\])])?(?:\[[^\]]*\]|[^,])*"
        return re.findall(pattern, text)

    pairs = zip_longest(entries("input"), entries("input_shape"), fillvalue=("", ""))
    return [(name, re.findall(r"[^,\s]+", own or other)) for (name, own), (_, other) in pairs]
