# A process of its own cannot import what a package's __main__ defines.
from benchmarks.models import main

main()
