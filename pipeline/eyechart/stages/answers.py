"""Generate, when the answers were made elsewhere: they join the samples by id. Only another
tool's rows may go by their places, and each must then repeat its question and its gold."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path

from eyechart.benchmarks.answer_format import AnswerFormat, Ids
from eyechart.benchmarks.base import AnySample, Benchmark
from eyechart.benchmarks.data import by_subset
from eyechart.benchmarks.encodable import Encodable
from eyechart.core.console import count, first_few, say
from eyechart.core.errors import BadInput, Problems
from eyechart.core.reasoning import as_opened, may_be_unended, template_opens
from eyechart.core.records import GenerationInfo, Outcome, SampleId, Subset, to_json_lines
from eyechart.inputs.answer_files import answer_files, column_of_answer, note_unread, read_outcome
from eyechart.inputs.other_tools import AnswerRow, task_of_log
from eyechart.inputs.rows import Row, field_name
from eyechart.stages import answer_checks as checks
from eyechart.stages.evaluation import Evaluation
from eyechart.store.artifacts import Artifact, Tables, by_repeat


def take_answers(evaluation: Evaluation, path: Path, origins: Mapping[str, str]) -> None:
    loaded, column = evaluation.artifact("load"), evaluation.run.answer_column
    evaluation.put("generate", import_answers(evaluation.benchmark, loaded, path, origins, column))


def import_answers(
    benchmark: Benchmark,
    loaded: Artifact,
    path: Path,
    origins: Mapping[str, str],
    column: str | None = None,
) -> Tables:
    problems, form = Problems(), benchmark.official_format
    samples: list[AnySample] = loaded.rows("samples", benchmark.sample_type)
    names = [subset.name for subset in loaded.rows("subsets", Subset)]
    every_id: list[str] = loaded.rows("ids", str)
    subsets = _grouped(benchmark, names, every_id)
    found, placed = _rows_by_sample(benchmark, path, samples, every_id, subsets, problems)

    answered = {repeat: _grouped(benchmark, names, rows) for repeat, rows in found.items()}
    own = sorted((r for r in found if any(answered[r].values())), key=lambda r: r.zfill(9))
    repeats = {repeat: found.get(repeat, {}) for repeat in own or ["1"]}
    members, checked = by_subset(samples), subsets if found or not problems else {}
    for (repeat, rows), subset in product(repeats.items(), checked):
        place = f"In repeat {repeat}: " if len(repeats) > 1 else ""
        given = {key: rows[key] for key in answered.get(repeat, {}).get(subset, ())}
        expected = [sample.id for sample in members[subset]]
        # With limit=, a file for another version of the data would still hold the first ids.
        if given.keys() in (set(expected), set(subsets[subset])):
            continue
        is_export = all(row.fields.get("id") == key for key, row in given.items())
        is_drawn = any(sample.weight > 1 for sample in members[subset])
        if is_drawn and is_export and given.keys() >= set(expected):
            continue  # a larger draw holds this one
        if given:
            whole = [*subsets[subset]] if len(given) > len(expected) else expected
            fault = _explain_mismatch(given, whole, subset, origins.get(subset, subset))
            if is_export:
                fault += " Give the limit= or sample= that this export was made with, if any."
            problems.add(f"{place}{fault}\n{form.advice_on_mismatch(subset)}".strip())
        else:
            problems.add(place + _explain_absence(path, rows, f"{benchmark.name}/{subset}"))

    outcomes, sources = [], dict[tuple[str, str], None]()
    caveats: dict[tuple[str, str], None] = {}
    for rows, sample in product(repeats.values(), samples):
        if sample.id in rows:
            row = rows[sample.id]
            with problems.collect(group="rows"):
                checks.check_question(form, sample, row)
                if placed and row.file in placed:
                    checks.check_place(form, sample, row)
                taken = column_of_answer(row, column and field_name(column))
                outcomes.append(read_outcome(sample.id, row, taken))
                sources[_source_of_id(form, sample, row), taken] = None
                if isinstance(benchmark, Encodable):
                    _check_method(benchmark, row)
                if isinstance(benchmark, Encodable) or row.fields.get("id") == sample.id:
                    caveats |= {(sample.subset, why): None for why in _caveats(row)}
    problems.raise_if_any()
    for ids, taken in sources:
        layout = f"ids from {ids}, answers from '{taken}'" if ids else "in its official layout"
        say(f"{benchmark.name}: read {path}, {layout}")
    if not column and {taken for _, taken in sources} == {"answer"}:
        checks.check_that_answer_is_no_gold(form, samples * len(repeats), outcomes, rows)
    checks.compare_golds(form, samples, rows)
    checks.check_that_these_are_answers(samples * len(repeats), outcomes, path)
    if template_opens(outcomes):
        outcomes = list(map(as_opened, outcomes))
    elif unclear := may_be_unended(outcomes):
        say(
            f"Warning: some answers in {path} end a block of reasoning, but "
            f"{count(unclear, 'answer', 'have')} no tag. Such an answer is read whole. If it is "
            'reasoning that was cut off, give its row "finish": "length".'
        )
    if unused := sum(map(len, found.values())) - len(outcomes):
        say(
            f"{benchmark.name}: ignoring {count(unused, 'answer')} in {path} to questions outside "
            "this run"
        )
    parts = (outcomes[at : at + len(samples)] for at in range(0, len(outcomes), len(samples)))
    return {
        **by_repeat("outcomes", (to_json_lines(part, Outcome) for part in parts)),
        "author": to_json_lines([GenerationInfo(imported=True)], GenerationInfo),
        **({"caveats": to_json_lines(caveats, tuple[str, str])} if caveats else {}),
    }


def exported_method(benchmark: Benchmark, path: Path) -> str | None:
    """The method that the answers name, unless the command names one. Faults in the files are left
    for their import to tell."""
    if not isinstance(benchmark, Encodable) or benchmark.method:
        return None
    with suppress(BadInput):
        for file in answer_files(path, benchmark.official_format.suffixes):
            for row in benchmark.official_format.read(file, Problems()):
                is_own = SampleId.parse(str(row.fields.get("id")), ()).benchmark == benchmark.name
                if is_own and (method := _method(benchmark, row)):
                    return method
    return None


def _method(benchmark: Encodable, row: Row) -> str | None:
    return next((each for each in benchmark.methods if each == row.fields.get("method")), None)


def _check_method(benchmark: Encodable, row: Row) -> None:
    if (method := _method(benchmark, row)) not in (None, benchmark.chosen_method):
        raise row.error(
            f"it was made with method={method}, and this run has {benchmark.chosen_method}. "
            "Score one method's answers at a time, without method= and stages=."
        )


def _caveats(row: Row) -> list[str]:
    caveats = row.fields.get("caveats") or []
    if not (isinstance(caveats, list) and all(isinstance(each, str) for each in caveats)):
        raise row.error("'caveats' must be a list of texts.")
    return [each.encode(errors="replace").decode() for each in caveats]


def _is_zipped_copy(row: Row, other: Row) -> bool:
    in_zip = [each.file.parent.suffix.casefold() == ".zip" for each in (row, other)]
    return in_zip[0] != in_zip[1] and row.fields == other.fields


def _rows_by_sample(
    benchmark: Benchmark,
    path: Path,
    samples: list[AnySample],
    every_id: list[str],
    subsets: Mapping[str, Mapping[str, str]],
    problems: Problems,
) -> tuple[dict[str, dict[str, Row]], set[Path]]:
    """Each repeat's rows by sample id, and the files that were matched by their rows' order."""
    form = benchmark.official_format
    own_names = {subset: [*members.values()] for subset, members in subsets.items()}
    with_slashes = {name for own in own_names.values() for name in own if "/" in name}
    found: dict[str, dict[str, Row]] = {}  # by repeat, which only an export's rows have
    placed: set[Path] = set()
    note_unread(path, form.suffixes)
    for file in _own_files(benchmark.name, answer_files(path, form.suffixes)):
        with problems.collect():
            read = list(form.read(file, problems))
            if not read or any(row.has(*form.id_columns) for row in read):
                joined = _identified(form, read, own_names, with_slashes, problems)
            else:
                joined = _by_place(form, read, every_id, samples)
                placed.add(file)
            for sample_id, row in joined:
                is_repeated = row.fields.get("id") == sample_id and row.has("repeat")
                repeat = str(row.fields["repeat"]) if is_repeated else "1"
                earlier = found.setdefault(repeat, {}).setdefault(sample_id, row)
                if earlier is not row and not _is_zipped_copy(row, earlier):
                    fault = f"{sample_id} is also answered in {earlier.file}, {earlier.position}."
                    problems.add(str(row.error(f"{fault} Keep one.")), "repeated")
    return found, placed


def _grouped(
    benchmark: Benchmark, subsets: Sequence[str], ids: Iterable[str]
) -> dict[str, dict[str, str]]:
    """For each subset, its samples' names by their ids."""
    groups: dict[str, dict[str, str]] = {name: {} for name in subsets}
    for sample_id in ids:
        key = SampleId.parse(sample_id, groups)
        if key.benchmark == benchmark.name and key.subset in groups:
            groups[key.subset][sample_id] = key.name
    return groups


def _own_files(benchmark: str, files: list[Path]) -> list[Path]:
    """lmms-eval puts the logs of all of a run's tasks in one folder."""
    own = [file for file in files if f"{task_of_log(file)}_".startswith(f"{benchmark}_")]
    if own and (others := [file.name for file in files if file not in own]):
        say(f"Note: {benchmark} leaves out the logs of other tasks: {first_few(others)}.")
    return own or files


def _identified(
    form: AnswerFormat, rows: list[Row], names: Ids, with_slashes: set[str], problems: Problems
) -> Iterator[tuple[str, Row]]:
    """An id with two slashes is an exported one, unless the data itself has such an id."""
    if not rows:
        return
    official_id = form.identifier(rows, names)
    for row in rows:
        with problems.collect(group=str(row.file)):
            given = row.fields.get("id")
            is_ours = isinstance(given, str) and given.count("/") >= 2
            is_ours = is_ours and row.phrase("id") not in with_slashes
            yield (row.phrase("id") if is_ours else official_id(row)), row


def _by_place(
    form: AnswerFormat, rows: list[Row], every_id: Sequence[str], samples: Sequence[AnySample]
) -> Iterator[tuple[str, Row]]:
    tool = rows[0].tool if isinstance(rows[0], AnswerRow) else ""
    if tool in form.by_place and all(getattr(row, "tool", "") == tool for row in rows):
        return form.by_place[tool](rows, every_id, samples)
    wanted = " or ".join(f"'{name}'" for name in reversed(form.id_columns))
    own = f" {tool}'s own row numbers differ from this data's ids." if tool else ""
    raise BadInput(
        f"{rows[0].file} has no {wanted} field, and answers are never matched by their order.{own} "
        "Give each row the id of its question; export= with until=prompt lists them."
    )


def _source_of_id(form: AnswerFormat, sample: AnySample, row: Row) -> str:
    """Empty for an official file that has no columns."""
    if not isinstance(row, AnswerRow):
        return ""
    names = ["id"] if row.fields.get("id") == sample.id else filter(row.has, form.id_columns)
    found = next((f"'{name}'" for name in names), "order, questions and golds")
    return f"{row.tool}'s {found}" if row.tool else found


def _explain_mismatch(
    given: Mapping[str, Row], expected: Sequence[str], subset: str, origin: str
) -> str:
    details = []
    if missing := next((key for key in expected if key not in given), None):
        details.append(f"first missing: {SampleId.parse(missing, [subset]).name}")
    known = set(expected)
    if extra := next((key for key in given if key not in known), None):
        name = SampleId.parse(extra, [subset]).name
        details.append(f"first unknown: {name}, on {given[extra].position}")
    files = " with ".join(sorted({str(row.file) for row in given.values()}))
    return (
        f"{files} has {count(len(given), 'answer')} but {origin} has "
        f"{count(len(expected), 'question')} ({'; '.join(details)}). Each needs exactly one answer."
    )


def _explain_absence(path: Path, rows: Mapping[str, Row], wanted: str) -> str:
    subsets = sorted({"/".join(SampleId.parse(key, ())[:2]) for key in rows})
    return (
        f"{path} has no answers for {wanted}: by its ids and its name, it answers "
        f"{first_few(subsets, 9) or 'nothing'}. "
        "Add them, rename the file, or choose other subsets with subsets=."
    )
