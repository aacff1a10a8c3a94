"""Prompt: each sample becomes a request, which names its images by content and holds no gold."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, replace

from eyechart.benchmarks.base import AnySample, Benchmark
from eyechart.benchmarks.encodable import Encodable
from eyechart.core.digests import digest
from eyechart.core.encoding import Example, Task
from eyechart.core.records import (
    ImageFile,
    Picture,
    Request,
    Turn,
    Wording,
    json_lines,
    to_json_lines,
)
from eyechart.core.settings import SamplingSettings, Section, Settings
from eyechart.store.artifacts import Artifact, Tables, by_repeat

Vary = Callable[[Request, AnySample], Request] | None  # how an audit's check changes a request


class RequestOptions(Section):
    """What a command adds to every benchmark's requests."""

    reasoning_tokens: int = 0
    system_prompt: str = ""
    sampling: SamplingSettings = SamplingSettings()

    @classmethod
    def of(cls, benchmark: Benchmark, settings: Settings) -> "RequestOptions":
        if settings.answers or benchmark.is_encoded:
            return cls()
        given, model = settings.sampling, settings.model
        # Our own engines would repeat a greedy answer, for a false spread of 0.
        repeats = 1 if settings.backend.takes_checkpoints else given.repeats
        sampling = given if given.temperature else SamplingSettings(repeats=repeats)
        return cls(
            reasoning_tokens=model.reasoning_tokens,
            system_prompt=model.system_prompt or "",
            sampling=sampling,
        )

    def wording(self, benchmark: Benchmark) -> Wording:
        budget = benchmark.decoding.max_new_tokens + self.reasoning_tokens
        drawing = self.sampling.model_dump(exclude={"repeats"})
        decoding = replace(benchmark.decoding, max_new_tokens=budget, **drawing)
        texts = () if benchmark.is_encoded else (self.system_prompt, benchmark.system)
        return Wording(
            benchmark.template, decoding, self.reasoning_tokens, "\n\n".join(filter(None, texts))
        )

    def missing_from(self, prompted: Artifact) -> str:
        """How stored requests differ, in the keys that this sets."""
        (stored,) = prompted.rows("wording", Wording)
        made = asdict(stored.decoding) | {"repeats": len(prompted.repeats)}
        wanted = self.sampling.model_dump(exclude_defaults=True)
        others = [f"sampling.{key}={made[key]}" for key in wanted if made[key] != wanted[key]]
        if self.reasoning_tokens not in (0, stored.reasoning_tokens):
            others.append(f"model.reasoning_tokens={stored.reasoning_tokens}")
        if self.system_prompt and not f"{stored.system}\n\n".startswith(
            f"{self.system_prompt}\n\n"
        ):
            others.append("another system prompt")
        return " and ".join(others)


def prompt(
    benchmark: Benchmark, loaded: Artifact, options: RequestOptions, vary: Vary = None
) -> Tables:
    digests = {image.name: image.digest for image in loaded.rows("images", ImageFile)}
    wording = options.wording(benchmark)
    system = (Turn("system", (wording.system,)),) if wording.system else ()

    def requests(repeat: int) -> Iterator[object]:
        """Each is a `Prompted` as plain JSON, so that it is serialised once for key and table."""
        decoding = replace(wording.decoding, draw=(repeat, 0))
        for sample in loaded.each("samples", benchmark.sample_type):
            turns = system + benchmark.prompt(sample.query, *sample.images)
            if not digests and (request := Request(turns, decoding)).images:  # no model is asked
                yield {"id": sample.id, "key": "", "request": request.plain()}
            else:
                request = Request(tuple([_by_content(turn, digests) for turn in turns]), decoding)
                plain = (vary(request, sample) if vary else request).plain()
                yield {"id": sample.id, "key": digest(plain), "request": plain}

    repeats = (json_lines(requests(n), object) for n in range(options.sampling.repeats))
    tables = {**by_repeat("requests", repeats), "wording": to_json_lines([wording], Wording)}
    if isinstance(benchmark, Encodable) and benchmark.is_encoded:
        has_training = "training" in loaded.manifest.tables
        if has_training or benchmark.chosen_method in ("head", "zero_shot"):
            training = list(loaded.each("training", benchmark.sample_type)) if has_training else []
            task, examples = benchmark.task(training, digests)
            tables["task"] = to_json_lines([task], Task)
            tables["examples"] = json_lines(examples, Example)
    return tables


def _by_content(turn: Turn, digests: Mapping[str, str]) -> Turn:
    parts = [Picture(digests[p.image]) if isinstance(p, Picture) else p for p in turn.content]
    return Turn(turn.role, tuple(parts))
