"""`python -m napari_moldrestore` is the `moldrestore` command. The desktop's launcher starts it this way."""

from .cli import main

if __name__ == "__main__":
    main()
