"""The report on a traced run, as the `orrery` command makes it."""

import html
import os
import subprocess
import tempfile
from pathlib import Path

from ._errors import InputError

COMMAND = Path(__file__).parent / "bin" / "orrery"


class Report:
    """Says what limited the speed of a run. `print` gives its verdict, and a notebook shows its interactive page.

    Args:
        trace: The file that a runtime with the setting `trace` has written.

    Attributes:
        text: The verdict, with advice and figures.
        html: The page, which works offline.
    """

    def __init__(self, trace: str | os.PathLike[str]) -> None:
        with tempfile.TemporaryDirectory() as folder:
            page = Path(folder) / "report.html"
            command = [COMMAND, Path("report"), Path(trace).absolute(), Path("--output"), page]
            done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", check=False)
            if done.returncode != 0:
                raise InputError(done.stderr.strip().removeprefix("orrery: "))
            self.text = done.stdout
            self.html = page.read_text(encoding="utf-8")

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        # The frame keeps the page's styles and scripts apart from the notebook's.
        return f'<iframe srcdoc="{html.escape(self.html)}" style="width: 100%; height: 720px; border: 0"></iframe>'
