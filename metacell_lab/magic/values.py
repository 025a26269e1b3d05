"""Converts one token of a magic's line to a Python value."""

import builtins
import os
import re
from collections.abc import Collection

from ..errors import MetacellError, format_suggestion
from ..options import OptionSpec
from .tokens import Token

type Namespace = dict[str, object]

_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_CALL_OR_SUBSCRIPT = re.compile(r"(?P<root>[A-Za-z_]\w*)(\.\w+)*[\[(].*[\])](\.[A-Za-z_]\w*)*")
_TEXT_TYPES = ("text", "layer", "embedding")


def evaluate_expression(code: str, namespace: Namespace) -> object:
    """Evaluate Python code that the user typed in their own cell."""
    if code.isidentifier() and code not in namespace:
        visible = [name for name in namespace if not name.startswith("_")]
        raise MetacellError(f"There is no variable {code!r}.{format_suggestion(code, visible)}")
    try:
        return eval(code, namespace)
    except Exception as error:
        raise MetacellError(f"{code} failed with {type(error).__name__}: {error}") from None


def _parse_number(text: str) -> float | str:
    """Return other text unchanged, for `validate_options` to reject."""
    try:
        return float(text) if text.strip("+-").strip("0123456789") else int(text)
    except ValueError:
        return text


def _is_expression(text: str, option: OptionSpec, namespace: Namespace, adata: object) -> bool:
    """Return whether a bare word is Python code. A valid literal value takes precedence."""
    kind = option["type"]
    if kind in _TEXT_TYPES:
        return False
    if kind in ("column", "columns", "object") and text in getattr(adata, "obs", ()):
        return False
    if match := _CALL_OR_SUBSCRIPT.fullmatch(text):
        is_defined = match["root"] in namespace or hasattr(builtins, match["root"])
        return is_defined and not os.path.exists(text)
    if text not in namespace:
        return False
    if kind in ("choice", "choices"):
        return text.casefold() not in option["choices"]
    if kind in ("column", "columns", "genes", "labels", "path"):
        return isinstance(namespace[text], Collection | os.PathLike)
    return True


def parse_value(token: Token, option: OptionSpec, namespace: Namespace, adata: object) -> object:
    text = token.text
    if not token.is_quoted:
        if text.startswith("$"):
            return evaluate_expression(text[1:], namespace)
        if text.startswith("{") and text.endswith("}"):
            return evaluate_expression(text[1:-1], namespace)
        if text == "None":
            return None
        if "role" in option and text.casefold() == "false":
            return False
        if _is_expression(text, option, namespace, adata):
            return evaluate_expression(text, namespace)
    if option["type"] == "boolean":
        return _BOOLEANS.get(text.casefold(), text)
    return _parse_number(text) if option["type"] in ("integer", "number", "numbers") else text
