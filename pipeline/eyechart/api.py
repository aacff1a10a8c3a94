"""The Python API, which `eyechart` exports. It gives flat records, ready for a data frame."""

import json
import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from eyechart.core.console import say
from eyechart.core.errors import BadInput, EyechartError, explain
from eyechart.results.audit.latest import audit_records, audits_of
from eyechart.results.export import Record, flat_record, result_records, sample_records
from eyechart.results.run_scores import choose, latest_scores
from eyechart.runner.devices import worker_environments

Folder = str | os.PathLike[str]
Names = str | Iterable[str] | None
_OF_AN_ESTIMATE = {  # the fields that are logged, and how their names end
    "value": "",
    "ci_low": "_estimate_low",
    "ci_high": "_estimate_high",
    "share_asked": "_estimate_share",
}


@dataclass(frozen=True)
class Comparison:
    differences: list[Record]
    flips: list[Record]
    settings: list[Record]
    leads: list[Record] = field(default_factory=list)  # of two audited models


def evaluate(
    keys: Mapping[str, Any] | None = None, /, *, config_dir: Folder | None = None, **more: Any
) -> list[Record]:
    """Run an evaluation with the command line's keys, and return its scores.

    Dotted keys go in a mapping: `evaluate({"model.path": folder}, model="hf", benchmark="pope")`.
    It runs in a process of its own, so the caller's state neither affects it nor is changed.
    """
    return _run([], keys, config_dir, more)


def audit(
    keys: Mapping[str, Any] | None = None, /, *, config_dir: Folder | None = None, **more: Any
) -> list[Record]:
    """As `eyechart audit`, with the keys of `evaluate`. It returns the records of its export."""
    return _run(["audit"], keys, config_dir, more)


def _run(
    command: list[str], keys: Mapping[str, Any] | None, config_dir: Folder | None, more: Record
) -> list[Record]:
    from eyechart.cli.arguments import as_overrides

    arguments = [*command, *as_overrides(keys or {}), *as_overrides(more)]
    if config_dir is not None:
        arguments.append(f"--config-dir={Path(config_dir).expanduser().absolute()}")
    (environment,) = worker_environments(None, 1, "auto")  # without a launcher's ranks
    with tempfile.TemporaryFile() as reply_file:
        with subprocess.Popen(
            [sys.executable, "-P", "-m", "eyechart.cli.api_process", str(reply_file.fileno())],
            stdin=subprocess.PIPE,  # it stops once this closes, also if we are killed
            pass_fds=[reply_file.fileno()],
            env=environment,
            text=True,
        ) as child:
            try:
                print(json.dumps(arguments), file=child.stdin, flush=True)
                status = child.wait()
            finally:  # on Ctrl-C it has stopped before the caller goes on
                child.terminate()
                child.wait()
        if status:
            raise EyechartError(f"The evaluation ended with status {status}. Repeat it to resume.")
        reply_file.seek(0)
        reply: list[Record] | EyechartError = pickle.load(reply_file)
    if isinstance(reply, EyechartError):
        raise reply
    return reply


class EvaluateOnSave:
    """A callback for transformers' Trainer. It evaluates each checkpoint that is saved, with the
    keys of `evaluate`, and logs the headline scores through the Trainer.

    It does not derive from TrainerCallback, so that eyechart imports no model library.
    """

    def __init__(self, trainer: Any, keys: Mapping[str, Any] | None = None, /, **more: Any) -> None:
        self._trainer, self._keys = trainer, {**(keys or {}), **more}
        if isinstance(self._keys.get("model"), Mapping):
            self._keys |= {f"model.{key}": value for key, value in self._keys.pop("model").items()}
        if "model.path" in self._keys:
            raise BadInput("EvaluateOnSave sets model.path to each checkpoint. Leave it out.")
        self._config_dir = self._keys.pop("config_dir", None)

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if not state.is_world_process_zero:
            return
        step = f"checkpoint-{state.global_step}"
        name = f"{self._keys.get('model.name') or Path(args.output_dir).as_posix()}/{step}"
        keys = self._keys | {"model.path": Path(args.output_dir, step), "model.name": name}
        try:
            rows = evaluate(keys, config_dir=self._config_dir)
            scores = {
                "eval_{benchmark}/{subset}/{metric}".format_map(row) + ending: row[key]
                for row in rows
                for key, ending in (_OF_AN_ESTIMATE if row["estimate"] else {"value": ""}).items()
                if row["headline"] and None not in (row["value"], row[key])
            }
            self._trainer.log(scores)  # training waits for us, so its step is still the saved one
        except Exception as error:
            say(f"Warning: no scores are logged for {name}, and training goes on. {explain(error)}")

    def __getattr__(self, event: str) -> Callable[..., None]:
        """The Trainer's other events, which differ between its versions, need nothing."""
        if not event.startswith("on_"):
            raise AttributeError(event)
        return lambda *_, **__: None


def load_results(out: Folder = "runs") -> list[Record]:
    """A record for each number of a study, as in its `results.json`."""
    return result_records(latest_scores(Path(out).expanduser()))


def load_audits(out: Folder = "runs") -> list[Record]:
    """A record for each check and subset of a study's audited results."""
    return audit_records(audits_of(latest_scores(Path(out).expanduser())))


def load_samples(
    out: Folder = "runs", *, model: Names = None, benchmark: Names = None, subsets: Names = None
) -> list[Record]:
    """A record for each model and sample behind a study's results."""
    results = [each for each in latest_scores(Path(out).expanduser()) if each.run.scored]
    models = choose("model", _listed(model), (each.model for each in results))
    benchmarks = choose("benchmark", _listed(benchmark), (each.benchmark for each in results))
    results = [each for each in results if each.model in models and each.benchmark in benchmarks]
    kept = choose("subset", _listed(subsets), (name for each in results for name in each.counts))
    records = [record for each in results for record in sample_records(each, kept)]
    # Benchmarks differ in their rules, and a failed call has no reading.
    blank = dict.fromkeys(name for record in records for name in record)
    return [record if len(record) == len(blank) else blank | record for record in records]


def compare(
    a: Folder, b: Folder, *, out: Folder = "runs", benchmark: Names = None, subsets: Names = None
) -> Comparison:
    """As `eyechart compare`. A difference that cannot be made is None, and has a reason."""
    from eyechart.results.comparison.models import compare_all

    study = Path(out).expanduser()
    pairs = compare_all(os.fspath(a), os.fspath(b), study, _listed(benchmark), _listed(subsets))
    return Comparison(
        [pair.models | flat_record(each) for pair in pairs for each in pair.differences],
        [pair.models | flat_record(each) for pair in pairs for each in pair.flips.values()],
        [pair.models | flat_record(each) for pair in pairs for each in pair.settings],
        [pair.models | flat_record(each) for pair in pairs for each in pair.leads],
    )


def _listed(names: Names) -> list[str] | None:
    """A subset may be a year, and a model a path."""
    if names is None:
        return None
    is_one = isinstance(names, str) or not isinstance(names, Iterable)
    return [str(name) for name in ([names] if is_one else names)]
