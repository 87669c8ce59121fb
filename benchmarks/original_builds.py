"""Builds of original_program.cpp: our own sources, with other flags or with a deliberate fault."""

import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from eigenmlp.original.experiment import Experiment

ROOT = Path(__file__).parents[1]
SOURCES = ROOT / "cpp/original"


def build(program: Path, flags: Sequence[str] = (), edits: Mapping[str, str] = {}) -> Path:
    """Compile with the package's flags, overridden by `flags`, after `edits` to nn.cpp's text."""
    text = (SOURCES / "nn.cpp").read_text()
    for old, new in edits.items():
        assert old in text, f"nn.cpp no longer has {old!r}"
        text = text.replace(old, new)
    program.with_suffix(".cpp").write_text(text)
    sources = [program.with_suffix(".cpp"), Path(__file__).with_name("original_program.cpp")]
    sources += [SOURCES / name for name in ("crand.cpp", "dataset.cpp", "printout.cpp")]
    usual = ["-std=c++17", "-O3", "-DNDEBUG", "-ffp-contract=off", f"-I{ROOT / 'cpp'}"]
    eigen = ["-isystem", ROOT / "third_party/eigen/include"]
    subprocess.run(["c++", *usual, *flags, *eigen, *sources, "-o", program], check=True)
    return program


def run(program: Path, libc: str, e: Experiment) -> tuple[bytes, float]:
    """What the program printed, and the seconds that its training loop took."""
    arguments = map(str, (libc, e.n_samples, e.n_features, e.hidden, e.epochs, e.alph, e.seed))
    done = subprocess.run([program, *arguments], capture_output=True, check=True)
    return done.stdout, float(done.stderr)
