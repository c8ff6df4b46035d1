"""Completion of a program's commands, options, paths and fixed choices for bash, zsh and fish.
None of it runs the program or asks a pool."""

import re
from shlex import quote

from program import Command, Option, Program

BASH = """\
# Sets `words`, `options`, `values` (each option's, as arguments of compgen) and `operand`.
_@ID@_describe() {
    case $1 in
@CASES@
    esac
}

_@ID@() {
    local command='' words options operand option='' word current=${COMP_WORDS[COMP_CWORD]}
    local -A values
    local -a how
    _@ID@_describe ''
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        if [[ $option ]]; then
            [[ $word == = ]] || option=''
        elif [[ $word == -- ]]; then
            compopt -o default
            return
        elif [[ $word == --* && ${values[$word]+set} ]]; then
            option=$word
        elif [[ " $words " == *" $word "* ]]; then
            command=${command:+$command }$word
            _@ID@_describe "$command"
        fi
    done
    if [[ $option ]]; then
        read -r -a how <<<"${values[$option]}"
        [[ ${how[0]-} != -W ]] || how=(-W "${how[*]:1}")
        current=${current#=}
    elif [[ $current == -* || ! $words$operand ]]; then
        how=(-W "$options")
    elif [[ $words ]]; then
        how=(-W "$words")
    else
        how=("$operand")
    fi
    COMPREPLY=()
    case ${how[0]-} in
    -f) compopt -o default ;;
    -d) compopt -o dirnames ;;
    -W) mapfile -t COMPREPLY < <(compgen "${how[@]}" -- "$current") ;;
    esac
}

complete -F _@ID@ @NAME@
"""

FISH = """\
# Whether the words so far name exactly this command.
function __@ID@_at
    set -l command ''
    set -l is_value
    for word in (commandline -opc)[2..]
        if test -n "$is_value"
            set is_value
        else if test "$word" = --
            return 1
        else if contains -- $word @VALUED@
            set is_value yes
        else if contains -- "$command/$word" @COMMANDS@
            set command "$command/$word"
        end
    end
    test "$command" = "$argv"
end

"""


def identifier(*words: str) -> str:
    return re.sub(r"\W", "_", " ".join(words).strip())


def fill(template: str, program: Program, **parts: str) -> str:
    parts = {"ID": identifier(program.name), "NAME": program.name, **parts}
    return re.sub(r"@([A-Z]+)@", lambda marker: parts[marker[1]], template)


def operands(command: Command) -> list[Option]:
    return [option for option in command.options if option.is_positional]


def bash_values(option: Option) -> str:
    if option.choices:
        return " ".join(["-W", *option.choices])
    return "-f" if option.takes_file else "-d" if option.takes_folder else ""


def bash_case(program: Program, command: Command) -> str:
    options = program.named_options(command)
    values = (f"[{each.name}]={quote(bash_values(each))}" for each in options if each.takes_value)
    operand = next(filter(None, map(bash_values, operands(command))), "")
    return (f"    {quote(command.name)})\n"
            f"        words={quote(' '.join(child.word for child in command.children))}\n"
            f"        options={quote(' '.join(option.name for option in options))}\n"
            f"        values=({' '.join(values)})\n"
            f"        operand={quote(operand)}\n"
            "        ;;")


def bash(program: Program) -> str:
    cases = "\n".join(bash_case(program, command) for command in program.root.walk())
    return fill(BASH, program, CASES=cases)


def zsh_escape(text: str) -> str:
    return re.sub(r"([][:\\])", r"\\\1", text)


def zsh_values(option: Option) -> str:
    action = "_files" if option.takes_file else "_files -/" if option.takes_folder else "()"
    if option.choices:
        action = f"({' '.join(option.choices)})"
    return f":{zsh_escape(option.value_name)}:{action}"


def zsh_option(option: Option) -> str:
    if not option.takes_value:
        return f"{option.name}[{zsh_escape(option.help)}]"
    return f"*{option.name}=[{zsh_escape(option.help)}]{zsh_values(option)}"


def zsh_function(program: Program, command: Command) -> str:
    name = "_" + identifier(program.name, command.name)
    specs = [*map(zsh_option, program.named_options(command)), *map(zsh_values, operands(command))]
    if command.children:
        specs += [": :->word", "*:: :->rest"]
    # Options after the first word are for the function of that word.
    arguments = "_arguments -C -S -A '-*'" if command.children else "_arguments -S"
    lines = ["local curcontext=$curcontext state line",
             " \\\n        ".join([arguments, *map(quote, specs)]) + " && return"]
    if command.children:
        offers = (quote(f"{child.word}:{child.summary}") for child in command.children)
        lines += [f"local -a offers=({' '.join(offers)})",
                  f"local next={name}_${{words[1]//-/_}}",
                  "case $state in",
                  "word) _describe command offers ;;",
                  "rest) (( $+functions[$next] )) && $next ;;",
                  "esac"]
    return "\n    ".join([f"{name}() {{", *lines]) + "\n}\n"


def zsh(program: Program) -> str:
    functions = [zsh_function(program, command) for command in program.root.walk()]
    return "\n".join([f"#compdef {program.name}\n", *functions,
                      f'_{identifier(program.name)} "$@"\n'])


def fish_quote(text: str) -> str:
    return "'" + re.sub(r"(['\\])", r"\\\1", text) + "'"


def fish_path(command: Command) -> str:
    return "".join(f"/{word}" for word in command.name.split())


def fish_values(option: Option) -> str:
    if option.takes_folder:
        return "-f -a '(__fish_complete_directories)'"
    if option.choices:
        return f"-f -a {fish_quote(' '.join(option.choices))}"
    return "-F" if option.takes_file else "-f"


def fish_option(option: Option) -> str:
    values = f" -r {fish_values(option)}" if option.takes_value else ""
    return f"-l {option.name[2:]}{values} -d {fish_quote(option.help)}"


def fish(program: Program) -> str:
    commands = program.root.walk()
    valued = {option.name for command in commands for option in program.named_options(command)
              if option.takes_value}
    rules = ["-f", *map(fish_option, program.named_options(program.root))]
    for command in commands:
        offers = [f"-a {child.word} -d {fish_quote(child.summary)}" for child in command.children]
        if command is not program.root:
            offers += [fish_values(option) if option.is_positional else fish_option(option)
                       for option in command.options]
        condition = f"__{identifier(program.name)}_at {fish_path(command)}".strip()
        rules += [f"-n {fish_quote(condition)} {offer}" for offer in offers]
    head = fill(FISH, program, VALUED=" ".join(sorted(valued)),
                COMMANDS=" ".join(map(fish_path, commands[1:])))
    return head + "".join(f"complete -c {program.name} {rule}\n" for rule in rules)
