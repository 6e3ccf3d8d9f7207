import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_image_is_built_from_every_folder_of_the_wheel():
    """The build passes over a folder that is absent."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    folders = project["tool"]["hatch"]["build"]["targets"]["wheel"]["only-include"]
    assert {f"!{folder}" for folder in folders} <= set((ROOT / ".dockerignore").read_text().split())
