"""Showing things as pictures in a notebook."""

import tdsim


class Pictured:
    """Displays as its grid. `tdsim.picture` is loaded on first use, so no lower layer imports `ui`."""

    def _repr_png_(self) -> bytes:
        png: bytes = tdsim.picture(self)
        return png
