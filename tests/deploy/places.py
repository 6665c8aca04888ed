"""Where the deployment's files and programs are."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
RULES = ROOT / "deploy/prometheus/rules.yml"


def program(name):
    """From the PATH, or from where .ci/run puts conda-forge's programs."""
    found = shutil.which(name, path=f"{os.environ['PATH']}{os.pathsep}{ROOT / '.tools/bin'}")
    return found or pytest.skip(f"{name} is not installed")
