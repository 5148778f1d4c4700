"""Distinguishes a user's own models from the built-in models of a published release, by their hashes."""

import hashlib
import tomllib
from collections.abc import Mapping
from pathlib import Path

type SectionData = Mapping[str, bytes | memoryview]

_RELEASES = tomllib.loads((Path(__file__).parents[1] / "data/released_models.toml").read_text("utf-8"))


def drop_released_models(sections: SectionData) -> SectionData:
    """Return `sections` without the models that equal a release's built-in ones, so that the current ones apply.

    A model's sections are fitted together, so a model with any changed section is kept whole.
    """
    digests = {name: hashlib.sha256(data).hexdigest() for name, data in sections.items()}
    released_names = {
        name
        for models in _RELEASES.values()
        for model_digests in models.values()
        if all(digests.get(name, digest) == digest for name, digest in model_digests.items())
        for name in model_digests
    }
    return {name: data for name, data in sections.items() if name not in released_names}
