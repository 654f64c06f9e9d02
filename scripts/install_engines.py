"""Installs Spark, Flink and Paimon's jars for them into a folder, from pip's and Maven's configured sources."""

import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parent
# Flink has no option that turns its dashboard off, but serves none if these are missing.
DASHBOARD = ("web/", "org/apache/flink/runtime/webmonitor/WebSubmissionExtension")


def remove_dashboard(jar: Path) -> None:
    whole = jar.rename(jar.with_suffix(".whole"))
    with zipfile.ZipFile(whole) as source, zipfile.ZipFile(jar, "w") as target:
        for name in source.namelist():
            if not name.startswith(DASHBOARD):
                target.writestr(name, source.read(name))
    whole.unlink()


def install(folder: Path) -> None:
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-compile"]
    subprocess.run([*pip, "--no-deps", "--target", folder, "-r", SCRIPTS / "engine-requirements.txt"], check=True)
    pom = shutil.copy(SCRIPTS / "engine-jars.xml", folder / "pom.xml")
    subprocess.run(["mvn", "-q", "-B", "-f", pom, "dependency:copy", f"-DoutputDirectory={folder}/jars"], check=True)
    remove_dashboard(next(folder.glob("pyflink/lib/flink-dist-*.jar")))


if __name__ == "__main__":
    destination = Path(sys.argv[1]).absolute()
    destination.parent.mkdir(parents=True, exist_ok=True)
    print("installing Spark and Flink", file=sys.stderr)
    # The folder appears whole or not at all.
    with tempfile.TemporaryDirectory(dir=destination.parent) as scratch:
        install(Path(scratch, "engines"))
        if not destination.exists():
            Path(scratch, "engines").rename(destination)
