"""Writes a starter config, with the sample feeds that it reads."""

from pathlib import Path

from alertd.base.errors import UsageError
from alertd.base.files import shipped, write_atomically

SAMPLES = Path("examples/samples")


def write_starter(path: Path) -> Path:
    """Write the config unless there is one, and return the folder of the samples."""
    if path.exists():
        raise UsageError(f"{path} already exists, and was left as it is")
    folder = path.parent / SAMPLES
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for sample in shipped(str(SAMPLES)).iterdir():
            if not (copy := folder / sample.name).exists():
                copy.write_bytes(sample.read_bytes())
        write_atomically(path, shipped("config.toml").read_bytes())
    except OSError as error:
        raise UsageError(f"cannot write {error.filename}: {error.strerror}") from None
    return folder
