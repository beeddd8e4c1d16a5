"""`glassexplore notebooks`: open the notebooks in JupyterLab."""

import shutil
from pathlib import Path

from glassexplore.support.errors import GlassexploreError
from glassexplore.support.storage import get_resource_path, write_file_atomically


def open_notebooks(
    folder: Path = Path("glassexplore-notebooks"),
    *,
    port: int = 8888,
    browser: bool = True,
    allow_root: bool = False,
) -> None:
    """Copy the notebooks to a directory, and open them in JupyterLab.

    Parameters
    ----------
    folder
        Directory for your copies. Notebooks that are already there are not overwritten.
    port
        The port to listen on, or the next free one.
    browser
        Open a browser tab.
    allow_root
        Let JupyterLab run as root, as in a container.
    """
    try:
        from jupyterlab.labapp import LabApp
    except ImportError:
        raise GlassexploreError(
            "The notebooks need JupyterLab: pip install jupyterlab. "
            "In a clone: uv run --extra notebooks glassexplore notebooks"
        ) from None
    for notebook in get_resource_path("notebooks").glob("*.ipynb"):
        if not (folder / notebook.name).exists():
            with write_file_atomically(folder / notebook.name) as staging_path:
                # Do not copy the permissions: an installation may be read-only.
                shutil.copyfile(notebook, staging_path)
    LabApp.launch_instance(
        [
            f"--ServerApp.root_dir={folder.resolve()}",
            f"--ServerApp.port={port}",
            "--LabApp.default_url=/lab/tree/tour.ipynb",
            *([] if browser else ["--no-browser"]),
            *(["--allow-root"] if allow_root else []),
        ]
    )
