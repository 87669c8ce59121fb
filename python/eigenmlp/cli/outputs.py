"""What a command may write, checked before the time is spent."""

import os
from collections.abc import Mapping, Sequence


def check_outputs(model: str, plot: str | None, inputs: Sequence[str]) -> None:
    """Refuse a file that could not be saved, or that would replace something of another kind."""
    from eigenmlp.storage.container import is_model_file

    taken = dict.fromkeys(inputs, "the table")
    check_output("--model", model, taken)
    if plot is not None:
        check_output("--plot", plot, taken | {model: "the model"})
    if os.path.exists(model) and os.path.getsize(model) and not is_model_file(model):
        raise ValueError(
            f"--model {model} would overwrite a file that is not a model file. "
            "Choose another name, or delete that file first"
        )


def check_output(option: str, path: str, taken: Mapping[str, str]) -> None:
    """`taken` has the files that must stay, and what each is."""
    from eigenmlp.storage.atomic import check_replaceable

    for other, role in taken.items():
        if _same_file(path, other):
            raise ValueError(f"{option} {path} would overwrite {role}")
    try:
        check_replaceable(path)
    except IsADirectoryError:
        raise ValueError(f"{option} {path} is a folder; name a file") from None


def _same_file(first: str, second: str) -> bool:
    if os.path.exists(first) and os.path.exists(second):
        return os.path.samefile(first, second)
    return os.path.realpath(first) == os.path.realpath(second)
