import sys

from pinfeed._cli import main

if __name__ == "__main__":
    sys.exit(main())
