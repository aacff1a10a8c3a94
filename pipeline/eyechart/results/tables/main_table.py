"""The main table of a model's paper: models by benchmarks, with one headline number each."""

from collections.abc import Iterator, Sequence

from eyechart.benchmarks import is_own
from eyechart.core.grouping import grouped
from eyechart.metrics.main_score import main_scores, main_subsets
from eyechart.results.run_scores import RunScores
from eyechart.results.tables.layouts import Layout, Place

# In the order of the columns. Any other benchmark follows, under its own name.
_TITLES = {
    "mmmu": "MMMU",
    "mmmu_pro": "MMMU-Pro",
    "mmbench": "MMBench",
    "mmstar": "MMStar",
    "seedbench_img": "SEED-IMG",
    "scienceqa_img": "SQA-IMG",
    "ai2d": "AI2D",
    "realworldqa": "RealWorldQA",
    "blink": "BLINK",
    "gqa": "GQA",
    "vizwiz": "VizWiz",
    "textvqa": "TextVQA",
    "docvqa": "DocVQA",
    "infovqa": "InfoVQA",
    "chartqa": "ChartQA",
    "ocrbench": "OCRBench",
    "mathvista": "MathVista",
    "pope": "POPE",
    "mme": "MME",
}


def main_layout(results: Sequence[RunScores]) -> Layout:
    order = [*_TITLES, *sorted({result.benchmark for result in results})]
    runs = grouped(((result.model, result.benchmark), result) for result in results)
    places = {place: None for own in runs.values() for place in _headlines(own)}
    columns = sorted(places, key=lambda place: (order.index(place.benchmark), place.labels))
    title = "Main results (accuracy, unless a column names another metric)"
    return Layout(title, [Place()], columns, decimals=1, is_main=True)


def _headlines(runs: Sequence[RunScores]) -> Iterator[Place]:
    """One model's scores on a benchmark come from several runs if a subset was run again."""
    name = runs[0].benchmark
    is_users = runs[0].run.scored and is_own(runs[0].scored.settings)
    title = name if is_users else _TITLES.get(name, name)
    scores = main_scores(name, (s for each in runs for s in each.scores if "/" not in s.subset))
    for split in main_subsets(scores.values()):
        metric = scores[split].metric
        label = split if metric == "accuracy" else f"{split} {metric}"
        yield Place((title, label), name, split, (metric,))
