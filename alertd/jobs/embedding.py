"""Computes sentence vectors with ONNX Runtime. It touches no database, so a worker can run it."""

import json
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from alertd.base.errors import SourceError
from alertd.base.runtime import cores_for_work

MOST_TOKENS = 32  # This is a title and the start of its text. The time grows with it.
_NETWORK_FILES = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_POOLING_FILE = "1_Pooling/config.json"
_TOKENIZER_FILE = "tokenizer.json"


def embed(model: str, texts: Sequence[str]) -> NDArray[np.float16]:
    """Returns a unit vector for each of one or more texts. `model` is a folder, or a name on Hugging Face."""
    with _explained(model), ThreadPoolExecutor(cores_for_work(), "embed") as threads:
        return np.array(list(threads.map(_encoder(model).encode, texts)), np.float16)


def local_folder(model: str) -> Path | None:
    """Returns the folder that holds the model, or None if it has yet to be downloaded. It asks no server."""
    if Path(model).is_dir():
        return Path(model)
    with _explained(model):
        from huggingface_hub import try_to_load_from_cache

        tokenizer = try_to_load_from_cache(model, _TOKENIZER_FILE)
    return Path(tokenizer).parent if isinstance(tokenizer, str) and _network(Path(tokenizer).parent) else None


def download(model: str) -> Path:
    """Fetches a model into Hugging Face's cache, and returns its folder."""
    with _explained(model):
        from huggingface_hub import hf_hub_download, list_repo_files
        from huggingface_hub.utils.tqdm import disable_progress_bars

        disable_progress_bars()
        offered = list_repo_files(model)
        for name in (next((name for name in _NETWORK_FILES if name in offered), ""), _POOLING_FILE):
            if name in offered:
                hf_hub_download(model, name)
        # The tokenizer comes last, since its presence says that the download is complete.
        return Path(hf_hub_download(model, _TOKENIZER_FILE)).parent


class _Encoder:
    def __init__(self, folder: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        network = _network(folder)
        if network is None or not (folder / _TOKENIZER_FILE).is_file():
            raise SourceError(f"the model in {folder} needs {_TOKENIZER_FILE}, and one of {', '.join(_NETWORK_FILES)}")
        tokenizer = Tokenizer.from_file(str(folder / _TOKENIZER_FILE))
        tokenizer.truncation, tokenizer.padding = Truncation(MOST_TOKENS), None
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # Texts run side by side instead, which wastes less.
        self._session = onnxruntime.InferenceSession(network, options, providers=["CPUExecutionProvider"])
        self._input_names = [each.name for each in self._session.get_inputs()]
        pooling = json.loads((folder / _POOLING_FILE).read_bytes()) if (folder / _POOLING_FILE).is_file() else {}
        self._first_token_only = bool(pooling.get("pooling_mode_cls_token"))

    def encode(self, text: str) -> NDArray[np.float32]:
        """Runs one text alone, since a quantised network lets the texts of a batch change each other's vectors."""
        ids = np.array([self._tokenizer.encode(text).ids or [0]], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        output = self._session.run(None, {name: inputs[name] for name in self._input_names})[0][0]
        if output.ndim == 2:
            output = output[0] if self._first_token_only else output.mean(axis=0)
        return np.asarray(output / (np.linalg.norm(output) + 1e-9), np.float32)


@lru_cache(1)
def _encoder(model: str) -> _Encoder:
    return _Encoder(local_folder(model) or download(model))


def _network(folder: Path) -> Path | None:
    return next((folder / name for name in _NETWORK_FILES if (folder / name).is_file()), None)


@contextmanager
def _explained(model: str) -> Iterator[None]:
    try:
        yield
    except SourceError:
        raise
    except Exception as error:  # The hub, the tokenizer and the runtime share no narrower base.
        reason = str(error).strip().partition("\n")[0]
        raise SourceError(f"cannot use the model {model}: {type(error).__name__}: {reason}") from None
