import sys

from pulse2rtl.cli import main

sys.exit(main())
