"""What every section is given: a folder to work in, the options, and the real data."""

from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

CHECKOUT = Path(__file__).resolve().parents[1]
EXAMPLES = CHECKOUT / "examples"
REAL_DATA = CHECKOUT.parent / "shared" / "data"
CF252 = "cf252-charges/events.ade"


class Unavailable(Exception):
    """A figure cannot be measured here. The output says why in its place."""


@dataclass(frozen=True)
class Run:
    work: Path
    data: Path = REAL_DATA
    route: Literal["none", "quick", "all"] = "quick"
    timeout: int = 3600
    file_mb: int = 500

    def real(self, name: str) -> Path:
        path = self.data / name
        if not path.is_file():
            raise Unavailable(f"the real data file {name} is absent; name its folder with --data")
        return path.resolve()


def require_peer(package: str) -> None:
    if find_spec(package) is None:
        raise Unavailable(f"{package} is not installed; install the bench extra")
