"""Signatures. They are read from the artifacts, so they tell what ran, not what is now set."""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence

from eyechart.benchmarks.base import AnySample, Benchmark
from eyechart.benchmarks.data import by_subset
from eyechart.benchmarks.encodable import Encodable
from eyechart.core.digests import digest, short
from eyechart.core.reasoning import has_reasoning
from eyechart.core.records import (
    Caveat,
    Decoding,
    GenerationInfo,
    ModelIdentity,
    Outcome,
    ParsingInfo,
    SignaturePart,
    Subset,
    Wording,
    codec,
    served_as,
    skim_request,
)
from eyechart.metrics.tally import RESAMPLES, Tally
from eyechart.store.artifacts import Artifact
from eyechart.store.earlier_releases import caveat_of, parts_of, read_generation

Pairs = list[tuple[str, str]]
_LONGEST_SETTING = 200
_MONTH, _DAY = "(?:0[1-9]|1[0-2])", "(?:0[1-9]|[12][0-9]|3[01])"
# What may follow a model's name: @main, :latest, -2024-08-06, -1106, -2407, -09-2025 or -001.
_RELEASE = re.compile(
    rf"|@\S+|:latest|-(?:(?:20\d\d-?)?{_MONTH}-?{_DAY}|2\d{_MONTH}|{_MONTH}-20\d\d|00\d\d?)"
)


def method_of(benchmark: Benchmark, generated: Artifact | None) -> str | None:
    """The method of answers made elsewhere, or not yet made, is only what the user says."""
    if not isinstance(benchmark, Encodable):
        return None
    is_ours = generated and not read_generation(generated).imported
    return benchmark.chosen_method if is_ours else benchmark.method


def is_sampled(prompted: Artifact, generated: Artifact) -> bool:
    model = read_generation(generated).model
    if model is None:
        return False
    return bool(prompted.rows("wording", Wording)[0].decoding.temperature) or _by_options(model)


def _by_options(model: ModelIdentity | None) -> bool:
    """Whether backend.options sets a temperature. With a null one, a server takes its own."""
    return bool(model and model.settings.get("options", {}).get("temperature", 0) != 0)


def caveats_by_subset(
    benchmark: Benchmark, loaded: Artifact, prompted: Artifact, generated: Artifact
) -> dict[str, list[Caveat]]:
    """What keeps each subset's answers from comparing with published ones, however they score."""
    general: list[str] = []
    if benchmark.demands_greedy and is_sampled(prompted, generated):
        general.append("the answers are sampled, and the protocol is greedy")
    if isinstance(benchmark, Encodable):
        general += benchmark.method_caveats
        model = read_generation(generated).model
        if benchmark.is_encoded and model and (changed := model.settings.get("processor")):
            general.append(f"model.processor changes {', '.join(sorted(changed))}")
    shared = [Caveat("protocol", why) for why in general]
    subsets = loaded.each("subsets", Subset)
    caveats = {each.name: [*map(caveat_of, each.caveats), *shared] for each in subsets}
    if "caveats" in generated.manifest.tables:  # imported answers brought them along
        for subset, reason in generated.each("caveats", tuple[str, str]):
            caveats.get(subset, []).append(caveat_of(reason))
    return {name: list(dict.fromkeys(reasons)) for name, reasons in caveats.items()}


class Signer:
    """Signs the scores of one run."""

    def __init__(
        self,
        benchmark: Benchmark,
        parsing: ParsingInfo,
        samples: Sequence[AnySample],
        repeats: Sequence[Mapping[str, Outcome]],
        loaded: Artifact,
        prompted: Artifact,
        generated: Artifact,
    ) -> None:
        generation = read_generation(generated)
        (wording,) = prompted.rows("wording", Wording)
        reported = served_as(outcome for outcomes in repeats for outcome in outcomes.values())
        self.method, self.repeats = method_of(benchmark, generated), len(repeats)
        self.notes = (*generation.notes, *_on_sampling(generation, wording, self.repeats))
        self.judge = parsing.judging.name if parsing.judging else None
        self._name, self._rules = benchmark.name, parsing.rules
        self._data = {subset.name: subset for subset in loaded.each("subsets", Subset)}
        self._checksums = {sample.id: sample.checksum for sample in samples}
        self._caveats = caveats_by_subset(benchmark, loaded, prompted, generated)
        self._model_caveats = list(_mistaken_identity(generation.model, reported))
        if judging := parsing.judging:
            self._model_caveats += _mistaken_identity(judging.identity, judging.served_as)
        if (second := judging or parsing.translating) and (step := benchmark.second_step):
            self._model_caveats += step.caveats(second)

        # The evidence is what the model saw or, for imported answers, all we know: what it wrote.
        evidence: Mapping[str, object]
        if generation.imported:
            texts = [{k: o.output and o.output.text for k, o in each.items()} for each in repeats]
            evidence = {k: [each[k] for each in texts] for k in texts[0]} if texts[1:] else texts[0]
            self._shared: Pairs = [("prompt", "unknown"), ("decoding", "unknown")]
        else:
            evidence = {k: images for k, _, images in map(skim_request, prompted.lines("requests"))}
            self._shared = _asking(generation, wording, self.method)
            self._shared += _model_parts(generation.model, reported)
        self._shared += [*(parsing.settings or parts_of(parsing.parser)), *_second_model(parsing)]
        self._reasoned = {s.subset for s in samples for own in repeats if has_reasoning(own[s.id])}
        self._evidence_name = "answers" if generation.imported else "images"
        self._evidence = {
            subset: digest([(key, evidence[key]) for key in sorted(s.id for s in members)])
            for subset, members in by_subset(samples).items()
        }

    def asked_of(self, names: Collection[str]) -> tuple[int, int]:
        """How many samples these subsets have in the run, and how many before any random draw."""
        asked = sum(self._data[name].samples for name in names)
        return asked, asked + sum(self._data[name].left_out for name in names)

    def checksum_of(self, tally: Tally) -> int:
        return sum(self._checksums[sample.id] for sample in tally.samples)

    def sign(
        self, tally: Tally, names: Collection[str]
    ) -> tuple[tuple[SignaturePart, ...], tuple[Caveat, ...]]:
        """The signature, and the reasons why the score does not compare with published ones.
        `names` are the subsets that its samples are from."""
        subsets = [name for name in self._data if name in names]
        caveats = list(dict.fromkeys(why for name in subsets for why in self._caveats[name]))
        caveats += [Caveat("protocol", why) for why in (*tally.caveats, *self._model_caveats)]
        first = tally.samples[0]
        unit = "groups" if first.group else "images" if first.image else "rows"
        interval = f"bootstrap({'stratified ' if tally.stratum else ''}{unit},{RESAMPLES})"
        (asked, whole), seed = self.asked_of(subsets), self._data[subsets[0]].seed
        if asked < whole:
            interval = f"jackknife({unit},finite)"
            verb = "was" if asked == 1 else "were"
            why = f"{asked:,} of {whole:,} samples ({asked / whole:.1%}) {verb} asked"
            caveats.insert(0, Caveat("estimate", f"{why}, drawn at random with seed={seed}"))
        parts = [
            ("", f"{self._name}/{tally.subset}"),
            ("data", short(digest([self._data[name].digest for name in subsets]))),
            ("n", str(len(tally.samples))),
            ("estimate", f"{asked}/{whole},seed={seed}" if asked < whole else ""),
            ("method", self.method or ""),
            (self._evidence_name, short(digest([self._evidence[name] for name in subsets]))),
            *self._shared,
            ("repeats", str(self.repeats) if self.repeats > 1 else ""),
            ("reasoning", "removed" if self._reasoned.intersection(subsets) else ""),
            ("rule", f"{tally.rule}.v{self._rules[tally.rule]}"),
            *filter(None, (tally.method, *tally.sources)),
            ("ci", interval),
            ("", "not-comparable" if caveats else ""),
        ]
        return tuple(SignaturePart(name, value) for name, value in parts if value), tuple(caveats)


def _asking(generation: GenerationInfo, wording: Wording, method: str | None) -> Pairs:
    """How the model was prompted and decoded, or how an encoder was prompted and fitted."""
    prompt = [("prompt", json.dumps(wording.template, ensure_ascii=False))]
    if method not in (None, "generate"):
        return [*(prompt if wording.template else []), *generation.fitting]
    if wording.system:
        prompt.append(("system", json.dumps(wording.system, ensure_ascii=False)))
    changed = codec(Decoding).dump_python(wording.decoding, exclude_defaults=True)
    changed |= {"reasoning_tokens": wording.reasoning_tokens} if wording.reasoning_tokens else {}
    choice = "sampled" if "temperature" in changed or _by_options(generation.model) else "greedy"
    return [*prompt, ("decoding", ",".join([choice, *(f"{k}={n}" for k, n in changed.items())]))]


def _on_sampling(generation: GenerationInfo, wording: Wording, repeats: int) -> Iterator[str]:
    temperature = 0 if generation.imported else wording.decoding.temperature
    how = f", sampled at temperature {temperature:g}" if temperature else ""
    if repeats > 1:
        yield f"the mean of {repeats} repeats{how}"
    elif temperature:
        yield f"a single draw{how}; sampling.repeats gives the spread"
    elif _by_options(generation.model):
        yield (
            "a single draw at the temperature in backend.options, which the same command only "
            "replays; for more draws, set sampling.temperature and sampling.repeats instead"
        )


def _second_model(parsing: ParsingInfo) -> Pairs:
    judging, translating = parsing.judging, parsing.translating
    if (second := judging or translating) is None:
        return []
    own = _model_parts(second.identity, second.served_as)
    if translating:
        own.append(("prompt", json.dumps(translating.template, ensure_ascii=False)))
    choice = f"temperature={judging.temperature:g}" if judging else "greedy"
    own.append(("decoding", f"{choice},max_new_tokens={second.max_new_tokens}"))
    own.append(("reasoning", "removed" if second.has_reasoned else ""))
    verdicts = f"repeats={judging.repeats},reasks={judging.reasks}" if judging else ""
    parts = ((f"{second.role}_{name}", value) for name, value in own)
    return [(second.role, second.name), *parts, ("verdicts", verdicts)]


def _mistaken_identity(model: ModelIdentity | None, reported: Sequence[str]) -> Iterator[str]:
    """A server may answer to any name. One that adds a date or a revision to ours is fine."""
    asked = ascii(model.settings.get("served", ""))[1:-1] if model else ""
    fits = (name.startswith(asked) and _RELEASE.fullmatch(name, len(asked)) for name in reported)
    if len(reported) > 1 or (asked and not all(fits)):
        yield f"{asked} was asked for, and the server answered as {' and '.join(reported)}"


def _model_parts(model: ModelIdentity | None, reported: Sequence[str]) -> Pairs:
    if model is None:
        return []
    named = {"weights": short(model.weights), "backend": model.backend, "dtype": model.dtype}
    for key, value in sorted(model.settings.items()):
        text = json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        named[key] = text if len(text) <= _LONGEST_SETTING else short(digest(value))
    return [*named.items(), ("served_as", ",".join(reported))]
