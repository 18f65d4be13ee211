import pytest

from handful.app.cli.main import main


@pytest.fixture
def run(two_colours, capsys):
    """Runs a command on the project `two_colours`, checks its status and returns its output."""

    def command(name, *arguments, status=0):
        assert main([name, str(two_colours), *map(str, arguments)]) == status
        return capsys.readouterr()

    return command
