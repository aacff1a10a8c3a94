"""The `eyechart` command: one Hydra application, and the subcommands that come before its keys."""

import argparse
import gc
import pkgutil
import re
import sys
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import hydra
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.utils import env_override, run_job
from hydra.errors import HydraException
from hydra.experimental.callback import Callback
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from eyechart.cli import catalog, sweep
from eyechart.cli.arguments import demo_defaults, to_overrides
from eyechart.cli.training_folder import for_each_checkpoint
from eyechart.core.console import guard_output, printable, say
from eyechart.core.errors import BadInput, EyechartError, describe, explain
from eyechart.core.settings import Settings

# Subcommands that take a run's keys. They are imported by name, so each loads only what it needs.
_ACTIONS = {
    None: "eyechart.stages.job:run_job",
    "audit": "eyechart.stages.job:run_job",
    "plan": "eyechart.cli.readiness.plan:plan",
    "fetch": "eyechart.cli.readiness.fetch:fetch",
    "check": "eyechart.cli.readiness.check:check",
}
# Subcommands that read their own arguments.
_COMMANDS = {
    "status": "eyechart.cli.status:status_command",
    "compare": "eyechart.cli.compare:compare_command",
    "table": "eyechart.cli.table:table_command",
    "prepare": "eyechart.cli.prepare:prepare",
}


def main() -> None:
    try:
        dispatch(sys.argv[1:])
    except Exception as error:
        say(f"Error: {explain(error)}")
        sys.exit(error.exit_status if isinstance(error, EyechartError) else 1)


def dispatch(arguments: list[str]) -> Any:
    """Runs a command line. A single evaluation returns its scores."""
    guard_output()
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--help", "-h", action="store_true")
    parser.add_argument("--config-dir", "-cd", type=Path)
    parser.add_argument("--config-name", "-cn")
    for flag in (["--cfg", "-c"], ["--package", "-p"], ["--config-path", "-cp"], ["--info", "-i"]):
        parser.add_argument(*flag, nargs="?")  # only so that their values are not taken for keys
    flags, rest = parser.parse_known_args(arguments)
    words = [word for word in rest if not word.startswith("-")]
    options = [argument for argument in arguments if argument not in words]
    first = words[0] if words else None

    if flags.help:
        return print(catalog.help_text())
    if (flags.cfg or flags.info) and {"-m", "--multirun"} & {*options}:
        raise BadInput("--cfg and --info show one job. Leave out -m, and give each key one value.")
    if first == "list":
        return print(printable(catalog.listing(words[1:], flags.config_dir)))
    if first and first in _COMMANDS:
        rest.remove(first)  # a flag that is left over is theirs to refuse
        return pkgutil.resolve_name(_COMMANDS[first])(rest)

    action = words.pop(0) if first and first in _ACTIONS else None
    if action == "audit":  # an evaluation, whose checks= is all unless a later word sets it
        action, words = None, ["checks=all", *(word for word in words if word != "checks=null")]
    if action in ("plan", "fetch"):  # they belong on the login node
        words = [word for word in words if not re.match(r"[+~]*hydra[./]launcher", word)]
    if action != "check" and not flags.config_name:
        words = demo_defaults(words) + words
    if flags.config_dir:
        catalog.check_user_files(flags.config_dir)
    return _run_action(action, words, options, flags.config_dir and flags.config_dir.absolute())


def _run_action(
    action: str | None, words: list[str], options: list[str], user_folder: Path | None
) -> Any:
    is_sweep = bool({"-m", "--multirun", "hydra.mode=MULTIRUN"} & {*options, *words})
    overrides, own_files = to_overrides(words, user_folder, is_sweep)
    results: list[Any] = []  # Hydra drops a job's result, and adds a line of its own to its error
    queue: list[sweep.Job] = []  # for a scheduler

    def act(settings: Settings) -> Any:
        gc.set_threshold(1_000_000)  # records are many and hold no cycles, so scans find nothing
        return for_each_checkpoint(pkgutil.resolve_name(_ACTIONS[action]), settings)

    def task(config: DictConfig) -> None:
        from eyechart.cli.config import read_settings  # a wrong key is refused before NumPy loads

        settings = partial(read_settings, config, user_folder, own_files, action is None)
        is_scheduled = HydraConfig.get().launcher._target_ in sweep.SCHEDULERS
        if HydraConfig.get().mode == RunMode.MULTIRUN:
            job = sweep.Job(config, settings, act)
            return queue.append(job) if is_scheduled else job.run()
        try:
            if is_scheduled:
                raise BadInput("hydra/launcher needs -m, or the model would run on this machine.")
            results.append(act(settings("")))
        except Exception as error:
            results.append(error)

    sweep.Hooks.folder, launcher_fault = None, None
    try:
        _start_hydra(task, overrides, options)
        if queue:
            sweep.schedule(queue)
    except YAMLError as error:
        raise BadInput(f"A configuration file is not valid YAML: {error}") from None
    except (HydraException, OmegaConfBaseException) as error:
        catalog.refuse_unknown_keys(overrides, user_folder, is_sweep)
        raise BadInput(catalog.explain_config_error(error)) from None
    except Exception as error:  # such as a cluster that has gone out of reach
        if sweep.Hooks.folder is None or isinstance(error, EyechartError):
            raise
        launcher_fault = describe(error)
    if sweep.Hooks.folder and (status := sweep.summarise(sweep.Hooks.folder, launcher_fault)):
        sys.exit(status)
    if results and isinstance(results[0], Exception):
        raise results[0]
    return results[0] if results else None


def _start_hydra(task: Callable[..., None], overrides: list[str], options: list[str]) -> None:
    """`hydra.main` composes everything twice, so it is kept for Hydra's own flags and keys."""
    if options or any("hydra" in override for override in overrides):
        # Our launchers' files take their keys from the submitit plugin. Hydra 1.3 warns of that.
        warnings.filterwarnings("ignore", r"\s*'hydra/launcher/\w+' is validated against")
        sys.argv[1:] = overrides + options
        with env_override({"HYDRA_FULL_ERROR": "1"}):  # Hydra raises, and does not end the process
            hydra.main("pkg://eyechart.conf", "config", version_base="1.3")(task)()
        return
    with hydra.initialize_config_module("eyechart.conf", version_base="1.3"):
        config = hydra.compose("config", overrides, return_hydra_config=True)
        no_hooks: Any = Callback()
        context = HydraContext(GlobalHydra.instance().config_loader(), no_hooks)
        # Hydra keeps a task's error, and raises it only when the value is read.
        _ = run_job(task, config, "hydra.run.dir", None, context).return_value
