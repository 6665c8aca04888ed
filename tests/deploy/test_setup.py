"""The Makefile's refusal of a wrong Python, and CI's refusal of skipped tests."""

import os
import subprocess
import sys

import pytest

from tests.deploy.places import ROOT, program


@pytest.mark.parametrize("version", [(3, 10, 4), (3, 14, 0), None])
def test_make_names_the_pythons_that_it_needs(tmp_path, version):
    python = tmp_path / "python"
    if version:
        python.write_text(
            f"#!{sys.executable}\nimport sys\nsys.version_info = {version}\n"
            "report = 'Python %d.%d.%d' % sys.version_info\n"
            "exec(sys.argv[2]) if sys.argv[1] == '-c' else print(report)"
        )
        python.chmod(0o755)
    command = [program("make"), "demo", f"PYTHON={python}", f"VENV={tmp_path / 'venv'}"]
    env = os.environ | {"MAKEFLAGS": ""}  # not those of the make that runs the tests
    done = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)
    found = f"Python {version[0]}.{version[1]}" if version else "missing"
    assert done.returncode != 0
    assert f"needs Python 3.11, 3.12 or 3.13, but {python} is {found}" in done.stderr
    assert not (tmp_path / "venv").exists()


@pytest.mark.parametrize(
    "source",
    [
        "def test_b(): pytest.skip('no such program')",
        "@pytest.mark.skipif(True, reason='no such program')\ndef test_b(): pass",
        "pytest.importorskip('absent_module', reason='no such program')",
    ],
)
def test_the_plugin_fails_every_kind_of_skip(tmp_path, source):
    (tmp_path / "test_a.py").write_text("def test_a(): pass")
    (tmp_path / "test_b.py").write_text(f"import pytest\n{source}")

    def run(*options):
        command = [sys.executable, "-m", "pytest", "--disable-plugin-autoload", *options, tmp_path]
        return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)

    assert run().returncode == 0
    strict = run("-p", "tests.deploy.no_skips")
    assert strict.returncode != 0
    assert "No test may skip in this run. Skipped: no such program" in strict.stdout
