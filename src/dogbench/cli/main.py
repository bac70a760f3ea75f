"""The entry point: subcommands, one-line errors and exit statuses."""

import signal
import sys
from types import FrameType
from typing import Annotated

import typer

from dogbench import __version__
from dogbench.cli import correct, doctor, graph, info, listing, referee, run, score, survey
from dogbench.errors import INTERRUPTED, DogbenchError, HarnessError, InputError

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command("run")(run.command)
app.command("score")(score.command)
app.command("referee")(referee.command)
app.command("correct")(correct.command)
app.command("info")(info.command)
app.command("list")(listing.command)
app.command("doctor")(doctor.command)
app.command("survey")(survey.command)
app.add_typer(graph.app, name="graph")


@app.callback(invoke_without_command=True)
def _root(
    context: typer.Context, version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False
) -> None:
    """A water-delivery benchmark for robot dogs."""
    if version or not context.invoked_subcommand:
        print(__version__ if version else context.get_help())
        raise typer.Exit


def _interrupt(_signal: int, _frame: FrameType | None) -> None:
    for number in _SIGNALS:  # a second Ctrl-C must not cut the saving short
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


def main() -> None:
    for number in _SIGNALS:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, _interrupt)
    try:
        sys.exit(app(prog_name="dogbench", standalone_mode=False))
    except (KeyboardInterrupt, typer.Abort):
        sys.exit(INTERRUPTED)
    except typer.TyperException as error:
        sys.exit(InputError(error.format_message()).report())
    except DogbenchError as error:
        sys.exit(error.report())
    except OSError as error:
        sys.exit(HarnessError.of(error).report())
