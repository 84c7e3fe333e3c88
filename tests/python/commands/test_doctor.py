"""`pinfeed doctor`."""

import json
import os
import subprocess
import sys

import pinfeed as pf


def doctor(*flags, **environment):
    command = [sys.executable, "-m", "pinfeed", "doctor", *flags]
    done = subprocess.run(
        command, env={**os.environ, **environment}, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_it_reports_every_device_with_a_rate_for_each_transfer(tmp_path):
    report = json.loads(doctor("--json", PINFEED_CACHE=str(tmp_path / "new")))
    assert report["simd"]
    assert report["threads"] >= 1
    assert report["cache"] == str(tmp_path / "new")
    assert not any("PINFEED_CACHE" in line for line in report["advice"])
    for found, info in zip(report["devices"], pf.devices(), strict=True):
        assert (found["id"], found["name"], found["driver"]) == (info.id, info.name, info.driver)
        assert found["error"] is None
        assert list(found["gb_per_s"]) == ([] if info.kind == "cpu" else info.transfers)
        assert all(rate > 0 for rate in found["gb_per_s"].values())


def test_its_text_names_the_devices_and_the_cure_for_an_unwritable_cache(tmp_path):
    (tmp_path / "file").touch()  # permissions would not stop root
    text = doctor(PINFEED_CACHE=str(tmp_path / "file" / "cache"))
    for info in pf.devices():
        assert f"{info.id}: {info.name}" in text
    assert "SIMD: " in text
    assert "Set PINFEED_CACHE" in text


def test_it_says_how_to_get_the_back_ends_that_are_missing(tmp_path):
    hidden = {"CUDA_VISIBLE_DEVICES": "", "OCL_ICD_VENDORS": str(tmp_path), "POCL_DEVICES": "none"}
    report = json.loads(doctor("--json", **hidden))
    kinds = {device["kind"] for device in report["devices"]}
    advice = "\n".join(report["advice"])
    assert "cuda" not in kinds
    assert "nvidia-smi" in advice
    # Not every OpenCL driver can be hidden.
    assert ("pocl-opencl-icd" in advice) == ("opencl" not in kinds)
