"""The C tutorial. scripts/test-wheel runs the Python one."""

from run_tutorial import blocks
from test_install import libdir, run_example  # noqa: F401


def test_the_c_tutorial_prints_what_it_promises(libdir, tmp_path):  # noqa: F811
    (tmp_path / "tutorial.c").write_text(blocks("tutorial-c.md", "c"))
    assert run_example(tmp_path / "tutorial.c", libdir, tmp_path) == blocks("tutorial-c.md", "text")
