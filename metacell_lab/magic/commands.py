"""The magic's commands and their help."""

import inspect
import sys
import textwrap
from collections.abc import Callable
from dataclasses import dataclass

from ..errors import MetacellError, format_suggestion
from ..options import OptionSpec, get_job_specs
from .utilities import UTILITY_SPECS, CommandSpec

_WIDTH = 92
_PLACEHOLDERS = {
    "integer": "N",
    "number": "X",
    "numbers": "X ...",
    "columns": "COLUMN ...",
    "genes": "GENE ...",
    "labels": "LABEL ...",
    "object": "VARIABLE|PATH",
}


@dataclass(frozen=True)
class Command:
    name: str
    spec: CommandSpec
    function: Callable[..., object]

    @property
    def options(self) -> dict[str, OptionSpec]:
        return self.spec["options"]

    @property
    def parameters(self) -> dict[str, inspect.Parameter]:
        return dict(inspect.signature(self.function).parameters)

    @property
    def positional(self) -> list[inspect.Parameter]:
        return [p for p in self.parameters.values() if p.kind is not p.KEYWORD_ONLY]

    @property
    def usage(self) -> str:
        names = [
            p.name.upper() if p.default is p.empty else f"[{p.name.upper()}]"
            for p in self.positional
        ]
        return " ".join(["%metacell", self.name, *names, "[--option VALUE ...]"])


def get_commands() -> dict[str, Command]:
    """Return a command for each job spec and utility spec that has a public function."""
    package = sys.modules["metacell_lab"]
    public = vars(package.datasets) | vars(package)
    return {
        name: Command(name, spec, public[name])
        for name, spec in (*get_job_specs().items(), *UTILITY_SPECS.items())
        if inspect.isfunction(public.get(name))
    }


def find_command(name: str) -> Command:
    known = get_commands()
    if command := known.get(name.casefold().replace("-", "_")):
        return command
    hint = format_suggestion(name, known) or f" The commands are {', '.join(known)}."
    raise MetacellError(f"%metacell has no command {name!r}.{hint}")


def format_flag(option: str) -> str:
    return f"--{option.replace('_', '-')}"


def format_overview() -> str:
    known = get_commands()
    indent = max(map(len, known), default=0) + 4
    lines = [
        textwrap.fill(
            command.spec["help"],
            _WIDTH,
            initial_indent=f"  {name}".ljust(indent),
            subsequent_indent=" " * indent,
        )
        for name, command in known.items()
    ]
    usage = "%metacell COMMAND ADATA [--option VALUE ...]"
    return "\n".join([usage, "", *lines, "", "%metacell COMMAND --help lists a command's options."])


def _format_option_help(name: str, option: OptionSpec) -> str:
    kind, default = option["type"], option["default"]
    if kind == "boolean":
        value = f"| {format_flag(f'no_{name}')}"
    elif "choices" in option:
        value = "|".join(option["choices"]) + " ..." * (kind == "choices")
    else:
        value = _PLACEHOLDERS.get(kind, kind.upper())
    shown = " ".join(map(str, default)) if isinstance(default, list) else default
    stated = "" if default is None else f" Default: {shown}."
    text = option["help"] + (" Required." if option.get("required") else stated)
    body = textwrap.indent(textwrap.fill(text, _WIDTH - 6), " " * 6)
    return f"  {format_flag(name)} {value}\n{body}"


def format_command_help(command: Command) -> str:
    options = [_format_option_help(*item) for item in command.options.items()]
    summary = textwrap.fill(command.spec["help"], _WIDTH)
    return "\n".join([command.usage, "", summary, "", *options])
