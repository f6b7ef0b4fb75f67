"""Applies `--rows`, a JMESPath expression that locates a file's rows or filters them."""

import math
from collections.abc import Iterator
from functools import cache
from typing import Any

from mtsig_tui.errors import InputError
from mtsig_tui.io.tables.numbers import is_number, number_in
from mtsig_tui.phrases import quoted

Node = dict[str, Any]  # A node in jmespath's syntax tree of an expression.
# In these nodes only the first child reads the row. The other children read the first's result.
_CHAINS = ("subexpression", "index_expression", "projection", "filter_projection", "pipe")
_WORDS = {"true": True, "false": False, "": None}


def rows_at(path: str, document: object) -> list[object]:
    """Return the rows at the path. An object of objects gives rows with its keys as their ids."""
    try:
        found = _interpreter().visit(_tree(path), document)
    except (ValueError, TypeError) as error:
        raise InputError(
            f"the JMESPath expression {quoted(path)} cannot be applied to this file ({error})"
        ) from None
    if isinstance(found, dict) and all(isinstance(row, dict) for row in found.values()):
        return [{"id": key, **row} for key, row in found.items()]
    return found if isinstance(found, list) else []


def is_a_filter(path: str) -> bool:
    """Return whether the path only keeps some rows of a list, as `[?seed!=`3`]` and `[:100]` do."""
    tree = _tree(path)
    if tree["type"] not in ("filter_projection", "projection"):
        return False
    rows, each, *_ = tree["children"]
    if rows["type"] == "index_expression":  # A slice.
        rows = rows["children"][0]
    return bool(rows["type"] == each["type"] == "identity")


def fields_in(path: str) -> set[str]:
    """Return the names of the fields that a filter's condition reads. Other paths give none."""
    if not is_a_filter(path):
        return set()
    return {name for condition in _tree(path)["children"][2:] for name in _fields(condition)}


def _fields(node: Node) -> Iterator[str]:
    if node["type"] == "field":
        yield node["value"]
    elif node["type"] not in ("slice", "expref"):
        children = node["children"]
        if node["type"] in _CHAINS:
            children = children[:1]
        for child in children:
            yield from _fields(child)


@cache
def _tree(path: str) -> Node:
    import jmespath

    try:
        tree: Node = jmespath.compile(path).parsed
    except ValueError:
        raise InputError(
            f"{quoted(path)} is not a valid JMESPath expression. A filter looks like [?seed==`1`]"
        ) from None
    return tree


@cache
def _interpreter() -> Any:
    from jmespath.ast import literal
    from jmespath.visitor import TreeInterpreter

    class ByValue(TreeInterpreter):  # type: ignore[misc]
        """An interpreter for which `3` equals '3', because a CSV file has only text."""

        def visit_comparator(self, node: Node, row: object) -> object:
            sides = _comparable(*(self.visit(child, row) for child in node["children"]))
            return super().visit_comparator({**node, "children": list(map(literal, sides))}, row)

    return ByValue()


def _comparable(left: object, right: object) -> tuple[object, object]:
    values = _value_of(left), _value_of(right)
    are_texts = isinstance(left, str) and isinstance(right, str)
    are_numbers = all(isinstance(value, float) for value in values)
    # Two texts such as '1.1' and '1.10' stay different.
    if are_texts and (not are_numbers or values[0] == values[1]):
        return left, right
    return values


def _value_of(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    if is_number(cell):
        number = number_in(cell)
        if not math.isnan(number):
            return number
    return _WORDS.get(cell.strip().lower(), cell)
