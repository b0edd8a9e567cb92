"""Sentence vectors through ONNX Runtime: the `semantic` extra. Touches no database, so a worker can run it."""

import json
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from alertd.base.errors import SourceError

MOST_TOKENS = 128
_TEXTS_AT_ONCE = 8
_NETWORK_FILES = ("onnx/model.onnx", "model.onnx")
_POOLING_FILE = "1_Pooling/config.json"


def embed(model: str, texts: Sequence[str]) -> NDArray[np.float16]:
    """A unit vector for each of one or more texts. `model` is a folder, or a name on Hugging Face."""
    try:
        return _encoder(model).encode(texts)
    except ImportError:
        raise SourceError("sentence vectors need alertd's `semantic` extra") from None
    except SourceError:
        raise
    except Exception as error:  # the hub, the tokenizer and the runtime share no narrower base
        reason = str(error).strip().partition("\n")[0]
        raise SourceError(f"cannot use the model {model}: {type(error).__name__}: {reason}") from None


class _Encoder:
    def __init__(self, folder: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        network = next((folder / name for name in _NETWORK_FILES if (folder / name).is_file()), None)
        if network is None or not (folder / "tokenizer.json").is_file():
            raise SourceError(f"the model in {folder} needs tokenizer.json, and {' or '.join(_NETWORK_FILES)}")
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        tokenizer.truncation, tokenizer.padding = Truncation(MOST_TOKENS), None
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # leaves the other cores to polling and the web
        self._session = onnxruntime.InferenceSession(network, options, providers=["CPUExecutionProvider"])
        pooling = json.loads((folder / _POOLING_FILE).read_bytes()) if (folder / _POOLING_FILE).is_file() else {}
        self._first_token_only = bool(pooling.get("pooling_mode_cls_token"))

    def encode(self, texts: Sequence[str]) -> NDArray[np.float16]:
        encoded = [self._tokenizer.encode(text).ids for text in texts]
        order = np.argsort(list(map(len, encoded)))  # texts of like length need little padding
        groups = [order[start : start + _TEXTS_AT_ONCE] for start in range(0, len(order), _TEXTS_AT_ONCE)]
        vectors = np.concatenate([self._pooled([encoded[row] for row in rows]) for rows in groups])[order.argsort()]
        unit: NDArray[np.float32] = vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)
        return unit.astype(np.float16)

    def _pooled(self, texts: list[list[int]]) -> NDArray[np.float32]:
        width = max(1, *map(len, texts))
        ids = np.array([text + [0] * (width - len(text)) for text in texts], np.int64)
        mask = (np.arange(width) < np.array([[len(text)] for text in texts])).astype(np.int64)
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        output = self._session.run(None, {each.name: inputs[each.name] for each in self._session.get_inputs()})[0]
        if output.ndim == 3:
            output = output[:, 0] if self._first_token_only else (output * mask[:, :, None]).sum(axis=1)
        return np.asarray(output, np.float32)


@lru_cache(1)
def _encoder(model: str) -> _Encoder:
    return _Encoder(Path(model) if Path(model).is_dir() else download(model))


def download(model: str) -> Path:
    """Asks the hub only if the model is not in its cache yet."""
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    tokenizer = try_to_load_from_cache(model, "tokenizer.json")
    if isinstance(tokenizer, str) and any((Path(tokenizer).parent / name).is_file() for name in _NETWORK_FILES):
        return Path(tokenizer).parent
    return Path(snapshot_download(model, allow_patterns=["tokenizer.json", _POOLING_FILE, *_NETWORK_FILES]))
