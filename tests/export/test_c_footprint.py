"""What the C source asks of a small machine: flash, stack, headers and libraries."""

import re
import shutil
import subprocess
import sys
from typing import NamedTuple

import numpy as np
import pytest

import eigenmlp as em

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads ELF files with binutils")
BUILDS = {
    "gcc": ["gcc"],
    "gcc without vectors": ["gcc", "-DMODEL_NO_VECTORS"],
    "clang": ["clang"],
    "cortex-m4": ["arm-none-eabi-gcc", "-ffreestanding", "-mcpu=cortex-m4", "-mfloat-abi=hard"],
}


class Footprint(NamedTuple):
    flash: int
    variables: int
    stack: int  # all frames together
    undefined: list[str]


def output(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.fixture(params=BUILDS.values(), ids=list(BUILDS))
def build(request):
    if not shutil.which(request.param[0]):
        pytest.skip(f"needs {request.param[0]}")
    return request.param


@pytest.fixture
def measure(build, compile_c):
    def run(source, *flags):
        # Some distributions turn the stack protector on, which calls their library.
        flags = "-c", "-fstack-usage", "-fno-stack-protector", *build[1:], *flags
        path = compile_c(source, *flags, compiler=build[0])
        text, data, variables = map(int, output("size", path).splitlines()[1].split()[:3])
        frames = re.findall(r"\t(\d+)\t", path.with_suffix(".su").read_text())
        undefined = output("nm", "--undefined-only", path).split()[1::2]
        return Footprint(text + data, variables, sum(map(int, frames)), undefined)

    return run


def promised(source, resource):
    return int(re.search(rf"{resource}: up to ([\d,]+) bytes", source)[1].replace(",", ""))


@pytest.mark.parametrize(("weights", "limit"), [(None, 52_000), ("int8", 16_000)])
@pytest.mark.parametrize(("task", "activation"), [("regression", "relu"), ("binary", "gelu")])
def test_600_20_1_is_little_more_than_its_weights(
    measure, fitted, task, activation, weights, limit
):
    model, _ = fitted(task, np.float32, 600, hidden_layer_sizes=(20,), activation=activation)
    assert measure(em.to_c(model, weights=weights), "-Os").flash < limit


@pytest.mark.parametrize("weights", [None, "int8"])
@pytest.mark.parametrize("kind", ["linear", "deep", "scaled"])
def test_the_first_comment_is_true(measure, fitted, scaled, kind, weights):
    if kind == "scaled":
        model = scaled("poisson_outputs", np.float32, 70)[0]
    elif kind == "deep":
        hidden = 300, 5, 9, 3
        model, _ = fitted("many_classes", np.float32, hidden_layer_sizes=hidden, activation="tanh")
    else:
        model, _ = fitted("regression", np.float32, hidden_layer_sizes=())
    source = em.to_c(model, weights=weights)
    used = measure(source, "-Os")
    assert 0 <= promised(source, "flash") - used.flash < 4000
    assert 0 <= promised(source, "stack") - used.stack < 1500
    assert (used.variables, used.undefined) == (0, [])


@pytest.mark.parametrize("weights", [None, "int8"])
def test_it_needs_only_the_compilers_headers(measure, build, fitted, weights):
    model, _ = fitted("poisson_outputs", np.float32, hidden_layer_sizes=(9,), activation="gelu")
    source = em.to_c(model, weights=weights)
    headers = output(build[0], "-print-file-name=include").strip()
    assert (
        measure(source, "-Os", "-ffreestanding", "-nostdinc", "-isystem", headers).undefined == []
    )
    assert measure(source, "-O2").undefined == []
