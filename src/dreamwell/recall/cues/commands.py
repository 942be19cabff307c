"""Cutting a shell line into its simple commands, quickly. `sessions.shell` is exact, but needs a parser."""

import re

_LONGEST = 20_000
_TOKEN = r"""#[^\n]*+|(?:[^\s'"\\|&;()]++|'[^']*+'|"(?:[^"\\]++|\\.)*+"|\\.|(?<=[<>])&)++|[|&;()\n]"""
_HERE_DOCUMENT = r"""(?<!<)<<-? ?['"\\]?(\w++)"""
_SHELLS = ("bash", "sh", "zsh")
_PREFIXES = {
    *("!", "{", "if", "then", "elif", "else", "while", "until", "do"),
    *("sudo", "env", "time", "nohup", "command", "exec", "timeout"),
}


def simple_commands(line: str) -> list[list[str]]:
    """Return the words of each simple command, in order and without their quotes."""
    commands: list[list[str]] = [[]]
    line = _without_here_documents(line[:_LONGEST]).replace("\\\n", " ")
    for token in re.findall(_TOKEN, line, re.DOTALL):
        if token in "|&;()\n":
            commands.append([])
        elif commands[-1][-1:] in (["-c"], ["-lc"]) and program_of(commands[-1][0]) in _SHELLS:
            commands += [*simple_commands(token[1:-1] if token[0] in "'\"" else token), []]
        elif not token.startswith("#"):
            commands[-1].append(token.replace('"', "").replace("'", ""))
    return [words for words in commands if words]


def starts_of(words: list[str]) -> range:
    """Return the places at which the command may be said to start: at each of its prefixes, and after."""
    for position, word in enumerate(words):
        is_setting = word.partition("=")[0].isidentifier() and "=" in word
        is_duration = position > 0 and words[position - 1] == "timeout"
        if not (word in _PREFIXES or is_setting or is_duration):
            return range(position + 1)
    return range(len(words))


def program_of(word: str) -> str:
    """Return a program's name without its folder."""
    return word.rpartition("/")[2]


def _without_here_documents(line: str) -> str:
    if "<<" not in line:
        return line
    kept, end = [], ""
    for text in line.split("\n"):
        if end:
            end = "" if text.strip() == end else end
            continue
        kept.append(text)
        if opening := re.search(_HERE_DOCUMENT, text):
            end = opening[1]
    return "\n".join(kept)
