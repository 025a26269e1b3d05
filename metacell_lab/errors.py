"""Errors that the user can fix."""

from collections.abc import Iterable
from difflib import get_close_matches


class MetacellError(Exception):
    """The input or the environment is invalid. The message states the cause and the fix."""


class EngineStartError(MetacellError):
    """Deno is not installed, or cannot run on this host."""


def format_suggestion(name: str, names: Iterable[object]) -> str:
    """Return a sentence that suggests the `names` closest to a mistyped `name`, or ""."""
    names_by_casefold = {str(name).casefold(): str(name) for name in names}
    matches = [
        repr(names_by_casefold[name])
        for name in get_close_matches(name.casefold(), names_by_casefold)
    ]
    return f" Did you mean {' or '.join(matches)}?" if matches else ""
