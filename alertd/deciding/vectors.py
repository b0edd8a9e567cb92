"""Has a cluster's workers compute sentence vectors."""

from base64 import b64decode
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from alertd.workspace.workspace import Workspace

TEXTS_A_JOB = 64
JOBS_AT_ONCE = 8


def embed_with_jobs(workspace: Workspace, model: str, texts: Sequence[str]) -> NDArray[np.float16]:
    """Returns a row for each of one or more texts. Raises SourceError if the model or the cluster fails."""
    runner = workspace.jobs

    def vectors(start: int) -> bytes:
        return b64decode(
            runner.run("embed", {"model": model, "texts": list(texts[start : start + TEXTS_A_JOB])})["vectors"]
        )

    with ThreadPoolExecutor(JOBS_AT_ONCE) as threads:
        packed = b"".join(threads.map(vectors, range(0, len(texts), TEXTS_A_JOB)))
    return np.frombuffer(packed, "<f2").reshape(len(texts), -1).astype(np.float16)
