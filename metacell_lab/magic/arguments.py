"""Converts the tokens of a magic's line to the arguments of a public function."""

from ..errors import MetacellError, format_suggestion
from ..options import OptionSpec
from .commands import Command, format_flag
from .tokens import Token, tokenize
from .values import Namespace, evaluate_expression, parse_value

_LIST_TYPES = ("numbers", "choices", "columns", "genes", "labels", "object")


def _accepts_list(option: OptionSpec | None) -> bool:
    return option is not None and (option["type"] in _LIST_TYPES or bool(option.get("multiple")))


def _resolve_flag(command: Command, flag: str) -> tuple[str, bool]:
    """Return the parameter that `flag` names, and whether it has the prefix `--no-`."""
    name = flag[2:].replace("-", "_")
    option = command.options.get(name.removeprefix("no_"))
    if name.startswith("no_") and option and (option["type"] == "boolean" or "role" in option):
        return name.removeprefix("no_"), True
    if name not in command.parameters:
        hint = format_suggestion(flag, map(format_flag, command.parameters))
        raise MetacellError(
            f"{command.name} has no option {flag}."
            + (hint or f" See %metacell {command.name} --help.")
        )
    return name, False


def _group_by_parameter(command: Command, tokens: list[Token]) -> dict[str, list[Token]]:
    unfilled = [parameter.name for parameter in command.positional]
    provided: dict[str, list[Token]] = {}
    current, has_flag = "", False
    for token in tokens:
        if token.is_flag:
            (current, is_negated), has_flag = _resolve_flag(command, token.text), True
            if current in provided and not _accepts_list(command.options.get(current)):
                raise MetacellError(f"{format_flag(current)} is given twice. Remove one.")
            provided.setdefault(current, [Token("false")] if is_negated else [])
        elif has_flag or (
            _accepts_list(command.options.get(current)) and (token.continues_list or not unfilled)
        ):
            provided[current].append(token)
        elif unfilled:
            current = unfilled.pop(0)
            provided[current] = [token]
        else:
            raise MetacellError(f"{token.text!r} follows no option. Use: {command.usage}")
    return provided


def _parse_object(token: Token, namespace: Namespace) -> object:
    """Parse a parameter that has no spec, such as the AnnData: an expression, or else a path."""
    code = token.text.removeprefix("$")
    if token.is_quoted or code.endswith((".h5ad", ".zarr", ".html")):
        return code
    return evaluate_expression(code[1:-1] if code.startswith("{") else code, namespace)


def _parse_argument(
    name: str, tokens: list[Token], option: OptionSpec | None, namespace: Namespace, adata: object
) -> object:
    if option and option["type"] in ("numbers", "choices"):
        # A number or a choice contains no separator, so "10, 20" in quotes is a list too.
        tokens = [
            item
            for token in tokens
            for item in (tokenize(token.text) if token.is_quoted else [token])
        ]
    if not tokens:
        if option and option["type"] == "boolean":
            return True
        raise MetacellError(f"{format_flag(name)} needs a value.")
    if len(tokens) > 1 and not _accepts_list(option):
        raise MetacellError(
            f"{format_flag(name)} takes one value, and got {[token.text for token in tokens]}. "
            "Put quotes around a value that contains spaces or commas."
        )
    if option is None:
        return _parse_object(tokens[0], namespace)
    values = [parse_value(token, option, namespace, adata) for token in tokens]
    return values[0] if len(values) == 1 else values


def parse_arguments(
    command: Command, tokens: list[Token], namespace: Namespace
) -> dict[str, object]:
    """Return the keyword arguments for `command.function`."""
    provided = _group_by_parameter(command, tokens)
    arguments: dict[str, object] = {}
    for name, parameter in command.parameters.items():
        if name in provided:
            option, adata = command.options.get(name), next(iter(arguments.values()), None)
            arguments[name] = _parse_argument(name, provided[name], option, namespace, adata)
        elif parameter.default is parameter.empty:
            raise MetacellError(f"{command.name} needs {name.upper()}. Use: {command.usage}")
    return arguments
