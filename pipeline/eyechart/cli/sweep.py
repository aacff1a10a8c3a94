"""Hydra's multirun: each job leaves a record, wherever it ran, and the command sums them up."""

import pkgutil
import re
import shutil
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.utils import env_override, setup_globals
from hydra.experimental.callback import Callback
from omegaconf import DictConfig, OmegaConf, read_write

from eyechart.cli.arguments import key_of, quoted
from eyechart.core.console import count, guard_output, say
from eyechart.core.digests import digest
from eyechart.core.errors import BadInput, EyechartError, explain
from eyechart.core.settings import Settings
from eyechart.store.files import read_record, write_record

# For each launcher's `_target_`, the function that runs the jobs in its place, and its extra.
_SUBMITIT = "hydra_plugins.hydra_submitit_launcher.submitit_launcher"
SCHEDULERS = {
    f"{_SUBMITIT}.SlurmLauncher": ("slurm:run_on_slurm", "slurm"),
    f"{_SUBMITIT}.LocalLauncher": ("slurm:run_locally", "slurm"),
    "hydra_plugins.hydra_ray_launcher.ray_launcher.RayLauncher": ("ray_cluster:run_on_ray", "ray"),
}
_BASIC_LAUNCHER = "hydra._internal.core_plugins.basic_launcher.BasicLauncher"
_RECORDS = ".jobs"  # not Hydra's folders for the jobs, whose names a user sets, and may collide
# Jobs that differ only in these have results that stand side by side, or the same results.
_NEEDS_NO_NAME = re.compile(
    r"benchmark|suite|subsets|languages|until|stages|export|out|shards?|devices|keep_going"
    r"|checks|backend\.(batch_size|cards|patience|concurrency)|hydra\b.*"
)
_NAMING = ("model.name", "answers", "model.path", "model")  # the first that is given names a job


class Hooks(Callback):
    """Hydra calls this in the command's own process, before any job starts."""

    folder: ClassVar[Path | None] = None

    def on_multirun_start(self, config: DictConfig, **_: Any) -> None:
        Hooks.folder = folder = Path(config.hydra.sweep.dir).absolute()
        shutil.rmtree(folder / _RECORDS, ignore_errors=True)  # of an earlier command
        with read_write(config.hydra):
            # Each job would work the folder out again, from an `out` that may be its own.
            config.hydra.overrides.hydra.append(f"hydra.sweep.dir={quoted(str(folder))}")
            if config.hydra.launcher._target_ in SCHEDULERS:  # Hydra then only composes the jobs
                config.hydra.launcher = {"_target_": _BASIC_LAUNCHER}


@dataclass
class JobRecord:
    swept: list[str]  # the overrides that tell the job from the others; all, if it is alone
    export: Path | None = None
    exit_status: int | None = None  # None until the job has ended
    error: str = "it was killed, or has not ended"
    # What a shard left for another to score: a digest of their command, their number, the model
    # and the benchmark.
    unscored: tuple[tuple[str, int, str | None, str], ...] = ()


class Job:
    """One job of a sweep. It is made within Hydra's task, and may be pickled to run elsewhere."""

    def __init__(
        self, config: DictConfig, settings: Callable[[str], Settings], act: Callable[..., Any]
    ) -> None:
        self.config, self._read_settings, self._act = config, settings, act
        self.hydra: Any = HydraConfig.get()
        self._hydra_root = HydraConfig.instance().cfg
        self.number, self._folder = self.hydra.job.num, Path(self.hydra.sweep.dir)
        self.launcher: Any = OmegaConf.to_container(self.hydra.launcher, resolve=True)
        self._file = self._folder / _RECORDS / f"{self.number}.json"
        swept, self._keys_in_name, self._answers = _swept_keys(self._folder)
        words: Any = OmegaConf.to_container(self.hydra.overrides.task)  # only a job resolves them
        self._swept = [word.lstrip("+") for word in words if key_of(word) in swept] or words
        write_record(self._file, JobRecord(self._swept))

    def run(self) -> None:
        """Runs the job and records its end. If it raised, a launcher might give up the others."""
        record = JobRecord(self._swept)
        try:
            words = (word.lstrip("+") for word in self.hydra.overrides.task)
            suffix = ",".join(word for word in words if key_of(word) in self._keys_in_name)
            settings = self._read_settings(suffix and f"[{suffix}]")
            if settings.answers and not settings.model.name:
                settings = self._named_apart(settings, settings.answers)
            if settings.export:
                self._refuse_shared_export(settings.export)
                record.export = settings.export
                write_record(self._file, record)
            guard_output()  # a launcher may have started another process
            scores = self._act(settings)
            if scores is not None and settings.shards and "score" in settings.stages_to_run():
                command = digest(settings.model_dump(mode="json", exclude={"shard", "export"}))
                left = sorted(settings.benchmark.keys() - {each.benchmark for each in scores})
                shards = (command, settings.shards, settings.model.name)
                record.unscored = tuple((*shards, benchmark) for benchmark in left)
            record.exit_status, record.error = 0, ""
        except Exception as error:
            record.exit_status = error.exit_status if isinstance(error, EyechartError) else 1
            record.error = explain(error)
            say(f"Error: {record.error}")
        write_record(self._file, record)

    def run_elsewhere(self) -> None:
        """Runs the job in a scheduler's process, and keeps its tables for the command to print."""
        setup_globals()
        HydraConfig.instance().cfg = self._hydra_root  # for values such as ${hydra:job.num}
        tables = self._file.with_suffix(".txt").open("w", encoding="utf-8")
        with tables, redirect_stdout(tables), env_override(self.hydra.job.env_set):
            self.run()

    def has_ended(self) -> bool:
        """Whether the job reached its end, well or badly, and said so."""
        return _read(self._file).exit_status is not None

    def close(self, cause: str | None) -> None:
        """Prints an ended job's tables. `cause` is recorded if the job could not say its own."""
        if cause and not self.has_ended():
            write_record(self._file, JobRecord(self._swept, exit_status=1, error=cause))
        with suppress(FileNotFoundError):
            print(self._file.with_suffix(".txt").read_text("utf-8", "replace"), end="", flush=True)

    def _named_apart(self, settings: Settings, answers: Path) -> Settings:
        """Files of one name are each called by their path, whichever job comes first."""
        if [path.stem for path in self._answers].count(answers.stem) < 2:
            return settings
        name = answers.as_posix() + settings.column_in_name
        return settings.model_copy(
            update={"model": settings.model.model_copy(update={"name": name})}
        )

    def _refuse_shared_export(self, file: Path) -> None:
        for other in _records(self._folder).values():
            differing = {key_of(word) for word in {*other.swept} ^ {*self._swept}}
            if other.export == file and differing - {"shard"}:  # shards export the same rows
                raise BadInput(
                    f"Another job of this sweep exports to {file}. "
                    "Give each its own file: export='rows_${hydra:job.num}.jsonl'"
                )


def schedule(jobs: Sequence[Job]) -> None:
    """Hands the jobs to their scheduler, which returns once all have ended."""
    options = dict(jobs[0].launcher)
    function, extra = SCHEDULERS[options.pop("_target_")]
    size = jobs[0].hydra.sweeper.get("max_batch_size") or len(jobs)
    try:
        launch = pkgutil.resolve_name(f"eyechart.cli.launchers.{function}")
        for start in range(0, len(jobs), size):
            launch(jobs[start : start + size], options)
    except ModuleNotFoundError as error:
        remedy = f"pip install '.[{extra}]' in the checkout"
        raise BadInput(f"This launcher needs an extra, for {error.name}: {remedy}.") from None


def summarise(folder: Path, launcher_fault: str | None) -> int:
    """Prints every failure of a sweep, and returns the command's exit status."""
    records = _records(folder)
    failed = {number: each for number, each in records.items() if each.exit_status != 0}
    say(f"\n{len(records) - len(failed):,} of {count(len(records), 'job')} finished.")
    failures = [f"{' '.join(each.swept)} (job {n})\n{each.error}" for n, each in failed.items()]
    if launcher_fault:
        failures.append(f"the launcher, so some jobs may never have started\n{launcher_fault}")
    left = Counter(each for record in records.values() for each in record.unscored)
    failures += [
        f"no shard of {model} scored {benchmark}\nNo shard found all the answers in the journal. "
        "If their machines differ, set backend= and model.dtype."
        for (_, shards, model, benchmark), times in left.items()
        if times >= shards
    ]
    for failure in failures:
        say("Failed: " + failure.replace("\n", "\n    "))
    if failures:
        say("Repeat the command to do only what is missing.")
    return max([int(bool(failures)), *(each.exit_status or 1 for each in failed.values())])


def _swept_keys(folder: Path) -> tuple[set[str], set[str], set[Path]]:
    """The keys that the command sweeps; those among them whose values join the model's name, so
    that no job's results replace another's; and the answers that it sweeps."""
    saved: Any = OmegaConf.to_container(OmegaConf.load(folder / "multirun.yaml"))  # unresolved
    in_files = saved["hydra"]["sweeper"].get("params") or {}
    command = [*saved["hydra"]["overrides"]["task"], *(f"{k}={v}" for k, v in in_files.items())]
    parsed = OverridesParser.create().parse_overrides(command)
    swept = {each.key_or_group for each in parsed if each.is_sweep_override()}
    own = (each for each in parsed if each.key_or_group == "answers" and each.is_choice_sweep())
    answers = {Path(path.strip("'\"")) for each in own for path in each.sweep_string_iterator()}
    if name := (saved.get("model") or {}).get("name"):  # a preset may hold one
        command.append(f"model.name={name}")
    if any(key_of(word) in ("model.name", "out") and "${" in word for word in command):
        return swept, set(), answers
    given = {key_of(word) for word in command if not word.endswith("=null")}
    naming = next((key for key in _NAMING if key in given), None)
    in_name = {key for key in swept if key != naming and not _NEEDS_NO_NAME.fullmatch(key)}
    return swept, in_name, answers


def _records(folder: Path) -> dict[int, JobRecord]:
    files = {int(file.stem): file for file in folder.glob(f"{_RECORDS}/*.json")}
    return {number: _read(files[number]) for number in sorted(files)}


def _read(file: Path) -> JobRecord:
    return read_record(file, JobRecord) or JobRecord([])
