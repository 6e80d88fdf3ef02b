"""What the window remembers from one launch to the next."""

from contextlib import suppress
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from tdsim.core.errors import FileError
from tdsim.core.files import home, place_in_home, write_text

_FILE = "preferences.json"
_Side = Annotated[int, Field(ge=1, le=16_384)]


class Preferences(BaseModel):
    """They are a convenience, so a damaged or read-only file is passed over in silence."""

    theme: Literal["dark", "light"] = "dark"
    scale: Annotated[float, Field(ge=0.5, le=4)] | None = None  # None grows with the window
    size: tuple[_Side, _Side] = (1440, 900)
    folded: set[str] = set()  # the panels that are folded away

    @classmethod
    def load(cls) -> "Preferences":
        try:
            return cls.model_validate_json((home() / _FILE).read_bytes())
        except (OSError, ValueError):
            return cls()

    def save(self) -> None:
        with suppress(OSError, FileError):
            write_text(place_in_home(_FILE), self.model_dump_json(indent=2))
