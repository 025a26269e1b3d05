"""The level that the other levels of a condition are compared with."""

import re
from collections.abc import Sequence

from ..errors import MetacellError, format_suggestion
from .factors import format_label

_CONTROL_LABEL = re.compile(
    r"(healthy[ _-]?)?(controls?|ctrl|ctl|con|hc|nc)|healthy|normal|wt|wild[ _-]?type|un(treated"
    r"|stim(ulated)?|infected|affected)|vehicle|dmso|pbs|saline|placebo|mock|sham|naive|baseline"
    r"|pre|false|no",
    re.IGNORECASE,
)


def find_reference_level(levels: Sequence[str], reference: object = None) -> int:
    """Return the index of `reference` in `levels`.

    By default it is the first level that names a control, such as "ctrl" or "healthy", or else the
    first level.
    """
    if reference is None:
        return next((i for i, level in enumerate(levels) if _CONTROL_LABEL.fullmatch(level)), 0)
    label = format_label(reference)
    if label not in levels:
        hint = format_suggestion(label, levels) or f" Expected one of {list(levels[:20])}."
        raise MetacellError(f"reference={reference!r} is not a level of the condition.{hint}")
    return levels.index(label)
