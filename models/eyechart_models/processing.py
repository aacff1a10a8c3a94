"""Requests into model inputs and tokens into outputs, in one way for both engines."""

import copy
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from PIL.Image import Image
from transformers import AutoProcessor, GenerationConfig
from transformers.utils import logging

from eyechart.core.console import say
from eyechart.core.errors import BadInput, Problems, describe, unknown
from eyechart.core.reasoning import opens_reasoning
from eyechart.core.records import Output, Picture, Request, Turn
from eyechart.core.settings import ModelSettings
from eyechart_models.families import family_of
from eyechart_models.tensors import Inputs

_QWENS = {"qwen2_vl", "qwen2_5_vl", "qwen3_vl"}  # they write boxes alike, in different frames
_PROMPT_ENDING = 16  # tokens, enough for a tag that opens reasoning
_NO_SYSTEM = "so it takes no system prompt. Leave that out, or use a template that shows it."


class Processing:
    def __init__(self, checkpoint: Path, config: Any, model: ModelSettings) -> None:
        self.config = config
        self.family = family_of(config)
        self.processor = _load_processor(checkpoint, model)
        self.template = _chat_template(self.processor, config, model)
        self._template_options = model.template_options
        self.sees = hasattr(self.processor, "image_processor")
        self._tokenizer = tokenizer = self.processor.tokenizer if self.sees else self.processor
        # A decoder continues from the last column; an encoder counts positions from the first.
        self.pads_in_front = not config.is_encoder_decoder
        tokenizer.padding_side = "left" if self.pads_in_front else "right"
        if tokenizer.pad_token is None:
            tokenizer.pad_token = tokenizer.eos_token
        self.pad_token: int = tokenizer.pad_token_id
        self.stop_tokens = _stop_tokens(checkpoint, config, tokenizer)
        # Inputs are prepared in another thread, and one tokenizer cannot serve two at once.
        self._decoder = copy.deepcopy(tokenizer)
        self._special = {
            index for index, token in tokenizer.added_tokens_decoder.items() if token.special
        } | set(tokenizer.all_special_ids)
        if model.dialect != config.model_type and {str(model.dialect), config.model_type} < _QWENS:
            say(
                f"Warning: {model.name} is a {config.model_type}, with the dialect {model.dialect}."
            )
        if model.dialect not in (None, "llava_1_5", "shikra") and self.sees and self.crops:
            say(
                f"Note: the processor of {model.name} crops images that are not square. Boxes will "
                "be off, unless the dialect pads them first (as llava_1_5 and shikra do)."
            )

    @property
    def crops(self) -> bool:
        is_set = getattr(self.processor.image_processor, "do_center_crop", False)
        return bool(is_set and not self.family.encode)

    def render(self, request: Request) -> str:
        """The request in the checkpoint's chat template or, if it has none, as bare text."""
        if request.is_begun:
            *earlier, begun = request.turns
            return self.render(Request(tuple(earlier), request.decoding)) + str(begun.content[0])
        system = next((turn.content for turn in request.turns if turn.role == "system"), ())
        if system and request.images and (not self.template or self.family.encode):
            raise BadInput(f"this model continues bare text after an image, {_NO_SYSTEM}")
        if not self.template:
            places_images = self.config.is_encoder_decoder or hasattr(
                self.processor, "num_query_tokens"
            )
            marker = "" if places_images else str(getattr(self.processor, "image_token", ""))
            return " ".join(
                "".join(marker if isinstance(part, Picture) else part for part in turn.content)
                for turn in request.turns
            )
        text = self._in_template(map(self._with_images_in_place, request.turns))
        # A template that expects a plain text there would print the list of parts.
        if any(str(part).strip() not in text or str(_chat_part(part)) in text for part in system):
            raise BadInput(f"this chat template does not pass on a system turn, {_NO_SYSTEM}")
        return text

    def _with_images_in_place(self, turn: Turn) -> Turn:
        """LLaVA's templates move every image to the front. One that follows text is therefore
        written into that text, as the processor's own token."""
        start = next((n for n, part in enumerate(turn.content) if isinstance(part, str)), 0)
        rest = turn.content[start:]
        is_mixed = len({isinstance(part, str) for part in rest}) > 1
        if not (is_mixed and self.sees and self._moves_images):
            return turn
        token = str(self.processor.image_token)
        text = "".join(part if isinstance(part, str) else token for part in rest)
        return Turn(turn.role, (*turn.content[:start], text))

    @cached_property
    def _moves_images(self) -> bool:
        before, after = Turn("user", (Picture(""), "text")), Turn("user", ("text", Picture("")))
        return self._in_template([before]) == self._in_template([after])

    def _in_template(self, turns: Iterable[Turn]) -> str:
        messages = [{"role": turn.role, "content": self._chat_content(turn)} for turn in turns]
        text: str = self.processor.apply_chat_template(
            messages,
            chat_template=self.template,
            **{"add_generation_prompt": True, "tokenize": False} | self._template_options,
        )
        return text

    def _chat_content(self, turn: Turn) -> object:
        if self.sees:
            return [_chat_part(part) for part in turn.content]
        if not all(isinstance(part, str) for part in turn.content):
            raise BadInput("this model takes no images")
        return "".join(map(str, turn.content))

    def has_start_token(self, text: str) -> bool:
        """If the template wrote it, the tokenizer must not add another."""
        start = self._tokenizer.bos_token
        return bool(start) and text.startswith(start)

    def encode(self, requests: Sequence[Request], images: Sequence[Sequence[Image]]) -> Inputs:
        """A family with an encoding of its own takes one request at a time."""
        if self.family.encode:
            (request,), (shown,) = requests, images
            return self.family.encode(self, request, shown)
        texts = [self.render(request) for request in requests]
        options: dict[str, Any] = {"padding": True, "return_tensors": "pt"}
        if self.has_start_token(texts[0]):
            options["add_special_tokens"] = False
        if any(images):
            options["images"] = [list(group) for group in images]
        inputs = dict(self.processor(text=texts, **options))
        inputs.pop("labels", None)  # PaliGemma's, for training
        return inputs

    @contextmanager
    def encoder_for(self, images: Sequence[Image]) -> Iterator[Callable[[Request], Inputs]]:
        """Encodes requests that all show these images, which are processed only for the first."""
        if not (images and self.sees):
            yield lambda request: self.encode([request], [images])
            return
        image_processor = self.processor.image_processor
        preprocess = image_processor.preprocess
        processed: list[Any] = []  # one request may take several calls, as with Kosmos-2
        calls = 0

        def preprocess_once(*args: Any, **kwargs: Any) -> Any:
            nonlocal calls
            if calls == len(processed):
                processed.append(preprocess(*args, **kwargs))
            calls += 1
            return copy.copy(processed[calls - 1])  # processors pop keys from it

        def encode(request: Request) -> Inputs:
            nonlocal calls
            calls = 0
            return self.encode([request], [images])

        image_processor.preprocess = preprocess_once
        try:
            yield encode
        finally:
            del image_processor.preprocess

    def seen_size(self, inputs: Inputs) -> tuple[int, int] | None:
        """The last image's width and height after resizing; of one tile, for a model that tiles."""
        if (grids := inputs.get("image_grid_thw")) is not None:
            patch = self.processor.image_processor.patch_size
            _, rows, columns = grids[-1].tolist()
            return columns * patch, rows * patch
        shape: Sequence[int] = getattr(inputs.get("pixel_values"), "shape", ())
        return (shape[-1], shape[-2]) if len(shape) >= 4 and shape[-3] == 3 else None

    def measure(self, image: Image) -> tuple[int, int] | None:
        return self.seen_size(self.processor.image_processor([image], return_tensors="pt"))

    def output(
        self,
        tokens: Sequence[int],
        prompt: Sequence[int],
        seen_size: tuple[int, int] | None,
        cached_tokens: int | None = None,
    ) -> Output:
        """`tokens` are the new ones. The first stop token ends them; padding may follow it."""
        end = next((i for i, token in enumerate(tokens) if token in self.stop_tokens), None)
        kept = list(tokens[:end])
        text = self._decoder.decode(
            kept, skip_special_tokens=False, clean_up_tokenization_spaces=False
        )
        special = self._decoder.convert_ids_to_tokens(sorted(self._special.intersection(kept)))
        ending = [token for token in prompt[-_PROMPT_ENDING:] if token >= 0]  # below 0: an image
        return Output(
            text.strip(),
            finish="length" if end is None else "stop",
            special_tokens=tuple(special),
            seen_size=seen_size,
            prompt_tokens=len(prompt),
            new_tokens=len(kept) + (end is not None),
            cached_tokens=cached_tokens,
            starts_in_reasoning=opens_reasoning(self._decoder.decode(ending)),
        )


def require_room(prompt_tokens: int, request: Request, context: int | None) -> None:
    """An answer that the context cut short would pass for the model's own."""
    budget = request.decoding.max_new_tokens
    if context and prompt_tokens + budget > context:
        raise BadInput(
            f"{prompt_tokens:,} prompt tokens and {budget:,} new ones exceed the context of "
            f"{context:,}; lower max_new_tokens or the image's resolution"
        )


def _chat_template(processor: Any, config: Any, model: ModelSettings) -> Any:
    template = model.chat_template or getattr(processor, "chat_template", None)
    # Jinja would ignore such an option, and the signature would still name it.
    if unused := model.template_options.keys() - re.findall(r"\w+", str(template)):
        raise BadInput(
            f"model.template_options: the chat template of {model.path} does not use "
            f"{', '.join(sorted(unused))}. Check the spelling, or leave it out."
        )
    if model.chat_template == "none":
        return None
    # A text encoder-decoder, such as T5, reads its input and does not continue it.
    reads_text = config.is_encoder_decoder and not hasattr(processor, "image_processor")
    if not (template or reads_text or family_of(config).takes_bare_text):
        raise BadInput(
            f"{model.path} has no chat template, and a chat model answers poorly without its own. "
            "Add its chat_template.jinja, or set model.chat_template=none for a base model."
        )
    return template


def _chat_part(part: str | Picture) -> dict[str, str]:
    return {"type": "image"} if isinstance(part, Picture) else {"type": "text", "text": part}


def _load_processor(checkpoint: Path, model: ModelSettings) -> Any:
    def load(**settings: Any) -> Any:
        try:
            return AutoProcessor.from_pretrained(
                checkpoint, trust_remote_code=model.trust_remote_code, **settings
            )
        except (OSError, ValueError, TypeError, ImportError) as error:
            raise BadInput(
                f"Cannot load the processor of {model.path}: {describe(error)}"
            ) from None

    stock = load()
    if not hasattr(stock, "tokenizer") and not hasattr(stock, "pad_token"):
        raise BadInput(f"{model.path} does not write text. Name a model that does.")
    if not model.processor or not hasattr(stock, "image_processor"):
        return stock
    # transformers would accept a misspelt setting, and ignore it.
    declared = getattr(getattr(stock.image_processor, "valid_kwargs", None), "__annotations__", {})
    known = {*declared, *stock.image_processor.to_dict(), *vars(stock)}
    problems = Problems()
    for key in model.processor.keys() - known:
        problems.add(f"model.processor: {unknown('setting', key, known)}")
    problems.raise_if_any()
    # The settings were checked above. transformers would warn about those that its video
    # processor does not know, and about Qwen's min_pixels, which no other setting can replace.
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    warnings.filterwarnings("ignore", "Passing `min_pixels`", FutureWarning)
    try:
        return load(**copy.deepcopy(model.processor))
    finally:
        logging.set_verbosity(verbosity)


def _stop_tokens(checkpoint: Path, config: Any, tokenizer: Any) -> frozenset[int]:
    generation = GenerationConfig.from_model_config(config)
    with suppress(OSError):
        generation = GenerationConfig.from_pretrained(checkpoint)
    listed = generation.eos_token_id
    tokens = [*(listed if isinstance(listed, list) else [listed]), tokenizer.eos_token_id]
    return frozenset(token for token in tokens if token is not None)
