import os
import pickle
from pathlib import Path

import numpy as np
import pytest

from glimpsekit import storage
from glimpsekit.errors import InputError, MissingExtraError, import_extra

WEIGHTS = np.arange(6.0).reshape(2, 3)


@pytest.fixture
def model(tmp_path):
    path = tmp_path / "my.model"
    storage.save_model(path, kind="toy", version=2, header={"name": "é"}, arrays={"w": WEIGHTS})
    return path


def test_a_failed_write_keeps_the_old_file_and_leaves_nothing(tmp_path):
    path = tmp_path / "a.txt"
    storage.write_text(path, "old é\r\n")
    with pytest.raises(KeyboardInterrupt), storage.atomic_path(path) as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert path.read_bytes() == "old é\r\n".encode() and list(tmp_path.iterdir()) == [path]


def test_a_link_is_written_through_and_a_folder_is_refused(tmp_path):
    (tmp_path / "latest").symlink_to(tmp_path / "a.txt")
    storage.write_text(tmp_path / "latest", "new")
    assert (tmp_path / "latest").is_symlink() and (tmp_path / "a.txt").read_text() == "new"
    with pytest.raises(InputError, match="is a folder"):
        storage.write_text(tmp_path, "")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="no named pipes")
def test_a_pipe_is_never_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="a device or a pipe"):
        storage.write_text(tmp_path / "pipe", "")
    assert (tmp_path / "pipe").is_fifo()


def test_an_output_is_never_an_input_under_any_name(model, monkeypatch):
    monkeypatch.chdir(model.parent)
    Path("soft").symlink_to(model)
    Path("hard").hardlink_to(model)
    for name in ("my.model", "soft", "hard", f"../{model.parent.name}/my.model"):
        with pytest.raises(InputError, match="is also an input"):
            storage.refuse_overwrite([None, name], [None, model])
    with pytest.raises(InputError, match="two outputs"):
        storage.refuse_overwrite(["new", f"../{model.parent.name}/new"], [])
    storage.refuse_overwrite(["new", "hard"], ["missing"])


def test_a_fingerprint_follows_content_and_files(model):
    before = storage.fingerprint(model, {"a": WEIGHTS, "b": np.float32(1)})
    assert before == storage.fingerprint(model, {"b": 1.0, "a": WEIGHTS.copy()})
    assert before != storage.fingerprint(model, {"b": 1.0, "a": WEIGHTS.reshape(3, 2)})
    model.write_text("changed")
    assert before != storage.fingerprint(model, {"b": 1.0, "a": WEIGHTS})


def test_a_model_comes_back_in_a_later_release_and_opens_in_numpy(model):
    header, arrays = storage.load_model(model, kind="toy", version=3)
    assert header == {"name": "é", "kind": "toy", "format_version": 2}
    with np.load(model) as archive:
        assert np.array_equal(arrays["w"], WEIGHTS) and np.array_equal(archive["w"], WEIGHTS)


def test_another_kind_a_newer_format_and_a_missing_model_are_named(model):
    for path, kind, version, cause in (
        (model, "detector", 2, "holds a toy, not a detector"),
        (model, "toy", 1, "format 2.*upgrade"),
        (model.with_name("gone"), "toy", 2, "no such model file"),
    ):
        with pytest.raises(InputError, match=cause):
            storage.load_model(path, kind=kind, version=version)


def test_cut_foreign_and_pickled_files_are_refused(model):
    whole = model.read_bytes()
    np.savez(model.with_name("plain.npz"), w=WEIGHTS)
    np.savez(model.with_name("objects.npz"), header=np.array([{}]))
    foreign = [model.with_name(name).read_bytes() for name in ("plain.npz", "objects.npz")]
    for content in (b"", whole[:-30], pickle.dumps({}), *foreign):
        model.write_bytes(content)
        with pytest.raises(InputError, match="damaged or is not a glimpsekit model"):
            storage.load_model(model, kind="toy", version=2)


def test_no_damaged_byte_gives_a_crash_or_other_weights(model):
    whole, refused = model.read_bytes(), 0
    for place in range(len(whole)):
        model.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        try:
            _, arrays = storage.load_model(model, kind="toy", version=2)
        except InputError:
            refused += 1
        else:
            assert np.array_equal(arrays["w"], WEIGHTS)
    assert refused > len(whole) / 2


def test_a_missing_extra_names_its_install_line():
    with pytest.raises(MissingExtraError, match=r"pip install.*\[listen\]"):
        import_extra("glimpsekit_absent", "listen")
