"""NumPy archives. Each array's header is checked before its data are read, and none is a pickle."""

from __future__ import annotations

import io
import math
import zipfile
from functools import partial

import numpy as np
from numpy.lib import format as npy

from numerics.errors import InputError
from numerics.files.variables import MAX_ENTRIES, Variables, check_size, decoding


def read_npz(contents: bytes) -> Variables:
    with decoding("the file as an archive from numpy.savez"):
        archive = zipfile.ZipFile(io.BytesIO(contents))
    members = {name.removesuffix(".npy"): name for name in archive.namelist()}
    return Variables(
        {name: partial(_array, archive, name, member) for name, member in members.items()},
        hint="Name the arrays when saving: numpy.savez(path, A=A, B=B, Q=Q, R=R).",
    )


def _array(archive: zipfile.ZipFile, name: str, member: str) -> np.ndarray:
    with decoding(name), archive.open(member) as file:
        first_version = npy.read_magic(file) == (1, 0)
        header = npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0
        shape, _, dtype = header(file)
        if dtype.hasobject:
            raise InputError(
                f"{name} holds pickled Python objects, which are never loaded; "
                "save it as a dense array of numbers"
            )
        check_size(name, shape)
        if math.prod(shape) * dtype.itemsize > MAX_ENTRIES * np.dtype(complex).itemsize:
            raise InputError(f"{name} has entries of {dtype.itemsize:,} bytes, past the limit")
        file.seek(0)
        return npy.read_array(file, allow_pickle=False)
