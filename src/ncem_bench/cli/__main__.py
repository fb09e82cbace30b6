import sys

from ncem_bench.cli import main

sys.exit(main())
