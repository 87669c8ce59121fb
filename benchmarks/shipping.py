"""Time saving and loading beside pickle, and the exported C beside onnxruntime, on one thread.

Also measure the flash that the exported C takes.
"""

import ctypes
import os
import pickle
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import onnxruntime

import eigenmlp as em
from timing import duration, race, table_head, table_row

ROUNDS = 3
ROWS = 10_000
SMALL_BUILDS = {
    "gcc": "gcc",
    "gcc, no vectors": "gcc -DMODEL_NO_VECTORS",
    "Cortex-M4, no vectors": "arm-none-eabi-gcc -DMODEL_NO_VECTORS -ffreestanding -mcpu=cortex-m4 "
    "-mfloat-abi=hard",
}


def fitted(widths: list[int], activation: str = "relu") -> tuple[em.MLPClassifier, np.ndarray]:
    X = np.random.default_rng(0).normal(size=(ROWS, widths[0])).astype(np.float32)
    y = np.arange(200) % widths[-1]
    model = em.MLPClassifier(widths[1:-1], activation, random_state=0, n_jobs=1)
    return model.partial_fit(X[:200], y, classes=np.unique(y)), X


def time_files(widths: list[int], folder: Path) -> None:
    model, _ = fitted(widths)
    ours, theirs = folder / "model.safetensors", folder / "model.pickle"

    def dump() -> None:
        with theirs.open("wb") as file:
            pickle.dump(model, file, protocol=5)
            file.flush()
            os.fsync(file.fileno())

    saves = race({"eigenmlp": lambda: em.save(model, ours), "pickle": dump}, ROUNDS)
    loads = race(
        {"eigenmlp": lambda: em.load(ours), "pickle": lambda: pickle.loads(theirs.read_bytes())},
        ROUNDS,
    )
    times = [duration(r.median(name)) for r in (saves, loads) for name in ("eigenmlp", "pickle")]
    table_row("-".join(map(str, widths)), f"{ours.stat().st_size / 1e6:.2f} MB", *times)


def time_exports(widths: list[int], activation: str, folder: Path) -> None:
    model, X = fitted(widths, activation)
    source = folder / f"{activation}{widths[0]}.c"
    source.write_text(em.to_c(model))
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(
        em.to_onnx(model).SerializeToString(), settings, providers=["CPUExecutionProvider"]
    )

    def compiled(*flags: str):
        library = source.with_suffix(f".{len(flags)}.so")
        command = [os.environ.get("CC", "cc"), *flags, "-shared", "-fPIC", source, "-o", library]
        subprocess.run(command, check=True)
        function = ctypes.CDLL(library).model_predict_proba
        function.argtypes = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_void_p
        out = np.empty((ROWS, widths[-1]), np.float32)

        def run() -> np.ndarray:
            function(X.ctypes.data, ROWS, out.ctypes.data)
            return out

        return run

    contenders = {
        "plain": compiled("-O2"),
        "native": compiled("-O2", "-march=native"),
        "onnxruntime": lambda: session.run(["probabilities"], {"X": X})[0],
        "eigenmlp": lambda: model.predict_proba(X),
    }
    outcome = race(contenders, ROUNDS)
    for result in outcome.results.values():
        np.testing.assert_allclose(result, outcome.results["eigenmlp"], atol=1e-5)
    times = [duration(outcome.median(name)) for name in contenders]
    table_row("-".join(map(str, widths)), activation, *times)


def measure_flash(widths: list[int], folder: Path) -> None:
    X = np.random.default_rng(0).normal(size=(10, widths[0])).astype(np.float32)
    model = em.MLPRegressor(hidden_layer_sizes=widths[1:-1], random_state=0)
    model.partial_fit(X, X[:, : widths[-1]].squeeze())
    builds = {title: line.split() for title, line in SMALL_BUILDS.items()}
    builds = {title: command for title, command in builds.items() if shutil.which(command[0])}
    source, compiled = folder / "small.c", folder / "small.o"
    table_head(f"Bytes of flash for {'-'.join(map(str, widths))} at -Os", "Weights", *builds)
    for weights in (None, "int8"):
        source.write_text(em.to_c(model, weights=weights))
        sizes = []
        for command in builds.values():
            subprocess.run([*command, "-Os", "-c", source, "-o", compiled], check=True)
            text, data = subprocess.check_output(["size", compiled]).splitlines()[1].split()[:2]
            sizes.append(f"{int(text) + int(data):,}")
        table_row(weights or "float32", *sizes)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        table_head("Files", "Layers", "File", "save", "pickle.dump", "load", "pickle.loads")
        for widths in ([20, 64, 32, 3], [784, 2048, 1024, 10]):
            time_files(widths, Path(name))
        columns = "C, -O2", "C, -O2 -march=native", "onnxruntime", "predict_proba"
        table_head(f"{ROWS:,} rows", "Layers", "Activation", *columns)
        time_exports([20, 64, 32, 3], "relu", Path(name))
        time_exports([20, 64, 32, 3], "tanh", Path(name))
        time_exports([784, 256, 128, 10], "relu", Path(name))
        measure_flash([600, 20, 1], Path(name))


if __name__ == "__main__":
    main()
