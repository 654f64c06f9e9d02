"""Runs the notebook in a Jupyter kernel. It downloads a model from its hub."""

from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

# What the text of the notebook tells its reader to expect.
CHECKS = """
assert built.fetchall() == [
    ("btree", ["product"], None, 40), ("full-text", ["text"], None, 40), ("ivf-flat", ["embedding"], "cosine", 40)
]
assert used == ["btree(product)", "ivf-flat(embedding)"]
assert "spilled tea" in hits["text"][0]
assert set(zip(hits["product"], hits["team"])) == {("laptop", "Computers"), ("phone", "Mobile")}

unit = lambda vector: np.array(vector) / np.linalg.norm(vector)
wanted = [row for row in rows if row["product"] in ("laptop", "phone")]
target = unit(embed(question))
wanted.sort(key=lambda row: -unit(row["embedding"]) @ target)
assert hits["text"].tolist() == [row["text"] for row in wanted[:5]]

fused = both.fetchall()
assert ["battery" in text for text, *_ in fused] == [True, True, False, False, False]
assert [score is None for *_, score in fused] == [False, False, True, True, True]
assert any("out of power" in text for text, *_ in fused)
"""


def test_the_notebook_runs(root: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")
    notebook = nbformat.read(root / "docs/semantic-search.ipynb", as_version=4)
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") for cell in notebook.cells), "commit the notebook without outputs"
    notebook.cells.insert(-1, nbformat.v4.new_code_cell(CHECKS))  # the last cell closes the database
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": str(tmp_path)}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)
