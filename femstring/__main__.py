"""``python -m femstring`` is the command line."""

from femstring.cli import main

if __name__ == "__main__":
    main()
