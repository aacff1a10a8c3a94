"""Tiny encoders, with data for all of FLAVA's tasks."""

from support import flava_data
from support.tiny_encoders import ENCODERS, save_encoder


def write_root(folder, *models):
    flava_data.write_flava(folder / "data")
    for task, (name, *_) in flava_data.GLUE.items():  # enough rows to tell the cue from the rest
        flava_data.write_glue(folder / "data/glue" / name, task, train=120)
    for name in models:
        save_encoder(ENCODERS[name], folder / name)
    return folder


def using(root, name):
    return ["model=hf", f"model.path={root / name}", f"model.name={name}", f"data={root}/data"]
