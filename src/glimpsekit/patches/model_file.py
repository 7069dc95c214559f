"""The patch model's file: settings in the header, and each mixture's arrays under a prefix."""

from dataclasses import asdict

import numpy as np

from glimpsekit import gmm
from glimpsekit.errors import InputError
from glimpsekit.patches.calibration import WEIGHTS
from glimpsekit.patches.densities import Densities
from glimpsekit.patches.features import FRONT_END
from glimpsekit.patches.mixed import MixedModel
from glimpsekit.patches.settings import Settings
from glimpsekit.storage import PathLike, load_model, save_model

KIND, VERSION = "patch model", 1


def write(path: PathLike, settings: Settings, clean: Densities, mixed: MixedModel | None) -> None:
    """Write the parts of a model atomically."""
    header: dict = {"front_end": FRONT_END, "settings": asdict(settings)}
    arrays = {"calibration": mixed.weights} if mixed else {}
    for name, densities in {"clean": clean, "mixed": mixed.densities if mixed else {}}.items():
        header[name] = {}
        for patch, density in densities.items():
            header[name][patch.centre], parts = density.to_parts(f"{name}.{patch.centre}.")
            arrays |= parts
    save_model(path, kind=KIND, version=VERSION, header=header, arrays=arrays)


def read(path: PathLike) -> tuple[Settings, Densities, MixedModel | None]:
    """The inverse of `write`."""
    header, arrays = load_model(path, kind=KIND, version=VERSION)
    try:
        settings = Settings(**header["settings"])
        patches = {str(patch.centre): patch for patch in settings.patches}
        clean, mixed = (
            {
                patches[centre]: gmm.Mixture.from_parts(entry, arrays, f"{name}.{centre}.")
                for centre, entry in header[name].items()
            }
            for name in ("clean", "mixed")
        )
        if (
            header["front_end"] != FRONT_END
            or not clean
            or (mixed and mixed.keys() != clean.keys())
        ):
            raise ValueError("the parts do not belong together")
        if not mixed:
            return settings, clean, None
        weights = np.asarray_chkfinite(arrays["calibration"]).reshape(len(mixed), WEIGHTS)
    except (KeyError, ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is a damaged patch model; train or copy it again") from error
    return settings, clean, MixedModel(mixed, weights)
