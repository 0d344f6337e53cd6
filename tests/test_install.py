"""An installed copy, away from the checkout, has everything that it serves."""

import re
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.request import urlopen

import pytest

from tests.browser.driver import dashboard

ROOT = Path(__file__).parents[1]


def wheel(folder):
    # By way of the source archive, as a release would be built.
    subprocess.run(["uv", "build", "--quiet", "--out-dir", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


def git_url(folder):
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.skipif(shutil.which("uv") is None, reason="needs uv on PATH")
@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_copy_serves_its_assets_and_demos(source, tmp_path):
    target = tmp_path / "installed"
    install = "uv", "pip", "install", "--quiet", "--no-deps", "--python", sys.executable
    subprocess.run([*install, "--target", target, source(tmp_path)], check=True)
    assert [path.name for path in target.glob("*/__init__.py")] == ["__init__.py"]
    # Only the installed copy has this line, so the checkout cannot be what answers.
    with (target / "clusterdeck/assets/layout.css").open("a") as sheet:
        sheet.write("/* installed */")

    with dashboard(tmp_path, PYTHONPATH=str(target)) as base:

        def get(path):
            with urlopen(base + path.lstrip("/")) as response:
                return response.read().decode()

        assets = re.findall(r'"(/?assets/[^"]+)"', get("cluster"))
        assert len(assets) > len(list((ROOT / "assets/js").iterdir()))
        assert any("/* installed */" in text for text in [get(asset) for asset in assets])
        assert len(get("api/map/download?method=pca&data=penguins").splitlines()) == 345
