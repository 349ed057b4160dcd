"""Other people's pickles, read without running their code: only plain values and arrays can come out."""

import copyreg
import pickle
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from ..base.errors import UnreadableFileError


class _Held:
    """What a pickled chumpy array or sparse matrix held, and nothing of its behaviour."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.state = state

    def array(self) -> Any:
        if "indptr" not in self.state:
            return self.state["x"]
        shape = self.state.get("_shape") or self.state["shape"]
        matrix = sparse.csc_array(tuple(self.state[name] for name in ("data", "indices", "indptr")), shape=shape)
        matrix.check_format()
        return matrix.toarray()


_ALLOWED: dict[str, Any] = {
    "ndarray": np.ndarray,
    "dtype": np.dtype,
    "_reconstruct": np.empty(0).__reduce__()[0],
    "_frombuffer": np.empty(0).__reduce_ex__(5)[0],
    "scalar": np.int64(0).__reduce__()[0],
    "_reconstructor": copyreg._reconstructor,  # type: ignore[attr-defined]
    "encode": lambda text, _: text.encode("latin1"),
    "object": object,
    "set": set,
    "Ch": _Held,
    "csc_matrix": _Held,
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if name not in _ALLOWED:
            raise pickle.UnpicklingError(f"it asks for {module}.{name}")
        return _ALLOWED[name]


def read_pickle(path: Path) -> Any:
    with path.open("rb") as file:
        try:
            content = _Unpickler(file, encoding="latin1").load()
            if isinstance(content, dict):
                return {name: value.array() if isinstance(value, _Held) else value for name, value in content.items()}
            return content
        except Exception as error:  # a damaged pickle can fail in any way
            raise UnreadableFileError(f"{path}: not a pickle of plain values and arrays ({error}).") from error
