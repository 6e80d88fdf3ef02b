"""Showing things as pictures in a notebook."""

import tdsim


class Pictured:
    """Displays as its grid. The package's front door finds the painter, so lower layers never import it."""

    def _repr_png_(self) -> bytes:
        png: bytes = tdsim.picture(self)
        return png
