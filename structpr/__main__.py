"""`python -m structpr`."""

from structpr.cli.main import run

if __name__ == "__main__":
    run()
