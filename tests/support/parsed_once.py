"""Hydra parses the same YAML files and interpolations for each of the tests' many commands.
Remembering them by their text cannot hide a changed file, and an error is never remembered."""

import pickle
from functools import cache
from io import TextIOBase

from omegaconf import OmegaConf, base


def remember_parses(patch):
    load, known = OmegaConf.load, {}

    def load_once(file):
        if not isinstance(file, TextIOBase):
            return load(file)
        if (text := file.read()) not in known:
            file.seek(0)
            known[text] = pickle.dumps(load(file))
        return pickle.loads(known[text])  # a copy, as Hydra changes what it loads

    patch.setattr(OmegaConf, "load", staticmethod(load_once))
    patch.setattr(base, "parse", cache(base.parse))
