"""Run the examples, and write docs/gallery.md with the picture of each.

python docs/make_gallery.py             runs them all
python docs/make_gallery.py zip_line    runs only these, and keeps the other pictures
"""

import ast
import itertools
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

DOCS = Path(__file__).resolve().parent
EXAMPLES, PICTURES = DOCS.parent / "examples", DOCS / "images" / "gallery"
WIDTH, COLOURS = 760, 96
HEAD = """# Gallery

Every example, with the picture that it makes. `femstring examples NAME` copies one into the current folder.
Where there is both a model file and a script, add `.py` for the script.
`python docs/make_gallery.py` runs them all and writes this page.
"""
GROUPS = {
    ".toml": "## Model files\n\nRun one with `femstring run NAME.toml`. It also writes tables and a report.\n",
    ".py": "## Python scripts\n\nRun one with `python NAME.py`.\n",
}


def examples():
    return [path for suffix in GROUPS for path in sorted(EXAMPLES.glob(f"*{suffix}"))]


def picture_of(example):
    return PICTURES / f"{example.stem}{'_model' * (example.suffix == '.toml')}.png"


def summary_of(example):
    """The first paragraph of a script's docstring, or of a model file's opening comment."""
    text = example.read_text("utf-8")
    if example.suffix == ".py":
        about = ast.get_docstring(ast.parse(text))
    else:
        comment = itertools.takewhile(lambda line: line.startswith("#"), text.splitlines())
        about = "\n".join(line.lstrip("# ") for line in comment)
    return " ".join(about.split("\n\n")[0].split())


def page():
    blocks = [HEAD]
    for suffix, group in itertools.groupby(examples(), lambda path: path.suffix):
        blocks.append(GROUPS[suffix])
        for example in group:
            picture = f"![The plot of {example.name}](images/gallery/{picture_of(example).name})"
            blocks.append(f"### [{example.name}](../examples/{example.name})\n\n{summary_of(example)}\n\n{picture}\n")
    return "\n".join(blocks)


def take_picture(example):
    """Run it among copies of the examples' data files, and keep a small version of what it draws."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(EXAMPLES, Path(scratch, "examples")))
        is_script = example.suffix == ".py"
        command = [example.name] if is_script else ["-m", "femstring", "run", example.name, "--out", "out"]
        subprocess.run([sys.executable, *command], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        with Image.open(folder / (f"{example.stem}.png" if is_script else "out/plot.png")) as drawn:
            image = drawn.convert("RGB")
    image.thumbnail((WIDTH, 2 * WIDTH), Image.Resampling.HAMMING)
    image.quantize(COLOURS, Image.Quantize.MAXCOVERAGE, kmeans=1).save(picture_of(example), optimize=True)


def main(names):
    if unknown := set(names) - {example.stem for example in examples()}:
        sys.exit(f"There is no example {', '.join(sorted(unknown))} in {EXAMPLES}.")
    PICTURES.mkdir(parents=True, exist_ok=True)
    for example in examples():
        if not names or example.stem in names:
            print(example.name, flush=True)
            take_picture(example)
    (DOCS / "gallery.md").write_text(page(), "utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
