"""Time an unchanged Django project, with django-stubs and Sentry, beside its cold run."""

import statistics
import sys
from pathlib import Path

from common import scratch, timed

sys.path.insert(0, str(Path(__file__).parent.parent))
from guide import installed_site
from harness import REPOSITORY

if __name__ == "__main__":
    with scratch() as folder:
        project, gate = installed_site(Path(folder, "site"), REPOSITORY)
        flags = (["--no-cache"], [])
        times = [[timed([gate, "check", *f], project.root).wall for f in flags] for _ in range(5)]
    print(f"a rerun takes {statistics.median(b / a for a, b in times):.3f} of a cold run")
