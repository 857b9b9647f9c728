"""Every command of both programs explains itself."""

import re

import pytest
from programs import CLIENT, DAEMON, run


@pytest.mark.parametrize(
    ("program", "known"), [(CLIENT, {"upscale", "play", "top"}), (DAEMON, {"serve", "selftest"})]
)
def test_every_command_has_an_example_whose_flags_it_takes(program, known):
    overview = run(program, "--help").stdout
    commands = re.findall(
        r"^  (\S+)", re.split("(?i)subcommands:\n", overview)[1].split("\n\n")[0], re.M
    )
    assert known <= set(commands)
    for command in commands:
        options, *examples = re.split(r"\nExamples?:", run(program, command, "--help").stdout)
        uses = re.findall(rf"\b{program.name} {command}\b([^|\n]*)", "".join(examples))
        assert uses, command
        for flag in re.findall(r" (--?[a-z][\w-]*)", " ".join(uses)):
            assert re.search(rf"[ ,]{flag}\b", overview + options), (command, flag)
