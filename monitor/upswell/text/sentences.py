"""A sentence encoder in ONNX form, mean-pooled. It needs the `encoder` extra."""

from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
from tokenizers import Tokenizer

from upswell.arrays import Floats, unit
from upswell.text.rows import Rows
from upswell_connectors.errors import InputError

_MODEL_FILES = ("onnx/model.onnx", "model.onnx")
_TOKENIZER_FILE = "tokenizer.json"
_MOST_TOKENS = 128  # a post's subject comes early, and cost grows with length


class SentenceEncoder:
    slow = True

    def __init__(self, name: str, folder: Path) -> None:
        import onnxruntime

        model = next((folder / file for file in _MODEL_FILES if (folder / file).is_file()), None)
        if model is None or not (folder / _TOKENIZER_FILE).is_file():
            raise InputError(f"text.encoder: {name} must hold {_TOKENIZER_FILE} and model.onnx.")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # posts are short: more threads only wait for each other
        self.name = name
        self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        self._inputs = [given.name for given in self._session.get_inputs()]
        self._tokenizer = Tokenizer.from_file(str(folder / _TOKENIZER_FILE)).compile()
        self.dimensions = len(self._vector("a"))

    def encode(self, texts: pl.Series, words: Rows) -> Floats:
        # One post a run: padding to a batch's length would change its last bits.
        vectors = np.array([self._vector(text) for text in texts]).reshape(-1, self.dimensions)
        return unit(vectors).astype(np.float16).astype(np.float32)  # as it will be stored

    def _vector(self, text: str) -> Floats:
        ids = self._tokenizer.encode(text, padding=None, truncation=None).ids
        row = np.array([[*ids[:-1][: _MOST_TOKENS - 1], ids[-1]]], np.int64)
        given = {"input_ids": row, "attention_mask": np.ones_like(row), "token_type_ids": 0 * row}
        states = self._session.run(None, {name: given[name] for name in self._inputs})[0]
        pooled: Floats = states.reshape(-1, states.shape[-1]).mean(axis=0)
        return pooled


@cache
def sentence_encoder(name: str) -> SentenceEncoder:
    """`name` is a folder, or a model on huggingface.co, which is downloaded once."""
    try:
        return SentenceEncoder(name, Path(name) if Path(name).is_dir() else _download(name))
    except ImportError as error:
        raise InputError(
            "text.encoder needs the `encoder` extra: pip install '.[encoder]'"
        ) from error


def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(name, allow_patterns=[*_MODEL_FILES, _TOKENIZER_FILE]))
    except (OSError, ValueError) as error:
        raise InputError(
            f"text.encoder: {name!r} is no folder, and the hub did not give it."
        ) from error
