"""Reads Android's init language, as system/core/init/README.md defines it.

It knows only the options and commands that a service like ours could use, and refuses the rest.
"""

import re
import shlex
from dataclasses import dataclass, field

WORD, NUMBER = r"\S+", r"-?\d+"
OPTIONS = {
    "class": rf"{WORD}( {WORD})*",
    "user": WORD,
    "group": rf"{WORD}( {WORD})*",
    "capabilities": r"((?!CAP_)[A-Z_]+ ?)*",
    "seclabel": r"u:r:\w+:s0",
    "socket": rf"{WORD} (stream|dgram|seqpacket)(\+passcred|\+listen)* [0-7]+( {WORD}){{0,3}}",
    "disabled": "",
    "oneshot": "",
    "onrestart": ".+",
    "restart_period": r"\d+",
    "priority": NUMBER,
    "oom_score_adjust": NUMBER,
    "setenv": rf"{WORD} {WORD}",
}
COMMANDS = {"start": WORD, "stop": WORD, "setprop": rf"{WORD} {WORD}"}
TRIGGER = r"early-init|init|late-init|post-fs-data|boot|property:[\w.]+=\S+"


@dataclass
class Service:
    command: list
    options: dict = field(default_factory=dict)


def _check(words, grammar):
    if words[0] not in grammar or not re.fullmatch(grammar[words[0]], " ".join(words[1:])):
        raise ValueError(f"init would not take: {' '.join(words)}")


def parse(text):
    """Returns the services by name, and each trigger's commands."""
    services, actions, section = {}, {}, None
    for line in re.sub(r"\\\n\s*", "", text).splitlines():
        lexer = shlex.shlex(line, posix=True)
        lexer.whitespace_split, lexer.quotes = True, '"'
        match list(lexer):
            case []:
                pass
            case ["service", name, path, *arguments] if path[0] == "/" and name not in services:
                section = services[name] = Service([path, *arguments])
            case ["on", trigger] if re.fullmatch(TRIGGER, trigger):
                section = actions.setdefault(trigger, [])
            case words if isinstance(section, Service):
                _check(words, OPTIONS)
                if words[0] == "onrestart":
                    _check(words[1:], COMMANDS)
                section.options[words[0]] = words[1:]
            case words:
                _check(words, {} if section is None else COMMANDS)
                section.append(words)
    return services, actions
