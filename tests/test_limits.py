"""Past each limit in docs/job-file.md there is a clear refusal, under a cap on memory."""

import subprocess
import sys

import pytest

PROGRAM = """
import resource, struct, sys
from pathlib import Path
import numpy as np
from sklearn.neighbors import KNeighborsClassifier as Knn
from pulse2rtl import InputError, PcaSvm, quantise, read
from pulse2rtl.codegen import Hardware
from pulse2rtl.design import Row, Sum, Term, Window
from pulse2rtl.job import Data
from pulse2rtl.validation import validated

def labelled(count, features, classes=2):
    return np.random.default_rng(0).integers(256, size=(count, features)), np.arange(count) % classes

def compass(samples):
    Path("run.BIN").write_bytes(b"\\xe8\\xca" + struct.pack("<17xI", samples) + bytes(1000))
    return "run.BIN"

used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**29,) * 2)
for statement in sys.argv[1:]:
    try:
        eval(statement)
        print("accepted")
    except Exception as error:
        print(repr(error))
"""
REFUSALS = {
    "Window(10**9, 8)": "1 to 16,384 samples",
    "Window(100, 33)": "1 to 32 bits",
    "Row((1,), shift=10**12)": "shift",
    "Row((1,), bits=10**12)": "bits",
    "Sum(0, (Term(0, 1),), 10**12)": "shift",
    "read(compass(2**32 - 1))": "claims 4,294,967,295 samples",
    "read('run.dat', record_length=2**20 + 1)": "1048576",
    "validated(Data, {'synthetic': 'argon', 'count': 10**7 + 1})": "10000000",
    "PcaSvm().fit(*labelled(400, 9, 40))": "the limit is 32",
    "PcaSvm(components=40).fit(*labelled(400, 90))": "the limit is 4,096",
    "quantise(Knn().fit(*labelled(600_000, 1)), np.zeros((20, 1)))": "524,288 entries",
    "quantise(Knn().fit(*labelled(50, 257)), np.zeros((20, 257)))": "256 features",
    "quantise(Knn(32).fit(*labelled(50, 2)), np.zeros((20, 2)))": "31 neighbours",
    "validated(Hardware, {'lanes': 257})": "256",
}


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    command, home = [sys.executable, "-c", PROGRAM, *REFUSALS], tmp_path_factory.mktemp("limits")
    printed = subprocess.run(command, cwd=home, capture_output=True, text=True, check=True).stdout
    return dict(zip(REFUSALS, printed.splitlines(), strict=True))


@pytest.mark.parametrize("statement", REFUSALS)
def test_past_a_limit_the_refusal_needs_little_memory(outcomes, statement):
    assert outcomes[statement].startswith("InputError")
    assert REFUSALS[statement] in outcomes[statement]
