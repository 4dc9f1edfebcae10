"""What `similar` and `similarity` share: the flags that turn their scores into intervals."""

from popvec.base.errors import SettingsError
from popvec.cli.findings import Outputs


def check_interval_flags(corpus: list[str] | None, unit: str | None, outputs: Outputs) -> None:
    """Without a corpus there are no intervals, and so nothing to write."""
    for flag, value in {
        "--unit": unit,
        "-o": outputs.output,
        "--plot": outputs.plot,
        "--methods": outputs.methods,
    }.items():
        if value and not corpus:
            raise SettingsError(f"{flag} belongs to the intervals of --corpus. Give that too, or leave it out.")
