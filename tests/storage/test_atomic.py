"""Whatever befalls a save, the earlier file stays whole."""

import errno
import os
import signal
import stat
import subprocess
import sys

import pytest

import eigenmlp as em

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX limits, links and modes")


@pytest.fixture
def model(rows):
    return em.MLPClassifier((50,), max_iter=1, random_state=0).fit(*rows)


@pytest.fixture
def earlier(path, rows):
    em.save(em.MLPClassifier((2,), max_iter=1).fit(*rows), path)
    return path.read_bytes()


# Under a limit on the size of files, the kernel fails the write, or kills the writer in it.
LIMITED_SAVE = """
import resource, signal, sys
from eigenmlp import load, save
model = load(sys.argv[1])
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))
try:
    save(model, sys.argv[2])
except OSError as error:
    print(error, flush=True)
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
save(model, sys.argv[2])
"""


@posix
def test_a_write_that_fails_and_one_that_is_killed(model, earlier, path):
    source = path.with_name("source")
    em.save(model, source)
    command = [sys.executable, "-c", LIMITED_SAVE, source, path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert f"{os.strerror(errno.EFBIG)}: '{path}'" in done.stdout
    assert done.returncode == -signal.SIGXFSZ
    assert path.read_bytes() == earlier
    # Only the killed save could not clear up, and it does not hinder the next.
    assert [draft.stat().st_size for draft in path.parent.glob(".eigenmlp-*.tmp")] == [5000]
    em.save(model, path)
    assert path.read_bytes() == source.read_bytes()


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space"), KeyboardInterrupt()])
def test_a_full_disk_or_ctrl_c_at_the_last_moment(model, earlier, path, monkeypatch, failure):
    def fail(descriptor):
        raise failure

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(type(failure)):
        em.save(model, path)
    assert [file.read_bytes() for file in path.parent.iterdir()] == [earlier]


@posix
def test_links_and_permissions_are_kept(model, earlier, path):
    plain = path.with_name("plain")
    plain.touch()
    assert path.stat().st_mode == plain.stat().st_mode
    path.chmod(0o640)
    link = path.with_name("latest")
    link.symlink_to(path.name)
    em.save(model, link)
    assert link.is_symlink()
    assert em.load(path).hidden_layer_sizes == (50,)
    assert stat.S_IMODE(path.stat().st_mode) == 0o640


def test_a_read_only_file_is_left_alone(model, earlier, path, monkeypatch):
    path.chmod(0o444)
    if os.access(path, os.W_OK):  # as root
        monkeypatch.setattr(os, "access", lambda *arguments: False)
    with pytest.raises(PermissionError):
        em.save(model, path)
    assert path.read_bytes() == earlier


@posix
def test_places_that_cannot_take_a_file(model, tmp_path):
    with pytest.raises(FileNotFoundError, match="absent/model'"):
        em.save(model, tmp_path / "absent" / "model")
    for folder in (tmp_path, f"{tmp_path}/new/"):
        with pytest.raises(IsADirectoryError):
            em.save(model, folder)
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(ValueError, match="not a regular file"):
        em.save(model, tmp_path / "pipe")
    assert [file.is_fifo() for file in tmp_path.iterdir()] == [True]
