"""BLEU, METEOR, ROUGE-L, CIDEr and SPICE of captions, as pycocoevalcap computes them."""

import re
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any

import numpy as np

from eyechart.core.console import count
from eyechart.core.records import Sample, SignaturePart
from eyechart.metrics import bleu, meteor, spice
from eyechart.metrics.java import check_java, coco_jar, java_command, tool_failed
from eyechart.metrics.tally import Array, Metric, Tally, by_name, share

PTB_JAR = "tokenizer/stanford-corenlp-3.4.1.jar"
NO_ESTIMATE = "CIDEr weighs words by their rarity in all the references, which a draw changes"
ROWS, CIDER, _BLEU, _METEOR = np.s_[0, 1, 2 : 2 + bleu.WIDTH, 2 + bleu.WIDTH :]


def _bleu(order: int, sums: Array) -> Array:
    return bleu.bleu4(sums[..., _BLEU], order)


METRICS = by_name(
    *(Metric(f"bleu{n}", partial(_bleu, n)) for n in (1, 2, 3, 4)),
    Metric("meteor", lambda sums: meteor.meteor(sums[..., _METEOR])),
    share("rouge_l", -1, ROWS),
    share("cider", CIDER, ROWS),
)
_PYCOCOEVALCAP = SignaturePart("", "pycocoevalcap")


def check_tools() -> None:
    check_java()
    for jar in (PTB_JAR, meteor.JAR):
        coco_jar(jar)


def tokenise(texts: Iterable[str]) -> list[str]:
    """COCO's tokenisation: Stanford's PTB tokenizer, lower-cased, without punctuation.
    pycocoevalcap's wrapper writes into its own folder, and lets a carriage return in one text
    shift every later one. This runs its jar with its options, and does neither."""
    from pycocoevalcap.tokenizer.ptbtokenizer import PUNCTUATIONS

    lines = [re.sub(r"[\s\x00-\x1f]+", " ", text) for text in texts]
    tool = ["-cp", str(coco_jar(PTB_JAR)), "edu.stanford.nlp.process.PTBTokenizer"]
    finished = subprocess.run(
        [*java_command(), *tool, "-preserveLines", "-lowerCase"],
        input="\n".join([*lines, "end\n"]).encode(),  # without a last word, empty texts vanish
        capture_output=True,
    )
    tokenised = finished.stdout.decode().rstrip().split("\n")[:-1]
    if finished.returncode or len(tokenised) != len(lines):
        raise tool_failed("The PTB tokenizer", finished.returncode, finished.stderr)
    return [
        " ".join(word for word in line.rstrip().split(" ") if word not in PUNCTUATIONS)
        for line in tokenised
    ]


def tokenise_with_golds(
    said: Sequence[str], samples: Sequence[Sample[Any, Any]]
) -> tuple[list[str], list[tuple[str, ...]]]:
    tokens = iter(tokenise(chain(said, *(sample.gold for sample in samples))))
    return list(islice(tokens, len(said))), [tuple(islice(tokens, len(s.gold))) for s in samples]


def count_captions(
    said: Sequence[str], references: Sequence[Sequence[str]], align: meteor.Align | None
) -> Array:
    """Gives a row for each tokenised caption. CIDEr weighs words by their rarity among these
    references. METEOR's columns are there only with `align`."""
    from pycocoevalcap.cider.cider import Cider

    candidates = {index: [text] for index, text in enumerate(said)}
    _, ciders = Cider().compute_score(dict(enumerate(map(list, references))), candidates)
    columns = [np.ones(len(said)), ciders, list(map(bleu.count_ngrams, said, references))]
    return np.column_stack([*columns, align(said, references)] if align else columns)


def tally_captions(
    subset: str,
    samples: Sequence[Sample[Any, Any]],
    counts: Array,
    names: list[str],
    method: SignaturePart = _PYCOCOEVALCAP,
) -> Tally:
    metrics = {name: METRICS[name] for name in names}
    notes = {"cider": "CIDEr is always 0 on one sample"} if len(samples) == 1 else {}
    return Tally(subset, "official", samples, counts, metrics, frozenset(names), method, notes)


def tally_as_coco(
    subset: str, samples: Sequence[Sample[Any, Any]], answers: Sequence[str], with_spice: bool
) -> Iterator[Tally]:
    """Every metric. SPICE has a tally of its own, so that the others stand if it cannot run."""
    from pycocoevalcap.rouge.rouge import Rouge

    said, references = tokenise_with_golds(answers, samples)
    pairs = list(zip(said, references, strict=True))
    with meteor.meteor_aligner() as align:
        counts = count_captions(said, references, align)
    counts = np.column_stack([counts, [Rouge().calc_score([one], refs) for one, refs in pairs]])
    yield (others := tally_captions(subset, samples, counts, list(METRICS)))
    if with_spice:
        found = spice.spice_or_failure(pairs)
        unread = len({*found.shortened, *found.unparsed})
        note = f"SPICE could not parse all of {count(unread, 'caption')}"
        yield replace(
            others,
            statistics=np.array([(1, found.scores.get(pair, 0) / 100) for pair in pairs]),
            metrics=by_name(share("spice", 1, 0)),
            headlines=frozenset(["spice"]),
            notes={"spice": note} if unread else {},
            withheld=found.failure,
            sources=(SignaturePart("", spice.NAME),),
        )
