"""What a batch analysis is to do with each file, from its arguments or from a manifest."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from glimpsekit.errors import InputError
from glimpsekit.measures.names import MEANINGS
from glimpsekit.tables.table import column_key
from glimpsekit.workflows.analysis import check_mode
from glimpsekit.workflows.batch import Record, Task
from glimpsekit.workflows.manifests import Manifest
from glimpsekit.workflows.sources import Files, Paths, file_seed, stem
from glimpsekit.workflows.staging import Staging, noise_conditions

_OWN_COLUMNS = {*MEANINGS, "audio_channel", "seed", "notes", "reason", "error"}


@dataclass(frozen=True)
class Plan:
    """`mode` is "noise", "clean" or "blind". `carried` are columns copied from a manifest."""

    mode: str
    total: int
    tasks: Callable[[], Iterator[Task]]
    by_snr: bool
    carried: Sequence[str] = ()


class Request:
    """The arguments of a batch analysis that say what each file is set against."""

    def __init__(
        self,
        staging: Staging,
        noise: Paths | None,
        snrs: tuple[float, ...],
        clean: Paths | None,
        seed: int,
    ) -> None:
        self._staging, self._snrs, self._seed = staging, snrs, seed
        self._noises = noise_conditions(noise, staging) if noise else {}
        self._clean: dict[str, list[Path]] = defaultdict(list)
        for name, path in Files(clean) if clean else ():
            self._clean[stem(name).casefold()].append(path)

    def from_files(self, files: Files) -> Plan:
        mode = self._mode(bool(self._noises), bool(self._clean))

        def tasks() -> Iterator[Task]:
            return (self._task(mode, {"name": name, "path": path}) for name, path in files)

        return Plan(mode, len(files), tasks, bool(self._snrs))

    def from_manifest(self, manifest: Manifest) -> Plan:
        if manifest.is_stimulus_set and not self._clean:
            return self._from_stimuli(manifest)
        listed_noise = "noise" in manifest and not self._clean and "clean" not in manifest
        for role, given in (
            ("noise", self._noises),
            ("clean", self._clean),
            ("snr_db", self._snrs),
        ):
            if given and role in manifest:
                raise InputError(f"{role} is both in the manifest and an argument; drop one")
        mode = self._mode(
            bool(self._noises) or listed_noise, bool(self._clean) or "clean" in manifest
        )
        # A column called `Condition` groups the report as `condition` does.
        carried = {
            name: "condition" if column_key(name) == "condition" else name
            for name in manifest.other_columns()
            if column_key(name) not in _OWN_COLUMNS
        }
        labelling = [role for role in ("noise", "snr_db") if role in manifest and mode != "noise"]

        def tasks() -> Iterator[Task]:
            for entry in manifest.entries():
                labels = {label: entry["others"][name] for name, label in carried.items()}
                labels.update({role: entry[role] for role in labelling})
                if listed_noise:
                    entry["noises"] = {entry["noise"]: [manifest.locate(entry["noise"])]}
                if "clean" in manifest:
                    entry["references"] = [manifest.locate(entry["clean"])] * bool(entry["clean"])
                yield self._task(mode, {**entry, "labels": labels})

        by_snr = bool(self._snrs) or "snr_db" in manifest
        return Plan(mode, len(manifest), tasks, by_snr, [*carried.values(), *labelling])

    def _from_stimuli(self, manifest: Manifest) -> Plan:
        """A stimulus set is measured from its recipes, which keep speech and noise apart."""
        if self._noises or self._snrs or self._staging != Staging():
            raise InputError(
                "a stimulus set's manifest says how each file was mixed; give it alone"
            )

        def tasks() -> Iterator[Task]:
            for row in manifest.recipes():
                name = " + ".join(path.name for path in row["noises"])
                details = {"noises": {name: row["noises"]}, "snrs": [row["snr_db"]]}
                details.update(staging=row["staging"], seed=row["seed"])
                yield Task({"file": row["file"]}, (row["path"], *row["noises"]), details)

        aimed = any(row["aimed_gp"] is not None for row in manifest.recipes())
        return Plan("noise", len(manifest), tasks, not aimed)

    def _mode(self, noise: bool, clean: bool) -> str:
        check_mode(noise, bool(self._snrs) or self._staging.binaural, clean)
        return "noise" if noise else "clean" if clean else "blind"

    def _task(self, mode: str, entry: Record) -> Task:
        labels = {"file": entry["name"], **entry.get("labels", {})}
        inputs = [entry["path"]]
        details: Record = {"staging": self._staging}
        if mode == "noise":
            noises = entry.get("noises", self._noises)
            snrs = self._snrs if entry.get("snr_db") is None else [entry["snr_db"]]
            details.update(noises=noises, snrs=snrs, seed=file_seed(self._seed, entry["name"]))
            inputs += [path for group in noises.values() for path in group]
        elif mode == "clean":
            folder, references = self._clean_of(entry["name"])
            labels = {"condition": folder, **labels}
            inputs += entry.get("references", references)
        return Task(labels, tuple(inputs), details)

    def _clean_of(self, name: str) -> tuple[str, list[Path]]:
        """The clean files named as the longest end of `name`, and the folders before that end."""
        parts = stem(name).split("/")
        for start in range(len(parts)):
            if found := self._clean.get("/".join(parts[start:]).casefold()):
                return "/".join(parts[:start]), found
        return "", []
