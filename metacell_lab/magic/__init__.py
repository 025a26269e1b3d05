"""`%metacell`: a line magic with one command for each job, generated from the job specs."""

import re
import sys
from typing import TYPE_CHECKING

from ..errors import MetacellError
from .arguments import parse_arguments
from .commands import find_command, format_command_help, format_overview
from .tokens import tokenize
from .values import Namespace

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

_SILENCED_CALL = re.compile(r"""run_line_magic\('metacell', .*;\s*(#.*)?['"]\)$""")


def _run_line(line: str, namespace: Namespace) -> object:
    tokens = tokenize(line)
    help_tokens = [
        token for token in tokens if not token.is_quoted and token.text in ("--help", "-h")
    ]
    help_tokens += [token for token in tokens[:1] if token.text == "help"]
    tokens = [token for token in tokens if not any(token is other for other in help_tokens)]
    if tokens and not help_tokens:
        command = find_command(tokens[0].text)
        return command.function(**parse_arguments(command, tokens[1:], namespace))
    print(format_command_help(find_command(tokens[0].text)) if tokens else format_overview())
    return None


def _move_trailing_semicolon(lines: list[str]) -> list[str]:
    """Move a trailing `;` out of the magic's argument string, so that IPython hides the value.

    IPython's `output_can_be_silenced` would instead return None, even to an assignment.
    """
    return [f"{line.rstrip()};\n" if _SILENCED_CALL.search(line) else line for line in lines]


def load_ipython_extension(shell: InteractiveShell) -> None:
    """Register `%metacell`. IPython calls this for `%load_ext metacell_lab`."""
    from IPython.core.magic import needs_local_scope, no_var_expand

    def metacell(line: str, local_ns: Namespace | None = None) -> object:
        """Run a Metacell Lab job: `%metacell detect adata --key SEACell`.

        `%metacell` alone lists the commands, and `%metacell detect --help` their options.
        """
        try:
            return _run_line(line, shell.user_ns | dict(local_ns or {}))
        except MetacellError as error:
            # IPython shows these lines instead of a traceback, and the cell still fails.
            lines = [f"MetacellError: {error}"]
            vars(error)["_render_traceback_"] = lambda: lines
            raise

    shell.register_magic_function(no_var_expand(needs_local_scope(metacell)), "line", "metacell")
    if _move_trailing_semicolon not in shell.input_transformers_post:
        shell.input_transformers_post.append(_move_trailing_semicolon)


def register_if_interactive() -> None:
    """Register the magic in a running shell, without importing IPython, which is slow."""
    ipython = sys.modules.get("IPython")
    if ipython and (shell := ipython.get_ipython()):
        load_ipython_extension(shell)
