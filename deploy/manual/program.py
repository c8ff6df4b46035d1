"""A program's commands and options, as its own `--help --json` gives them."""

import json
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

FILE_VALUES = {"FILE", "PATH", "BACKUP", "TRACE"}
FOLDER_VALUES = {"DIR", "FOLDER"}


@dataclass
class Option:
    name: str  # "--gpus", or "JOB" for one given by position
    usage: str  # "--gpus N"
    help: str
    required: bool
    takes_value: bool
    choices: list[str]

    @property
    def is_positional(self) -> bool:
        return not self.name.startswith("--")

    @property
    def value_name(self) -> str:
        return self.usage.split()[-1]

    @property
    def takes_file(self) -> bool:
        return self.value_name in FILE_VALUES

    @property
    def takes_folder(self) -> bool:
        return self.value_name in FOLDER_VALUES


@dataclass
class Command:
    name: str  # "quota show"; "quota" for the verbs' parent; "" for the program itself
    summary: str = ""
    notes: str | None = None
    example: str = ""
    options: list[Option] = field(default_factory=list)
    children: list["Command"] = field(default_factory=list)

    @property
    def word(self) -> str:
        return self.name.rpartition(" ")[2]

    def walk(self) -> list["Command"]:
        return [self, *(each for child in self.children for each in child.walk())]


@dataclass
class Program:
    name: str
    version: str
    root: Command  # its options are those of every command
    backends: dict[str, list[Option]]  # the further options that each --backend brings

    def named_options(self, command: Command) -> list[Option]:
        """All that may be typed by name with this command, once each."""
        groups = [command.options, self.root.options, *self.backends.values()]
        return list({option.name: option for group in groups for option in group
                     if not option.is_positional}.values())


def read_options(rows: list[dict[str, Any]]) -> list[Option]:
    return [Option(row["name"], row["usage"], row["help"], row["required"], row["takes_value"],
                   row["usage"].split()[-1].split("|") if "|" in row["usage"] else [])
            for row in rows]


def add_command(root: Command, row: dict[str, Any]) -> None:
    noun = row["name"].rpartition(" ")[0]
    parent = next((each for each in root.walk() if each.name == noun), None)
    if not parent:
        parent = Command(noun)
        root.children.append(parent)
    parent.children.append(Command(row["name"], row["summary"], row["notes"], row["example"],
                                   read_options(row["options"])))
    if parent is not root:
        parent.summary = ", ".join(child.word for child in parent.children)


def ask(path: Path, version: str) -> Program:
    described = json.loads(subprocess.check_output([path, "--help", "--json"]))
    root = Command("", options=read_options(described["options"]))
    for row in described.get("commands", []):
        add_command(root, row)
    backends = {name: read_options(rows) for name, rows in described.get("backends", {}).items()}
    for option in root.options:
        if option.name == "--backend":
            option.choices = list(backends)
    return Program(path.name, version, root, backends)
