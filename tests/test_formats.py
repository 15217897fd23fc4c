"""What users stored with an earlier release must go on opening. Never edit tests/formats.

The weights there are a short repeating pattern, so that they compress. See also test_packet.c.
"""

import gzip

import pytest
from conftest import ROOT

FORMATS = ROOT / "tests/formats"


def last_row(text):
    header, *_, last = (line.split(",") for line in text.splitlines())
    return dict(zip(header, map(float, last), strict=True))


def test_a_recording_and_weights_of_version_1_mean_what_they_did(results_of, tmp_path):
    weights = tmp_path / "weights.safetensors"
    weights.write_bytes(gzip.decompress((FORMATS / "weights-1.safetensors.gz").read_bytes()))
    options = ["--method", "neurio", "--weights", weights, "--bfloat16", 0]
    results = results_of(FORMATS / "recording-1", *options)
    stored = last_row((FORMATS / "result-1.csv").read_text())
    assert last_row(results["2.csv"]) == pytest.approx(stored, rel=1e-3, abs=1e-7)
