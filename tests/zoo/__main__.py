"""Makes the named cases, or all of them: python -m zoo [NAME...]"""

import argparse
from functools import partial
from pathlib import Path

import zoo
from zoo import export, language, ready, small, vision

NETWORKS = vision.NETWORKS | language.NETWORKS | small.NETWORKS


def make(name: str, folder: Path) -> None:
    if name in ready.MAKERS:
        ready.MAKERS[name](folder)
    elif name.endswith(zoo.PROGRAM):
        export.write_program(NETWORKS[name.removesuffix(zoo.PROGRAM)], folder)
    else:
        export.write(
            NETWORKS[name.removesuffix(zoo.DYNAMO)], folder, dynamo=name.endswith(zoo.DYNAMO)
        )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m zoo", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(zoo.NAMES))
    names = parser.parse_args().names or zoo.NAMES
    if unknown := set(names) - set(zoo.NAMES + zoo.TIMED):
        parser.error(f"no such model: {', '.join(sorted(unknown))}")

    for name in names:
        print(zoo.cached(name, partial(make, name)), flush=True)


if __name__ == "__main__":
    main()
