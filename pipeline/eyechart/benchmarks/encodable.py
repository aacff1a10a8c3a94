"""A benchmark that an encoder can take, by one method or several, and its training examples."""

from collections.abc import Callable, Mapping, Sequence
from itertools import zip_longest
from typing import Any, ClassVar

from eyechart.benchmarks.answer_format import holds_question
from eyechart.benchmarks.base import AnySample
from eyechart.benchmarks.kinds.benchmark import KindBenchmark, Samples, Texts
from eyechart.core.console import first_few
from eyechart.core.digests import digest, short
from eyechart.core.encoding import Ability, Example, Item, Method, Task
from eyechart.core.errors import BadInput
from eyechart.core.grouping import grouped
from eyechart.core.records import Decoding, Picture, Turn
from eyechart.core.settings import TrainSettings

Methods = Mapping[Method, frozenset[Ability]]  # with what each needs of a model; the default first
Digests = Mapping[str, str]  # of images, by name
TRAIN, VALIDATION = "train", "validation"  # the subsets of training samples
_LEAST_PER_CLASS = 2  # one to fit on, and one to validate with


class Encodable(KindBenchmark):
    methods: ClassVar[Methods]

    method: Method | None = None  # as the user set it
    train: TrainSettings = TrainSettings()

    @property
    def chosen_method(self) -> Method:
        return self.method or next(iter(self.methods))

    @property
    def is_encoded(self) -> bool:
        return self.chosen_method != "generate"

    @property
    def is_fitted(self) -> bool:
        return self.chosen_method in ("probe", "finetune")

    @property
    def decoding(self) -> Decoding:
        return Decoding(0 if self.is_encoded else self.max_new_tokens)

    @property
    def parser_settings(self) -> Mapping[str, str]:
        labels = self.from_data.labels
        return {"classes": f"{len(labels)},{short(digest(labels))}"} if labels else {}

    @property
    def head_labels(self) -> Texts:
        """What a checkpoint's own classifier must tell apart; nothing for a regression."""
        return ()

    @property
    def method_caveats(self) -> Texts:
        """How the method and its settings depart from the paper's."""
        return ()

    def lack_of_source(self, has_answers: bool) -> str | None:
        """Why the benchmark cannot run without data=."""
        return None

    def lack_of_names(self) -> str | None:
        """Why the loaded classes cannot go into this method's prompts."""
        return None

    def task(self, training: Samples, digests: Digests) -> tuple[Task, list[Example]]:
        raise NotImplementedError

    def unlearned_classes(self, training: Samples) -> Texts:
        """A note, if some class has no training row. Raises if there is nothing to tell apart."""
        if len(present := {sample.gold for sample in training}) < 2:
            raise BadInput(
                f"The training rows of {self.name} are all of one class. Fitting needs two."
            )
        absent = [label for label in self.from_data.labels if label not in present]
        named = first_few(absent)
        note = f"no training row is of {len(absent):,} of the classes ({named}); they still count"
        return (note,) if absent else ()


def plain_turns(texts: Texts, images: Sequence[str]) -> tuple[Turn, ...]:
    """The second text of a pair has a turn of its own."""
    pictures = (Picture(image) for image in images[:1] if image)
    return (Turn("user", (*pictures, *texts[:1])), *(Turn("user", (text,)) for text in texts[1:]))


def holds_texts(texts: Texts, prompt: str) -> bool:
    return all(holds_question(text, prompt) for text in texts)


def by_class(samples: Samples) -> list[list[AnySample]]:
    """Golds that are no labels, such as numbers, are all of one class."""
    return [*grouped((s.gold if isinstance(s.gold, str) else None, s) for s in samples).values()]


def some_of_each_class(samples: Samples, limit: int | None) -> list[AnySample]:
    """Many files are sorted by class, so their first rows would all have one label."""
    classes = by_class(samples)
    in_turn = [each for turn in zip_longest(*classes) for each in turn if each]
    return in_turn[: limit and max(limit, _LEAST_PER_CLASS * len(classes))]


def examples_of(
    samples: Samples, digests: Digests, target: Callable[[Any], Any], with_texts: bool = True
) -> list[Example]:
    """The examples are sorted by content, so that the order of a file's rows changes no fit. An
    image keeps its name only if no image was read, and then nothing is fitted."""
    examples = (
        Example(Item(digests.get(s.image, s.image), s.query if with_texts else ()), target(s.gold))
        for s in samples
    )
    return sorted(examples, key=lambda each: (each.item.image, each.item.texts, each.target))
