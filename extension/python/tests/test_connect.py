from pathlib import Path

import duckdb
import pytest

import duckdb_paimon

OFFLINE: dict[str, str | bool | int | float | list[str]] = {"autoinstall_known_extensions": False}


def test_reads_what_java_read(db: duckdb.DuckDBPyConnection, root: Path) -> None:
    case = root / "testdata/demo-orders"
    ours = db.execute("FROM paimon_scan(?) ORDER BY order_id", [str(case / "table")]).fetchall()
    assert ours == db.read_parquet(str(case / "expected/latest.parquet")).order("order_id").fetchall()


def test_connect_takes_duckdbs_arguments(tmp_path: Path) -> None:
    file = tmp_path / "my.duckdb"
    with duckdb_paimon.connect(file, config=OFFLINE) as db:
        db.execute("CREATE TABLE t AS SELECT 7 AS n")
    config = OFFLINE | {"threads": 3}
    with duckdb_paimon.connect(file, read_only=True, config=config) as db:
        settings = "current_setting('threads'), current_setting('paimon_use_indexes')"
        assert db.sql(f"SELECT n, {settings} FROM t").fetchall() == [(7, 3, True)]
        with pytest.raises(duckdb.Error, match="read-only"):
            db.execute("DROP TABLE t")
    assert config == OFFLINE | {"threads": 3}


def test_loading_twice_is_harmless() -> None:
    with duckdb.connect(config=OFFLINE | {"allow_unsigned_extensions": True}) as db:
        duckdb_paimon.load(db)
        duckdb_paimon.load(db)
        assert db.sql("SELECT current_setting('paimon_use_indexes')").fetchall() == [(True,)]


def test_load_says_how_to_allow_it() -> None:
    with duckdb.connect(config=OFFLINE) as db, pytest.raises(duckdb.IOException, match=r"duckdb_paimon\.connect\(\)"):
        duckdb_paimon.load(db)


def test_another_duckdb_is_told_which_to_install(monkeypatch: pytest.MonkeyPatch) -> None:
    wanted = duckdb.__version__
    monkeypatch.setattr(duckdb, "__version__", "1.4.0")
    with pytest.raises(duckdb.Error, match=rf"\A.* is 1\.4\.0: run `pip install duckdb=={wanted}`\.\Z"):
        duckdb_paimon.connect(config=OFFLINE)


def test_another_platform_is_named_in_one_line(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    content, other = Path(duckdb_paimon.extension_path()).read_bytes(), tmp_path / "paimon.duckdb_extension"
    other.write_bytes(content[:-512] + content[-512:].replace(b"linux_", b"other_"))
    monkeypatch.setattr(duckdb_paimon, "extension_path", lambda: str(other))
    with pytest.raises(duckdb.Error, match=r"\A.*built for the platform 'other_.*'linux_.*\Z"):
        duckdb_paimon.connect(config=OFFLINE)
