"""A manual page: its prose from PROGRAM.man, its commands and options from the program."""

import os
import re
import textwrap
import time

from program import Command, Option, Program

LINE_BYTES = 78


def escape(text: str) -> str:
    """What is typed must come out as it is, so that it can be pasted."""
    named = {"\\": r"\e", "-": r"\-", "'": r"\(aq", "`": r"\(ga", '"': r"\(dq"}
    return "".join(named.get(c, c if c.isascii() else rf"\[u{ord(c):04X}]") for c in text)


def guard(line: str) -> str:
    return rf"\&{line}" if line.startswith(".") else line


def paragraph(text: str) -> list[str]:
    marked = re.sub(r"\\\(ga(.+?)\\\(ga", r"\\fB\1\\fR", escape(text))
    return [guard(line) for line in textwrap.wrap(marked, LINE_BYTES, break_long_words=False,
                                                  break_on_hyphens=False)]


def usage(option: Option) -> str:
    return " ".join(rf"\f{'B' if word.startswith('-') else 'I'}\%{escape(word)}\fR"
                    for word in option.usage.split())


def option_list(options: list[Option]) -> list[str]:
    return [line for option in options for line in [".TP", usage(option), *paragraph(option.help)]]


def synopsis(program: Program, command: Command) -> list[str]:
    shown = [option for option in command.options if option.required or option.is_positional]
    words = [usage(option) if option.required else f"[{usage(option)}]" for option in shown]
    if len(shown) < len(command.options):
        before_job = next((i for i, option in enumerate(shown) if option.usage.startswith("-- ")),
                          len(words))
        words.insert(before_job, r"[\fIOPTION\fR]...")
    return [f".B {escape(f'{program.name} {command.name}'.strip())}", *words]


def command_section(program: Program, command: Command) -> list[str]:
    return [f".SS {escape(command.name)}", *synopsis(program, command),
            ".PP", *paragraph(f"{command.summary}. {command.notes or ''}"),
            *option_list(command.options),
            ".PP", ".EX", *(guard(escape(line)) for line in f"$ {command.example}".splitlines()),
            ".EE"]


def write(program: Program, template: str) -> str:
    made_s = int(os.environ.get("SOURCE_DATE_EPOCH", time.time()))
    parts = {
        "DATE": [time.strftime("%Y-%m-%d", time.gmtime(made_s))],
        "VERSION": [program.version],
        "SYNOPSIS": synopsis(program, program.root),
        "OPTIONS": option_list(program.root.options) + [
            line for name, options in program.backends.items()
            for line in [rf".SS With \-\-backend {name}", *option_list(options)]],
        "COMMANDS": [line for command in program.root.walk() if not command.children
                     for line in command_section(program, command)],
    }
    return re.sub(r"@([A-Z]+)@", lambda marker: "\n".join(parts[marker[1]]), template)
