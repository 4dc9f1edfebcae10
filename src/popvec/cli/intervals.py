"""What `similar` and `similarity` share: the flags that turn their scores into intervals."""

from popvec.base.errors import SettingsError
from popvec.cli.findings import Outputs


def check_interval_flags(corpus: list[str] | None, unit: str | None, outputs: Outputs) -> None:
    """Without a corpus there are no intervals, and so nothing to write."""
    if not corpus and (unit or outputs.output or outputs.plot or outputs.methods):
        raise SettingsError("--unit, -o, --plot and --methods belong to the intervals of --corpus. Give that too.")
    outputs.check()
