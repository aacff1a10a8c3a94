"""The layouts of the papers' tables, which layouts.yaml describes, and one for any benchmark."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

from eyechart.core.package_data import table_beside
from eyechart.results.averages import AREAS, SUITE

Address = tuple[str, str, str]  # benchmark, subset and metric


class Place(NamedTuple):
    """A row or a column. Where two cross, they name a score between them."""

    labels: tuple[str, ...] = ()
    benchmark: str = ""
    subset: str = ""
    metrics: tuple[str, ...] = ()  # several are averaged
    language: str = ""


class Layout(NamedTuple):
    title: str
    rows: Sequence[Place]  # each is repeated for every model
    columns: Sequence[Place]
    headers: Sequence[str] = ()  # over the rows' labels
    benchmark: str = ""  # of the places that name none
    decimals: int = 2
    models_across: bool = False  # each model is a column instead
    is_main: bool = False  # each column is a benchmark, with a rule of its own

    def addresses(self, row: Place, column: Place) -> list[Address]:
        benchmark = row.benchmark or column.benchmark or self.benchmark
        language, subset = row.language or column.language, row.subset or column.subset
        subset = f"{language}/{subset}" if language else subset
        return [(benchmark, subset, metric) for metric in row.metrics or column.metrics]


def paper_layouts() -> Iterator[Layout]:
    for each in table_beside(__file__):
        places = {axis: list(_places(each.get(axis, [{}]))) for axis in ("rows", "columns")}
        yield Layout(**each | places)
    rows = []
    for area, numbers in AREAS.items():
        for task, metrics, subsets, _ in numbers:
            rows += [
                Place((task, name, "/".join(metrics)), task, name, metrics) for name in subsets
            ]
        rows.append(Place((f"{area.capitalize()} average", "", ""), SUITE, area, ("average",)))
    rows.append(Place(("Macro average", "", ""), SUITE, "macro", ("average",)))
    yield Layout("FLAVA's tasks", rows, [Place()], ("Task", "Split", "Metric"), models_across=True)


def generic(benchmark: str, subsets: Sequence[str], metrics: Sequence[str]) -> Layout:
    rows = [Place((name,), subset=name) for name in subsets]
    columns = [Place((name,), metrics=(name,)) for name in metrics]
    return Layout(benchmark, rows, columns, ("Subset",), benchmark)


def _places(groups: list[dict[str, Any]]) -> Iterator[Place]:
    for group in groups:
        choices = (_labelled(group.get(key, "")) for key in ("languages", "subsets", "metrics"))
        for chosen in product(*choices):
            (language, subset, metric), own = zip(*chosen, strict=True)
            labels = tuple(filter(None, (group.get("label"), *own)))
            metrics = (metric,) if metric else ()
            yield Place(labels, group.get("benchmark", ""), subset, metrics, language)


def _labelled(names: str | list[str] | dict[str, str]) -> list[tuple[str, str]]:
    if isinstance(names, str):
        return [(names, "")]
    return list(names.items()) if isinstance(names, dict) else [(name, name) for name in names]
