"""Module paths of earlier releases, which programs import and pickles name."""

import importlib
import sys
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import CodeType, ModuleType

MOVED = {
    "heldout.aggregation": "heldout.tta.aggregation",
    "heldout.beta": "heldout.scaling.beta",
    "heldout.calibrated_likelihood": "heldout.measures.calibrated_likelihood",
    "heldout.conformal": "heldout.decisions.conformal",
    "heldout.costs": "heldout.decisions.costs",
    "heldout.dirichlet": "heldout.scaling.dirichlet",
    "heldout.linear": "heldout.scaling.linear",
    "heldout.metrics": "heldout.measures.scores",
    "heldout.ood": "heldout.measures.ood",
    "heldout.policy_search": "heldout.tta.policy_search",
    "heldout.priors": "heldout.decisions.priors",
    "heldout.recipe_file": "heldout.recipe.saving",
    "heldout.recipe_fit": "heldout.recipe.fitting",
    "heldout.reliability": "heldout.measures.reliability",
    "heldout.report": "heldout.recipe.report",
    "heldout.temperature": "heldout.scaling.temperature",
    "heldout.thresholds": "heldout.decisions.thresholds",
    "heldout._inputs": "heldout._core.inputs",  # a pickled HeldOutWarning names it
    "heldout.book.launch": "_ext.launch",
    "heldout.book.refresh": "_ext.refresh",
    "heldout.book.repository": "_ext.repository",
    "heldout.book.sphinx": "_ext.site",
    "heldout.book.stamp": "_ext.stamp",
}

# Run as the old module, also by `python -m`.
_FORWARD = """
import importlib, runpy, sys
if __name__ == "__main__":
    runpy.run_module({new!r}, run_name=__name__)
else:
    sys.modules[__name__] = importlib.import_module({new!r})
"""


class _Forwarder(Loader):
    """The finder and loader that answer an old path with the module at the new one."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in MOVED:
            return None
        if MOVED[name].startswith("_ext."):
            _reach_site_tooling(name)
        return ModuleSpec(name, self)

    def get_code(self, name: str) -> CodeType:
        return compile(_FORWARD.format(new=MOVED[name]), f"<{name}>", "exec")

    def exec_module(self, module: ModuleType) -> None:
        exec(self.get_code(module.__name__), vars(module))


def _reach_site_tooling(name: str) -> None:
    for root in Path(__file__).parents[2], Path.cwd():
        if (root / "_ext" / "site.py").is_file():
            if str(root) not in sys.path:
                sys.path.append(str(root))
            return
    raise ModuleNotFoundError(
        f"{name} builds the book's site, and is in its repository as {MOVED[name]}. "
        "Run this from the root of a clone.",
        name=name,
    )


def moved_module(name: str) -> ModuleType:
    """The package's ``__getattr__``, for ``heldout.temperature`` after a bare import."""
    if f"heldout.{name}" not in MOVED:
        raise AttributeError(f"module 'heldout' has no attribute {name!r}")
    return importlib.import_module(f"heldout.{name}")


sys.meta_path.append(_Forwarder())
