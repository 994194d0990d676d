"""Turning text into vectors with an ONNX sentence model, and finding the nearest. It needs the `meaning` extra."""

import os
import zlib
from collections.abc import Callable, Sequence

import numpy
import tokenizers
from numpy.typing import NDArray

from engram_hooks.store import matches, vectors
from engram_hooks.store.database import Database
from engram_hooks.text.strings import printable

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # else merely importing it queues a report to its makers
import onnxruntime

MODEL_FILE, TOKENIZER_FILE = "model.onnx", "tokenizer.json"
SCALE = 127  # the largest part of a stored vector
_MOST_TOKENS = 128
_ONLY_FATAL = 4
_AT_ONCE = 1 << 20

Vector = NDArray[numpy.float32]

_NO_ROW = 0  # for a vector that has been replaced
_SAVED_AT_ONCE = 32
_MULTIPLIED_AT_ONCE = 2048  # rows; numpy makes a copy of them that is four times their size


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


class VectorIndex:
    """A model, and a copy in memory of one store's vectors."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._forget(generation=-1)

    def _forget(self, generation: int) -> None:
        self._generation, self._last_id = generation, 0
        self._rows: NDArray[numpy.int64] = numpy.empty(0, numpy.int64)
        self._lengths: Vector = numpy.empty(0, numpy.float32)
        self._vectors = bytearray()

    def embed_missing(self, db: Database, most: int, advance: Callable[[int], None] = lambda _: None) -> bool:
        """Whether none is missing now."""
        if not vectors.belong_to(db, self._model.checksum):
            vectors.start_again(db, self._model.checksum)
        if not vectors.count_missing(db):
            return True
        texts = list(vectors.missing(db, most).items())
        for start in range(0, len(texts), _SAVED_AT_ONCE):
            made = {row: (text, self._model.stored(text)) for row, text in texts[start : start + _SAVED_AT_ONCE]}
            vectors.save(db, self._model.checksum, made)
            advance(len(made))
        return len(texts) < most

    def nearest(self, db: Database, text: str, where: str, most: int, also: Sequence[int] = ()) -> dict[int, float]:
        """The cosine of the nearest rows that pass the filter, and of those in `also` that have a vector."""
        vector = self._model.vector(text)
        self._load_new(db, len(vector))
        if not len(self._rows):
            return {}
        cosines = self._products(vector) / self._lengths
        allowed = numpy.fromstring(matches.every(db, where), numpy.int64, sep=",")
        places = numpy.flatnonzero(numpy.isin(self._rows, allowed))
        best = places[numpy.argsort(-cosines[places])[:most]]
        chosen = [*best, *numpy.flatnonzero(numpy.isin(self._rows, also))]
        return {int(self._rows[place]): float(cosines[place]) for place in chosen}

    def _products(self, vector: Vector) -> Vector:
        matrix = numpy.frombuffer(self._vectors, numpy.int8).reshape(len(self._rows), -1)
        starts = range(0, len(matrix), _MULTIPLIED_AT_ONCE)
        return numpy.concatenate([matrix[start : start + _MULTIPLIED_AT_ONCE] @ vector for start in starts])

    def _load_new(self, db: Database, size: int) -> None:
        if (generation := vectors.generation(db)) != self._generation:
            self._forget(generation)
        for batch in vectors.since(db, self._last_id, size):
            ids, rows, stored = zip(*batch, strict=True)
            data = b"".join(stored)
            matrix = numpy.frombuffer(data, numpy.int8).reshape(len(rows), -1)
            self._rows[numpy.isin(self._rows, rows)] = _NO_ROW
            self._rows = numpy.append(self._rows, rows)
            self._lengths = numpy.append(self._lengths, numpy.linalg.norm(matrix.astype(numpy.float32), axis=1))
            self._vectors += data
            self._last_id = ids[-1]
