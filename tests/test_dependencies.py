import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
REQUIRED = [Requirement(line) for line in PROJECT["dependencies"]]


def list_imported_modules():
    for file in [*ROOT.glob("glassexplore/**/*.py"), *ROOT.glob("app/*.py")]:
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def test_whatever_the_package_imports_is_declared():
    extras = [
        Requirement(line) for lines in PROJECT["optional-dependencies"].values() for line in lines
    ]
    declared = {canonicalize_name(requirement.name) for requirement in REQUIRED + extras}
    declared |= {name for requirement in extras for name in requirement.extras}  # dask[distributed]
    homes = packages_distributions()
    foreign = set(list_imported_modules()) - sys.stdlib_module_names - {"glassexplore"}
    assert "numba" in foreign
    assert not [m for m in foreign if not declared & set(map(canonicalize_name, homes.get(m, [m])))]


def test_every_file_names_the_same_python():
    version = (ROOT / ".python-version").read_text().strip()
    assert PROJECT["requires-python"] == f">={version}"
    assert f"- python={version}\n" in (ROOT / "environment.yml").read_text()
