from click.testing import CliRunner

from edge.cli import main


def thermedge(*arguments):
    """In this process, which has the large libraries loaded already."""
    result = CliRunner().invoke(main, map(str, arguments), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout
