from pathlib import Path

import nbformat
from nbclient import NotebookClient


def test_the_tutorial_runs_and_draws(tmp_path):
    notebook = nbformat.read(Path(__file__).parents[1] / "examples" / "tutorial.ipynb", 4)
    nbformat.validate(notebook)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    drawn = [any("image/svg+xml" in out.get("data", ()) for out in cell.outputs) for cell in cells]
    assert drawn == ["picture" in cell.metadata.get("tags", ()) for cell in cells]
    assert any(drawn)
    assert not [out for cell in cells for out in cell.outputs if out.get("name") == "stderr"]
