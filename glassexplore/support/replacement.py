"""Replacement of several files as one transaction."""

import shutil
from collections.abc import Collection, Mapping
from pathlib import Path


def replace_files(
    moves: Mapping[Path, Path], stale_files: Collection[Path], backup_directory: Path
) -> None:
    """Rename each key of `moves` to its value and delete `stale_files`, or roll back and raise.

    `backup_directory` is created beside the targets, and remains only if the rollback fails.
    """
    root = backup_directory.parent

    def prepare_backup_path(path: Path) -> Path:
        backup = backup_directory / path.relative_to(root)
        backup.parent.mkdir(parents=True, exist_ok=True)
        return backup

    undo_log: list[tuple[Path, Path]] = []
    try:
        for source, target in moves.items():
            if target.is_dir():
                raise IsADirectoryError(f"{target} is a directory, and a result has its name.")
            target.parent.mkdir(parents=True, exist_ok=True)
            # Copy rather than rename, so that `target` stays in place if it cannot be replaced.
            backup = None
            if target.exists():
                backup = target.copy(prepare_backup_path(target), preserve_metadata=True)
            source.replace(target)
            undo_log += [(backup, target)] if backup else []
            undo_log.append((target, source))
        for path in stale_files:
            undo_log.append((path.replace(prepare_backup_path(path)), path))
    except OSError as error:
        try:
            for source, target in reversed(undo_log):
                shutil.move(source, target)
        except OSError as rollback_error:
            raise OSError(
                f"{error}\nThe rollback failed too ({rollback_error}): {root} holds some new "
                f"files, and their old versions are in {backup_directory}."
            ) from error
        shutil.rmtree(backup_directory, ignore_errors=True)
        raise
    shutil.rmtree(backup_directory, ignore_errors=True)
