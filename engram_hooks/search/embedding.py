"""Turning text into vectors with an ONNX sentence model. It needs the `meaning` extra."""

import os
import zlib

import numpy
import tokenizers
from numpy.typing import NDArray

from engram_hooks.protocol.text import printable

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # else merely importing it queues a report to its makers
import onnxruntime

MODEL_FILE, TOKENIZER_FILE = "model.onnx", "tokenizer.json"
SCALE = 127  # the largest part of a stored vector
_MOST_TOKENS = 128
_ONLY_FATAL = 4
_AT_ONCE = 1 << 20

Vector = NDArray[numpy.float32]


def checksum(folder: str) -> int:
    """It tells one model from another, and a model from a damaged copy."""
    total = 0
    for name in (MODEL_FILE, TOKENIZER_FILE):
        with open(os.path.join(folder, name), "rb") as file:
            while data := file.read(_AT_ONCE):
                total = zlib.crc32(data, total)
    return total


class Model:
    def __init__(self, folder: str) -> None:
        self.checksum = checksum(folder)
        self._tokenizer = tokenizers.Tokenizer.from_file(os.path.join(folder, TOKENIZER_FILE))
        self._tokenizer.enable_truncation(_MOST_TOKENS)
        self._tokenizer.no_padding()
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # it runs beside the person's own work
        options.enable_cpu_mem_arena = False
        options.log_severity_level = _ONLY_FATAL
        path = os.path.join(folder, MODEL_FILE)
        self._session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])

    def vector(self, text: str) -> Vector:
        """Of length 1. Texts go one at a time, since in a quantised model a batch's texts affect each other."""
        encoded = self._tokenizer.encode(printable(text))
        given = {"input_ids": encoded.ids, "attention_mask": encoded.attention_mask, "token_type_ids": encoded.type_ids}
        inputs = {each.name: numpy.array([given[each.name]], numpy.int64) for each in self._session.get_inputs()}
        mean = self._session.run(None, inputs)[0][0].mean(axis=0)
        vector: Vector = mean / numpy.linalg.norm(mean)
        return vector

    def stored(self, text: str) -> bytes:
        vector = self.vector(text)
        return bytes((vector * SCALE / numpy.abs(vector).max()).round().astype(numpy.int8))
