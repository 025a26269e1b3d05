"""Splits a magic's line into tokens. A backslash is an ordinary character, for Windows paths."""

import re
from typing import NamedTuple

from ..errors import MetacellError

_STRING = r"""(?:"[^"]*"|'[^']*')"""
# Brackets directly after a name, as in `mdata["rna"]` or `range(10, 50)`, nested up to three deep.
_BRACKETS = r"(?!)"
for _ in range(3):
    _BRACKETS = rf"""[\[(](?:{_STRING}|[^\[\]()"']|{_BRACKETS})*[\])]"""

_TOKEN = re.compile(
    rf"""
      (?P<comment>;?\s*\#.*|;\s*$)
    | (?P<flag>--[\w-]+|[A-Za-z_]\w*)\s*=
    | [rR]?"(?P<double>[^"]*)" | [rR]?'(?P<single>[^']*)'
    | [\u201c\u2018](?P<curly>[^\u201d\u2019]*)[\u201d\u2019]
    | (?P<bare>
          \{{.*?\}}(?=[\s,;\])]|$)
        | [^\s,"'\[\]()](?:{_BRACKETS}|(?!;\s*(?:\#|$))[^\s,\])])*
      )
    | (?P<unclosed>["'])
    | (?P<open>[\[(]) | (?P<close>[\])]) | (?P<comma>,)
    """,
    re.VERBOSE,
)


class Token(NamedTuple):
    text: str
    is_quoted: bool = False
    continues_list: bool = False
    """It follows a comma, or another item inside the same brackets."""

    @property
    def is_flag(self) -> bool:
        return not self.is_quoted and self.text.startswith("--")


def tokenize(line: str) -> list[Token]:
    """Split at spaces, commas and brackets. `name=` and `--name=` both give the token `--name`."""
    tokens = []
    is_in_brackets = continues_list = False
    for match in _TOKEN.finditer(line):
        match kind := match.lastgroup or "":
            case "unclosed":
                raise MetacellError(f"A quote is not closed: {line[match.start() :]}")
            case "flag":
                tokens.append(Token(f"--{match[kind].removeprefix('--')}"))
            case "open" | "close":
                is_in_brackets, continues_list = kind == "open", False
            case "comma":
                continues_list = True
            case "bare" | "double" | "single" | "curly":
                tokens.append(Token(match[kind], kind != "bare", continues_list))
                continues_list = is_in_brackets
    return tokens
