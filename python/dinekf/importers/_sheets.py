"""The CSV files of data sets, which programs wrote."""

import csv
import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dinekf.errors import InputError


class Sheet:
    """A file's columns by name. A name is read without any `#` before it or `[unit]` after it."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            with path.open(encoding="utf-8-sig", newline="") as file:
                header = next(csv.reader(file), [])
        except (OSError, UnicodeError, csv.Error) as cause:
            raise InputError(f"cannot read {path}: {cause}") from None
        self._names = [re.sub(r"\[.*\]", "", name).strip("# ") for name in header]

    def columns(self, *names: str, dtype: type = np.float64) -> NDArray[Any]:
        """One row of the result for each row of the file. An empty number is NaN."""
        for name in names:
            if name not in self._names:
                raise InputError(f"{self._path} has no column {name}")
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", ".*no data", UserWarning)
                return np.loadtxt(
                    self._path,
                    dtype,
                    delimiter=",",
                    skiprows=1,
                    usecols=[self._names.index(name) for name in names],
                    converters=(lambda text: float(text or "nan")) if dtype is np.float64 else None,
                    encoding="utf-8-sig",
                    quotechar='"',
                    ndmin=2,
                )
        except ValueError as cause:
            raise InputError(f"{self._path}: {cause}") from None

    def column(self, name: str, dtype: type = np.float64) -> NDArray[Any]:
        return self.columns(name, dtype=dtype)[:, 0]

    def vector(self, prefix: str, axes: str = "xyz") -> NDArray[np.float64]:
        return self.columns(*(prefix + axis for axis in axes))
