"""Merges a PEFT adapter into its base, whole or not at all. The result is an ordinary model, so it
takes the same paths as any other."""

from pathlib import Path
from typing import Any

import torch

from eyechart.core.errors import BadInput, describe
from eyechart.core.settings import ModelSettings
from eyechart_models.hardware import is_out_of_memory


def merge_adapter(model: Any, adapter: Path, settings: ModelSettings) -> Any:
    try:
        return _merge(model, str(adapter))
    except Exception as error:  # PEFT raises whatever its layers do
        if is_out_of_memory(error):
            raise
        cause = str(error) if isinstance(error, BadInput) else describe(error)
        cause = " ".join(cause.split())[:400].rstrip(".")
        raise BadInput(
            f"Cannot merge the adapter {settings.path}: {cause}. If it was trained on another "
            "base, set model.base. Or merge it with its training code, and name the result."
        ) from None


def _merge(model: Any, adapter: str) -> Any:
    from peft import PeftConfig, PeftModel, load_peft_weights
    from peft.tuners.lora import LoraLayer

    if any(weight.is_meta for weight in model.parameters()):
        raise BadInput("some of its base's weights are offloaded, for lack of memory")
    if getattr(model, "is_quantized", False):
        model = model.dequantize()  # or the sum would be quantised again, and lose the adapter
    _fit_vocabulary(model, load_peft_weights(adapter, device="cpu"))
    frozen = {name for name, weight in model.named_parameters() if not weight.requires_grad}
    wrapped = PeftModel(model, PeftConfig.from_pretrained(adapter))
    report = wrapped.load_adapter(
        adapter, "default", torch_device="cpu", strict_adapter_check="ignore"
    )
    if unused := report.unexpected_keys:
        raise BadInput(f"no layer takes {len(unused):,} of its weights (first: {unused[0]})")
    if lacking := report.missing_keys:
        raise BadInput(f"it lacks {len(lacking):,} of its weights (first: {lacking[0]})")
    for layer in _embeddings(model):
        # Merged into a weight that both share, what was learnt for one would change the other.
        if isinstance(layer, LoraLayer):
            plain = layer.get_base_layer()
            plain.weight = torch.nn.Parameter(plain.weight.detach().clone())
    model = wrapped.merge_and_unload(safe_merge=True)
    for name, weight in model.named_parameters():  # PEFT froze all, and an encoder may be tuned on
        weight.requires_grad_(name not in frozen)
    if len(both := _embeddings(model)) == 2 and both[0].weight is not both[1].weight:
        for config in (model.config, model.config.get_text_config()):
            config.tie_word_embeddings = False
    return model


def _embeddings(model: Any) -> list[Any]:
    """The input and output embeddings of a model that writes text."""
    head = model.get_output_embeddings()
    return [] if head is None else [model.get_input_embeddings(), head]


def _fit_vocabulary(model: Any, saved: dict[str, Any]) -> None:
    """An adapter that was trained with added tokens brings the embeddings at their new size. The
    model grows only if both are then filled, so that no row stays random."""
    layers = _embeddings(model)
    names = [f"base_model.model.{name}" for name, layer in model.named_modules() if layer in layers]
    under_lora = [saved[key] for name in names if (key := f"{name}.base_layer.weight") in saved]
    found = under_lora + [saved[key] for name in names if (key := f"{name}.weight") in saved]
    fills_both = len(found) == 2 or (under_lora and layers[0].weight is layers[1].weight)
    if fills_both and len(found[0]) != len(layers[0].weight):
        model.resize_token_embeddings(len(found[0]), mean_resizing=False)
