"""Usage: generate.py PROGRAM VERSION SECTION FOLDER

Writes a built program's manual page and its completion for three shells into FOLDER.
"""

import sys
from pathlib import Path

import completion
import page
from program import ask


def main(path: str, version: str, section: str, folder: str) -> None:
    program = ask(Path(path), version)
    template = Path(__file__).with_name(f"{program.name}.man").read_text(encoding="utf-8")
    for suffix, text in [(section, page.write(program, template)),
                         ("bash", completion.bash(program)),
                         ("zsh", completion.zsh(program)),
                         ("fish", completion.fish(program))]:
        Path(folder, f"{program.name}.{suffix}").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
