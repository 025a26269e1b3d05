import inspect
from pathlib import Path

import pytest
from IPython.core.interactiveshell import InteractiveShell
from objects import create_small_adata
from traitlets.config import Config

import metacell_lab as ml
from metacell_lab.magic.arguments import parse_arguments
from metacell_lab.magic.commands import find_command, get_commands
from metacell_lab.magic.tokens import Token, tokenize
from metacell_lab.magic.values import parse_value
from metacell_lab.options import get_job_specs, validate_options
from metacell_lab.plan import JOBS


@pytest.fixture
def shell():
    shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
    shell.run_line_magic("load_ext", "metacell_lab")
    shell.user_ns["adata"] = create_small_adata()
    yield shell
    InteractiveShell.clear_instance()


@pytest.mark.parametrize("job", get_job_specs())
def test_each_python_signature_matches_its_spec(job):
    assert job in JOBS
    command, description = get_commands()[job], get_job_specs()[job]
    parameters = list(command.parameters.values())[description["inputKind"] != "none" :]
    assert [parameter.name for parameter in parameters] == list(description["options"])
    for parameter, option in zip(parameters, description["options"].values(), strict=True):
        default = None if parameter.default is parameter.empty else parameter.default
        assert (list(default) if isinstance(default, tuple) else default) == option["default"]
    assert "seed" in command.parameters
    assert inspect.getdoc(command.function)


NAMESPACE = {
    "a": create_small_adata(),
    "mc": [1, 2],
    "labels": [0, 1],
    "genes": ["G1", "G2"],
    "G1": 5,
    "g": 30,
    "mine": len,
    "file": Path("x.csv"),
    "parts": {"b c": "nested"},
}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("detect a --key mc --cutoff 1e-2", {"key": "mc", "cutoff": 0.01}),
        ("detect a labels --n-features=50 # why", {"key": [0, 1], "n_features": 50}),
        ("detect a key='my labels' n_features=g", {"key": "my labels", "n_features": 30}),
        ('detect a --key "$g {g} #1, --x"', {"key": "$g {g} #1, --x"}),
        ("detect a --features genes", {"features": ["G1", "G2"]}),
        ("detect a --features G1,G2 'G 3' --features 7", {"features": ["G1", "G2", "G 3", "7"]}),
        ("detect a --groupby ['donor', 'mc']", {"groupby": ["donor", "mc"]}),
        ("detect parts['b c'] --seed {g + 1}", {"adata": "nested", "seed": 31}),
        ("optimize a --gammas 5 7.5 $g", {"gammas": [5, 7.5, 30]}),
        ("optimize a --methods supercell mine", {"methods": ["supercell", len]}),
        ("optimize a --partitions file", {"partitions": Path("x.csv")}),
        (r"optimize a --partitions C:\new\t.csv", {"partitions": r"C:\new\t.csv"}),
        (r'optimize a "\\nas\My Data\p.csv"', {"partitions": r"\\nas\My Data\p.csv"}),
        ("optimize a --gammas (10, 20)", {"gammas": [10, 20]}),
        ("optimize a gammas = [10,20], seed=1;", {"gammas": [10, 20], "seed": 1}),
        ("optimize a --gammas '10, 20' ; # why", {"gammas": [10, 20]}),
        ("optimize a --gammas range(10, g)", {"gammas": range(10, 30)}),
        ("optimize a ['donor', 'mc'] --seed 1", {"partitions": ["donor", "mc"], "seed": 1}),
        (r"optimize a r'C:\My Data\p;(1).csv';", {"partitions": r"C:\My Data\p;(1).csv"}),
        ("optimize a --partitions p(1).csv", {"partitions": "p(1).csv"}),
        ("detect a --features genes[:1]", {"features": ["G1"]}),
        ("detect a --groupby ('donor', 'mc');", {"groupby": ["donor", "mc"]}),
        ("detect a;", {}),
        ("refine a mc --dissolve", {"key": "mc", "dissolve": True}),
        ("refine a mc --no-dissolve --layer None", {"key": "mc", "dissolve": False, "layer": None}),
    ],
)
def test_line_is_parsed_into_arguments(line, expected):
    name, *words = tokenize(line)
    arguments = parse_arguments(find_command(name.text), words, dict(NAMESPACE))
    if "adata" not in expected:
        assert arguments.pop("adata") is NAMESPACE["a"]
    assert arguments == expected


def test_line_returns_the_result_of_the_function(shell):
    shell.run_cell("def f(local):\n  r = %metacell detect local mc --seed 3\n  return r")
    shell.run_cell("result = f(adata)").raise_error()
    assert shell.user_ns["result"].table.equals(ml.detect(create_small_adata(), "mc", seed=3).table)
    assert "mc_verdict" in shell.user_ns["adata"].obs


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("detct adata", "Did you mean 'detect'"),
        ("detect", "needs ADATA"),
        ("detect adta", "Did you mean 'adata'"),
        ("detect cells.h5ad", "Pass an AnnData, not a path"),
        ("detect adata.obs", "must be an AnnData"),
        ("detect adata --key MC", "Did you mean 'mc'"),
        ("detect adata --kye mc", "Did you mean '--key'"),
        ("detect adata --key", "needs a value"),
        ("detect adata --key my labels", "Put quotes"),
        ("detect adata --key 'mc", "quote is not closed"),
        ("detect adata mc --seed 1 --seed 2", "given twice"),
        ("detect adata mc --cutoff 5%", "Give a number"),
        ("detect adata mc extra", "follows no option"),
    ],
)
def test_user_error_fails_the_cell_without_a_traceback(shell, capsys, line, message):
    outcome = shell.run_cell(f"%metacell {line}")
    assert isinstance(outcome.error_in_exec, ml.MetacellError)
    (shown,) = capsys.readouterr().out.splitlines()
    assert shown.startswith("MetacellError: ")
    assert message in shown


def test_false_disables_a_design_role():
    option = {"type": "column", "role": "donor"}
    assert parse_value(Token("False"), option, {}, None) is False
    assert parse_value(Token("False", is_quoted=True), option, {}, None) == "False"


def test_trailing_semicolon_hides_the_value_but_still_assigns_it(shell):
    shell.run_cell("%metacell aggregate adata mc", store_history=True).raise_error()
    assert not shell.displayhook.quiet()
    assert shell.run_cell("%metacell aggregate adata mc;", store_history=True).result is None
    assert shell.displayhook.quiet()
    shell.run_cell("metacells = %metacell aggregate adata mc;").raise_error()
    assert shell.user_ns["metacells"].n_obs == 12


def test_help_lists_every_command_and_option(shell, capsys):
    shell.run_line_magic("metacell", "")
    overview = capsys.readouterr().out
    for job, description in get_job_specs().items():
        assert f"  {job} " in overview
        for line in (f"{job} --help", f"help {job}"):
            shell.run_line_magic("metacell", line)
            shown = capsys.readouterr().out
            assert all(f"--{name.replace('_', '-')} " in shown for name in description["options"])


@pytest.mark.parametrize(
    "options",
    [{"cutoff": float("nan")}, {"seed": 1.5}, {"seed": True}, {"rule": "R"}, {"features": []}],
)
def test_invalid_option_is_named(options):
    with pytest.raises(ml.MetacellError, match=f"^{next(iter(options))}"):
        validate_options("detect", options)
