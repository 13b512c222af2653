"""The record of the public interface. ``python -m tests.interface`` adds what is new to it."""

import inspect
import pkgutil
import re

import heldout
from tests.book import PAGES, PUBLIC_MODULES, ROOT

RECORD = ROOT / "tests" / "fixtures" / "public-interface.txt"


def arguments(function):
    """Each argument, with its position if it has one, and its default or else a mark."""
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        position = "" if each.kind is each.KEYWORD_ONLY else f"{place}:"
        default = getattr(each.default, "__name__", None) or repr(each.default)
        yield position + each.name + ("!" if each.default is each.empty else f"={default}")


def facts_of(thing):
    if not callable(thing) or (inspect.isclass(thing) and issubclass(thing, BaseException)):
        return []
    facts = list(arguments(thing))
    if inspect.isclass(thing) and issubclass(thing, tuple):
        facts.append(f"unpacks into {len(thing._fields)}!")
    return facts


def members(thing):
    """The names of a class's methods and properties."""
    own = vars(thing) if inspect.isclass(thing) else {}
    return [
        name
        for name, member in own.items()
        if (name == "__call__" or not name.startswith("_"))
        and (inspect.isfunction(member) or isinstance(member, property | classmethod))
    ]


def module_paths():
    found = (module.name for module in pkgutil.walk_packages(heldout.__path__, "heldout."))
    return [name for name in found if "._" not in name]


def offered():
    """The name of everything that is public today."""
    targets = re.search(r"^\.PHONY: (.*)", (ROOT / "Makefile").read_text(), re.MULTILINE)[1]
    names = [*(f"page {page}" for page in PAGES), *(f"make {each}" for each in targets.split())]
    names += module_paths()
    for module in PUBLIC_MODULES:
        for name in module.__all__:
            full = f"{module.__name__}.{name}"
            names += [full, *(f"{full}.{member}" for member in members(getattr(module, name)))]
    return names


def facts(name):
    if name.startswith(("page ", "make ")):
        assert name in offered(), f"{name} is gone"
        return []
    return facts_of(pkgutil.resolve_name(name))


def recorded():
    pairs = (line.partition(" = ") for line in RECORD.read_text(encoding="utf-8").splitlines())
    return {name: listed.split(" | ") if listed else [] for name, _, listed in pairs}


def breaks(promised, today):
    """What was taken away or changed, and any new argument that must be given."""
    now_optional = {fact.partition("=")[0] + "!" for fact in today if "=" in fact}
    gone = [fact for fact in promised if fact not in {*today, *now_optional}]
    return gone + [fact for fact in today if fact.endswith("!") and fact not in promised]


def write(record):
    lines = (
        f"{name} = {' | '.join(each)}" if each else name for name, each in sorted(record.items())
    )
    RECORD.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


if __name__ == "__main__":
    record = recorded()
    for name, promised in record.items():
        assert not breaks(promised, facts(name)), f"{name}: {breaks(promised, facts(name))}"
    write({name: facts(name) for name in {*record, *offered()}})
