"""Checks the installed wheel, in an environment that has none of its extras."""

import re
import subprocess
from importlib import metadata
from pathlib import Path

import dinekf
from dinekf.training.simulator import Simulator, Team

package = Path(dinekf.__file__).parent
assert package.parent.name == "site-packages"
assert metadata.version("dinekf") == dinekf.__version__
required = {re.match(r"\w+", r)[0] for r in metadata.requires("dinekf") if "extra" not in r}
assert required == {"cffi", "numpy"}

# Whatever does not come with the C library must come with the wheel, and with its notice.
notice = next(f for f in metadata.files("dinekf") if f.name == "NOTICE").read_text()
loaded = subprocess.check_output(["ldd", package / "dinekf-command"], text=True)
libraries = re.findall(r"(lib[a-z_]+?)p?[-.]\S* => (\S+)", loaded)
assert "libcsv" in dict(libraries)
for name, path in libraries:
    if name not in ("libc", "libm", "libgcc_s", "libpthread", "libdl", "libdinekf_python"):
        assert Path(path).resolve().parent == package.with_name("dinekf.libs").resolve(), path
        assert name in notice, name

swarm = dinekf.simulate("swarm", robots=3, duration=2)
assert list(dinekf.run(swarm, "neurio")) == swarm.robots
assert Simulator().episode(Team("clean", 2), seed=1, frames=2).truth.any()

swarm.write("swarm")
assert "method: relative" in subprocess.getoutput("dinekf run swarm -o results")
assert "dinekf[plots]" in subprocess.getoutput("dinekf report swarm -o swarm.html")
