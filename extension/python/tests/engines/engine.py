"""Runs Spark or Flink in a JVM of its own, behind java/Shell.java."""

import json
import os
import re
import select
import subprocess
from pathlib import Path

# West of UTC, not by whole hours, and with summer time.
ZONE = "America/St_Johns"
TIMEOUT_SECONDS = 300

SHELLS = Path(__file__).parent / "java"
ORACLE = Path(__file__).resolve().parents[4] / "testdata/oracle/src/main"

JARS = {
    "spark": ["pyspark/jars/*.jar", "jars/paimon-spark-*", "jars/jna-*"],
    "flink": [
        *("pyflink/lib/*.jar", "jars/paimon-flink-*", "jars/jna-*", "jars/commons-logging-*"),
        *("pyspark/jars/hadoop-client-*", "pyspark/jars/snappy-java-*"),
    ],
}
OPENED = (
    *(
        "java.io",
        "java.lang",
        "java.lang.invoke",
        "java.lang.reflect",
        "java.net",
        "java.nio",
        "java.text",
        "java.time",
    ),
    *("java.util", "java.util.concurrent", "java.util.concurrent.atomic", "sun.nio.ch", "sun.util.calendar"),
)


class EngineError(Exception):
    pass


class Engine:
    def __init__(self, name: str, installed: Path, folder: Path) -> None:
        self.name, self.warehouse, self.log = name, folder / "warehouse", folder / "engine.log"
        self.warehouse.mkdir()
        jars = ":".join(str(jar) for pattern in JARS[name] for jar in sorted(installed.glob(pattern)))
        main = f"{name.title()}Shell"
        # Paimon's jars for the engines have no vector indexes, so the oracle's adapter plugs the library in.
        sources = [SHELLS / "Shell.java", SHELLS / f"{main}.java", *ORACLE.glob("java/oracle/Vector*.java")]
        subprocess.run(["javac", "-proc:none", "-cp", jars, "-d", folder / "classes", *sources], check=True)
        command = [
            *("nice", "-n", "5", "java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xms1g", "-Xmx3g"),
            "-XX:ReservedCodeCacheSize=256m",
            *(f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in OPENED),
            *(f"-Duser.timezone={ZONE}", "-Dfile.encoding=UTF-8", f"-Djava.io.tmpdir={folder}"),
            f"-Djna.library.path={installed / 'paimon_vindex'}",
            f"-Dlog4j2.configurationFile={SHELLS / 'log4j2.properties'}",
            *("-cp", f"{folder / 'classes'}:{ORACLE / 'resources'}:{jars}", main, self.warehouse),
        ]
        with self.log.open("w") as log:
            self.jvm = subprocess.Popen(
                command,
                cwd=folder,
                env={**os.environ, "SPARK_LOCAL_IP": "127.0.0.1", "LC_ALL": "C.UTF-8"},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                encoding="utf-8",
            )

    def ask(self, verb: str, text: str = "") -> list[list]:
        print(json.dumps([verb, text]), file=self.jvm.stdin, flush=True)
        answered = select.select([self.jvm.stdout], [], [], TIMEOUT_SECONDS)[0]
        if not (line := answered and self.jvm.stdout.readline()):
            self.jvm.kill()
            raise EngineError(f"{self.name} gave no answer to {verb} {text}; see {self.log}")
        answer = json.loads(line)
        if "error" in answer:
            raise EngineError(f"{text}\n{causes(answer['error'])}")
        return answer["rows"]

    def run(self, sql: str) -> list[list]:
        # Unlike DuckDB, Spark wants a name such as t$files quoted.
        return self.ask("run", re.sub(r"\w+\$\w+", r"`\g<0>`", sql))

    def close(self) -> None:
        self.jvm.kill()
        self.jvm.communicate()


def causes(trace: str) -> str:
    """A stack trace's messages, and the top frames of its innermost cause."""
    outer, _, innermost = trace.rpartition("Caused by: ")
    messages = [line[:500] for line in outer.splitlines() if not line.startswith("\t")]
    return "\n".join(messages[:10] + innermost.splitlines()[:10])
