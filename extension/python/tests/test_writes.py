"""Writes in a process that is killed, or whose disk is full."""

import random
import subprocess
import time

import pytest
from hosts import command, printed

KINDS = ["'bucket' = '-1'", "'primary-key' = 'id'", "'primary-key' = 'id', 'deletion-vectors.enabled' = 'true'"]


def create(db, warehouse, options):
    db.execute(f"ATTACH '{warehouse}' AS lake (TYPE paimon); CREATE SCHEMA lake.db")
    db.execute(f"CREATE TABLE lake.db.t WITH ({options}) AS SELECT i AS id, 0 AS n, '' AS s FROM range(1000) t(i)")
    return f"db = connect(2); db.execute(\"ATTACH '{warehouse}' AS lake (TYPE paimon); USE lake.db\")"


@pytest.mark.parametrize("options", KINDS)
def test_a_kill_leaves_whole_commits(db, root, tmp_path, options):
    script = f"""
        {create(db, tmp_path, options)}
        while True:
            db.execute("UPDATE t SET n = n + 1")
            print(flush=True)
            db.execute("CALL paimon_compact('t')")
    """
    chance, commits = random.Random(1), 0
    for _ in range(5):
        with subprocess.Popen(command(script), cwd=root, stdout=subprocess.PIPE, text=True) as child:
            assert child.stdout.readline()
            time.sleep(chance.uniform(0, 0.1))
            child.kill()
            reported = commits + 1 + len(child.stdout.readlines())
        [(commits, rows)] = db.sql("SELECT n, count(*) FROM lake.db.t GROUP BY n").fetchall()
        assert rows == 1000
        assert commits in (reported, reported + 1)


@pytest.mark.parametrize("options", KINDS)
def test_a_file_that_cannot_grow_leaves_nothing(db, root, tmp_path, options):
    script = f"""
        import resource
        {create(db, tmp_path, options)}
        count(db)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
        rows = "SELECT i AS id, 1 AS n, md5(i::VARCHAR) AS s FROM range(50000) t(i)"
        for statement in ("INSERT INTO t", "CREATE OR REPLACE TABLE t AS", "CREATE TABLE u AS"):
            try:
                db.execute(f"{{statement}} {{rows}}")
            except duckdb.IOException as error:
                print("File too large" in str(error))
    """
    before = sorted(tmp_path.rglob("*"))
    assert printed(root, script) == ["True"] * 3
    assert sorted(tmp_path.rglob("*")) == before
    assert db.sql("SELECT count(*), max(n) FROM lake.db.t").fetchall() == [(1000, 0)]
