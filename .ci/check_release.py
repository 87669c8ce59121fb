"""Checks what a source distribution and an x86-64 Linux wheel hold: check_release.py SDIST WHEEL"""

import sys
import tarfile
import zipfile
from fnmatch import filter as matching


def faults(archive, names, wanted, unwanted):
    missing = [f"{archive} lacks {pattern}" for pattern in wanted if not matching(names, pattern)]
    extra = [f"{archive} holds {name}" for pattern in unwanted for name in matching(names, pattern)]
    return missing + extra


MODULES = ["_core", "_tabular", "_engine_baseline", "_engine_avx2", "_engine_avx512"]

with tarfile.open(sys.argv[1]) as sdist, zipfile.ZipFile(sys.argv[2]) as wheel:
    found = faults(
        "the source distribution",
        sdist.getnames(),
        wanted=["*/third_party/eigen/include/Eigen/Core", "*/third_party/eigen/NOTICE"],
        unwanted=["*.so", "*.pyc", "*/staging/*"],
    ) + faults(
        "the wheel",
        wheel.namelist(),
        wanted=[
            *(f"eigenmlp/{module}.{ending}" for module in MODULES for ending in ("*.so", "pyi")),
            "eigenmlp/py.typed",
            "eigenmlp/eigenmlp-original",
            "eigenmlp/export/model.c.in",
            "eigenmlp/export/table.c.in",
            "eigenmlp/tabular/encodings.h",
            "eigenmlp/original/recorded/glibc.txt",
            "eigenmlp/original/recorded/msvc.txt",
            "*.dist-info/licenses/LICENSE",
            "*.dist-info/licenses/third_party/eigen/NOTICE",
        ],
        unwanted=["*.hpp", "*.cpp", "*.a", "*.pyc", "*Eigen/*", "*tests/*", "*test_*"],
    )
sys.exit("\n".join(found) or None)
