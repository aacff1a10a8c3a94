"""One benchmark's share of the sample browser: all its runs' texts, and a selection of images."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from eyechart.core.errors import EyechartError
from eyechart.core.grouping import grouped
from eyechart.results.report.columns import Blocks
from eyechart.results.report.page_data import PageData, fields
from eyechart.results.report.scan import MOST_PICTURED, Scan
from eyechart.results.report.thumbnails import Originals, Thumbnails
from eyechart.results.run_scores import RunScores

READING_FAULTS = (EyechartError, OSError, ValueError, LookupError)
_LEAST_PICTURED = 8  # enough for one of each filter
_MOST_IMAGES = 10  # of a sample
_RETRIEVED_SIDE, _SIDE, _LARGE_SIDE = 144, 320, 560  # of thumbnails, in pixels
_LARGE_BYTES = 60_000


class SampleBrowser:
    """Its thumbnails may have about `budget` bytes."""

    def __init__(self, results: Sequence[RunScores], budget: int) -> None:
        self.runs: list[Scan] = []
        self.whole, self.thinned, self.thumbnails = Blocks(), Blocks(), Thumbnails()
        remarks, known = [], dict[str, Any]()
        for result in (each for each in results if each.run.scored):  # an average has no samples
            try:
                self.runs.append(Scan(result, known))
                if not self.runs[-1].answers.has_credits:
                    remarks.append(
                        f"{result.run.label} was scored before right and wrong were stored for "
                        "each sample. stages=[parse,score,report] adds them."
                    )
            except READING_FAULTS:
                remarks.append(
                    f"The stored samples or answers of {result.run.label} are missing or damaged, "
                    "and are left out here. Its scores remain. Repeat its command to rebuild them."
                )
        runs = list(map(self.columns, self.runs))
        self.data = {"runs": runs, "images": self._images(budget), "remarks": remarks}

    def columns(self, run: Scan) -> PageData:
        questions, answers = run.questions, run.answers.columns
        whole, thinned = questions.whole | answers.whole, questions.thinned | answers.thinned
        return fields(
            model=run.result.model,
            subsets=list(run.result.counts),  # a later run may have taken its others
            data=run.data,
            whole={name: self.whole.add(block) for name, block in whole.items()},
            thinned={name: self.thinned.add(block) for name, block in thinned.items()},
        )

    def _images(self, budget: int) -> dict[str, dict[str, PageData]]:
        """By load artifact and then by name, since other data may mean another file by a name."""
        chosen = self._selection()
        is_few = len({n for _, own, _ in chosen for n in own}) * _LARGE_BYTES <= budget
        results = grouped((run.data, run.result) for run in self.runs)
        originals = {key: Originals(own) for key, own in results.items()}
        images: dict[str, dict[str, PageData]] = {key: {} for key in results}
        asked = {(key, n): _LARGE_SIDE if is_few else _SIDE for key, own, _ in chosen for n in own}
        for number, (key, own, retrieved) in enumerate(chosen):
            if self.thumbnails.size > budget and number >= _LEAST_PICTURED:
                break
            for name in (name for name in (*own, *retrieved) if name not in images[key]):
                side = asked.get((key, name), _RETRIEVED_SIDE)
                images[key][name] = self.thumbnails.show(name, originals[key], side)
        return images

    def _selection(self) -> list[tuple[str, tuple[str, ...], tuple[str, ...]]]:
        """Each sample's load artifact, its own images and the retrieved ones. Wherever the list is
        cut, it serves as many filters and models as it can."""
        keys = [run.data for run in self.runs for _ in run.answers.pictured]
        chosen: dict[tuple[str, tuple[str, ...], tuple[str, ...]], None] = {}
        for turn in zip_longest(*(queue for run in self.runs for queue in run.answers.pictured)):
            wishes = ((key, wish) for key, wish in zip(keys, turn, strict=True) if wish)
            chosen |= {(key, own[:_MOST_IMAGES], rest): None for key, (own, rest) in wishes}
            if len(chosen) >= MOST_PICTURED:
                break
        return list(chosen)[:MOST_PICTURED]
