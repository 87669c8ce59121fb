import pytest

from eigenmlp.cli import main


@pytest.fixture(scope="session")
def model(files, tmp_path_factory):
    """The file that `train` makes of the clean table."""
    path = tmp_path_factory.mktemp("model") / "clean.safetensors"
    assert main(["train", str(files / "clean.csv"), "--target", "left", "--model", str(path)]) == 0
    return path
