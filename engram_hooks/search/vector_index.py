"""The rows of the index that are nearest in meaning to a text. It needs the `meaning` extra."""

from collections.abc import Callable, Sequence

import numpy
from numpy.typing import NDArray

from engram_hooks.search.embedding import Model, Vector
from engram_hooks.store import matches, vectors
from engram_hooks.store.database import Database

_NO_ROW = 0  # for a vector that has been replaced
_SAVED_AT_ONCE = 32
_MULTIPLIED_AT_ONCE = 2048  # rows; numpy makes a copy of them that is four times their size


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
