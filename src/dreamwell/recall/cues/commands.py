"""Cutting a shell line into its simple commands, quickly. `sessions.shell` is exact, but needs a parser."""

import re
from functools import lru_cache

_LONGEST = 20_000
_TOKEN = r"""#[^\n]*+|(?:[^\s'"\\|&;()]++|'[^']*+'|"(?:[^"\\]++|\\.)*+"|\\.|(?<=[<>])&)++|[|&;()\n]"""
_HERE_DOCUMENT = r"""(?<!<)<<-? ?['"\\]?([\w-]++)"""
_SHELLS = ("bash", "sh", "zsh")
_PREFIXES = {
    *("!", "{", "if", "then", "elif", "else", "while", "until", "do"),
    *("sudo", "env", "time", "nohup", "command", "exec", "timeout"),
}


@lru_cache(maxsize=8)
def simple_commands(line: str) -> list[list[str]]:
    """Return the words of each simple command, in order and without their quotes."""
    commands: list[list[str]] = [[]]
    line = _without_here_documents(line[:_LONGEST]).replace("\\\n", " ")
    for token in re.findall(_TOKEN, line, re.DOTALL):
        if token in "|&;()\n":
            commands.append([])
        elif _takes_a_script(commands[-1]):
            commands += [*simple_commands(token[1:-1] if token[0] in "'\"" else token), []]
        elif not token.startswith("#"):
            is_quoted = '"' in token or "'" in token
            word = token.replace('"', "").replace("'", "") if is_quoted else token.partition(">")[0] or token
            commands[-1].append(word)
            if '"' in token and "$(" in token and not token.startswith("'"):
                # What is substituted runs before the command that it stands in.
                commands[-1:-1] = simple_commands(token.partition("$(")[2].rpartition(")")[0])
    return [words for words in commands if words]


def starts_of(words: list[str]) -> range:
    """Return the places at which the command may be said to start: at each of its prefixes, and after."""
    for position, word in enumerate(words):
        is_setting = word.partition("=")[0].isidentifier() and "=" in word
        # A prefix may have options, with their values, and `timeout` has a duration.
        is_option = position > 0 and (word[:1] in "-0123456789" or words[position - 1].startswith("-"))
        if not (word in _PREFIXES or is_setting or is_option):
            return range(position + 1)
    return range(len(words))


def program_of(word: str) -> str:
    """Return a program's name without its folder."""
    return word.rpartition("/")[2]


def _takes_a_script(words: list[str]) -> bool:
    """Return whether the next word is a shell line of its own, as after `bash -lc`."""
    return (
        len(words) > 1 and program_of(words[0]) in _SHELLS and words[-1][:1] == "-" and words[-1][-1] == "c"
    )


def _without_here_documents(line: str) -> str:
    if "<<" not in line:
        return line
    lines = line.split("\n")
    ends = {text.strip() for text in lines}
    kept, end = [], ""
    for text in lines:
        if end:
            end = "" if text.strip() == end else end
            continue
        kept.append(text)
        if (opening := re.search(_HERE_DOCUMENT, text)) and opening[1] in ends:
            end = opening[1]
    return "\n".join(kept)
