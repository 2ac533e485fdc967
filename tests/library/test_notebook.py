import ast
import json
from pathlib import Path

NOTEBOOK = Path(__file__).parents[2] / "docs" / "own-model.ipynb"
SMALL = {"SOURCE": "simulated:150", "FOLDS": 2, "FUSION_SETTINGS": {"encoder": ""}}


def test_the_notebook_compares_a_small_network_with_fusion_and_the_shortcuts():
    names, shown = {"__name__": "__main__"}, []
    for cell in json.loads(NOTEBOOK.read_text())["cells"]:
        if cell["cell_type"] == "code":
            code = ast.parse("".join(cell["source"]))
            last = code.body.pop() if isinstance(code.body[-1], ast.Expr) else None
            exec(ast.unparse(code), names)
            if last:
                shown.append(eval(ast.unparse(last), names))
            if "parameters" in cell["metadata"].get("tags", []):
                assert SMALL.keys() <= names.keys()
                names |= SMALL

    unseen = names["unseen"]
    assert unseen.summary.split == "story"
    # Each simulated story has its own words, so a network that reads them does best on known ones.
    assert names["known"].by_retweets[-1]["accuracy"] > max(
        unseen.by_retweets[-1]["accuracy"], 0.75
    )
    theirs = [row["accuracy"] for row in names["fusion"].by_retweets]
    assert [row["against_accuracy"] for row in unseen.comparison] == theirs
    assert unseen in shown
    for words in ("SmallGNN", "Against fusion", "participants alone", "data:image/png"):
        assert words in unseen._repr_html_()
    assert "body {" not in unseen._repr_html_()
    assert shown[-1]._repr_png_().startswith(b"\x89PNG")
