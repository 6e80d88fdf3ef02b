"""`python -m tdsim`, for when the `tdsim` script is not on the PATH."""

from tdsim.cli.main import main

if __name__ == "__main__":
    main()
