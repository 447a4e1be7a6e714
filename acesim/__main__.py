"""`python -m acesim`."""

from acesim.cli.main import main

main()
