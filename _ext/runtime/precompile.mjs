// Swaps each module that every start imports for its bytecode, which only this Python can write.
// Compiling them in the reader's browser would be most of the wait for a first verdict.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { loadPyodide } from "pyodide";

const served = process.argv[2];
const pyodide = await loadPyodide();
pyodide.unpackArchive(new Uint8Array(readFileSync(join(served, "numpy.zip"))), "zip");

const precompile = pyodide.runPython(`
import bisect, copy, csv, dataclasses, fractions, hashlib, html, json, pkgutil, secrets
import symtable, tempfile, traceback, zipfile
import numpy.ma, numpy.random, numpy.typing
import importlib.util, io, marshal, sys

IMPORTED = {getattr(module, "__file__", None) for module in list(sys.modules.values())}
HEADER = importlib.util.MAGIC_NUMBER + bytes(12)

def precompile(archive, folder):
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(archive.to_bytes())) as old, zipfile.ZipFile(result, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            if name.endswith(".py") and f"{folder}/{name}" in IMPORTED:
                name, content = name + "c", HEADER + marshal.dumps(compile(content, name, "exec"))
            new.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return result.getvalue()

precompile
`);

const folders = {
  "numpy.zip": pyodide.FS.cwd(),
  "python_stdlib.zip": pyodide.runPython("next(path for path in sys.path if path.endswith('.zip'))"),
};
for (const [name, folder] of Object.entries(folders)) {
  const archive = new Uint8Array(readFileSync(join(served, name)));
  writeFileSync(join(served, name), precompile(archive, folder).toJs());
}
