"""The `whorf` command. Each module of `commands` holds one `command`, named after the module."""

import atexit
import gc
import importlib
import io
import os
import pkgutil
import sys
from typing import Any

import click

from . import commands


class _Whorf(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(commands.__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        return importlib.import_module(f"{commands.__name__}.{cmd_name}").command

    def invoke(self, ctx: click.Context) -> Any:
        from ..kernel.errors import BadInput, WhorfError

        try:
            return super().invoke(ctx)
        except WhorfError as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(2 if isinstance(error, BadInput) else 1)
        except MemoryError:
            click.echo("Error: out of memory. Use fewer agents, or a smaller world.", err=True)
            ctx.exit(1)
        except KeyboardInterrupt:
            plays = ctx.invoked_subcommand in ("run", "resume", "fork")
            advice = " The games so far are in the log: go on with `whorf resume`." * plays
            click.echo(f"Interrupted.{advice}", err=True)
            ctx.exit(130)
        except BrokenPipeError:  # such as `| head`, which has all that it wants
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(0)


@click.group("whorf", cls=_Whorf, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="whorf")
def main() -> None:
    """Play language games, log every one, and replay any agent at any step.

    Begin with `whorf run`.
    """


def launch() -> None:
    """`main`, in a process of its own, which spends most of a short command on imports."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # unused here, and they spin as they start
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows has no λ
        sys.stdout.reconfigure(errors="backslashreplace")
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)  # or the exit would sweep all that numba has loaded
    main()
