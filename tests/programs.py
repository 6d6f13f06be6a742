"""Programs from outside that some tests need."""

import os
import shutil

import pytest


def needs(*programs):
    """Skips a test where one is missing, but never in CI."""
    missing = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(bool(missing) and not os.environ.get("CI"), reason=f"needs {missing}")
