"""Cut the bundled tables from R's mlbench package (on Debian, ``r-cran-mlbench``)."""

import csv
import shutil
import subprocess

import numpy as np

from heldout._core.files import atomic_write
from heldout.data.examples import FILES
from heldout.data.tables import TABLE_CLASSES


def main() -> None:
    if not shutil.which("Rscript"):
        raise SystemExit("Rscript was not found. Install R and its mlbench package.")
    for name, classes in TABLE_CLASSES.items():
        frame = name.capitalize()
        script = f"data({frame}, package='mlbench'); write.csv({frame}, row.names=FALSE)"
        text = subprocess.check_output(["Rscript", "-e", script], text=True)
        _, *rows = csv.reader(text.splitlines())
        inputs = np.array([row[:-1] for row in rows]).astype(np.int16)
        labels = np.array([classes.index(row[-1]) for row in rows], np.uint8)
        with atomic_write(FILES / f"table-{name}.npz") as file:
            np.savez_compressed(file, inputs=inputs, labels=labels)


if __name__ == "__main__":
    main()
