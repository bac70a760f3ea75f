import json
import shutil
import subprocess
import sys
import zipfile
from xml.etree import ElementTree

import dogbench
from programs import ROOT, SAMPLE


def test_ros_package_has_the_version_of_the_python_package():
    assert ElementTree.parse(ROOT / "package.xml").findtext("version") == dogbench.__version__


def test_wheel_carries_its_configuration_and_message_definitions(tmp_path):
    source, unpacked = tmp_path / "source", tmp_path / "unpacked"
    shutil.copytree(
        ROOT, source, ignore=shutil.ignore_patterns(".*", "*.egg-info", "run_*_*", "build", "install", "log")
    )
    subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", tmp_path, source], check=True)
    zipfile.ZipFile(next(tmp_path.glob("dogbench-*.whl"))).extractall(unpacked)

    def run(*arguments):
        return subprocess.run(
            [sys.executable, "-m", "dogbench", *arguments], cwd=unpacked, capture_output=True, text=True
        )

    assert str(unpacked / "dogbench" / "share" / "config") in run("list").stderr
    assert json.loads(run("score", SAMPLE, "--json").stdout)["summary"]["delivered"] == 1
