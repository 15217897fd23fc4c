"""The ways in which a vendor builds the library into a product."""

import os
import platform
import re
import subprocess
import sys

import pytest
from conftest import ROOT, output_of

CORE_ONLY = ["-DDINEKF_JOINT=OFF", "-DDINEKF_NETWORK=OFF"]
INCLUDES = [f"-I{ROOT}/include", f"-I{ROOT}/src"]
MINIMAL, FOUND = ROOT / "examples/minimal.c", "at 3.00 2.00 1.00\n"


def test_the_listed_sources_need_only_libm(tmp_path):
    names = re.findall(r'#include "(.*)"', (ROOT / "src/core.c").read_text())
    sources = [ROOT / "src" / name for name in names]
    output_of("cc", "-std=c11", *INCLUDES, *sources, MINIMAL, "-lm", "-o", tmp_path / "minimal")
    assert output_of(tmp_path / "minimal") == FOUND


def test_fast_math_is_refused():
    command = ["cc", "-ffast-math", "-fsyntax-only", *INCLUDES, ROOT / "src/core.c"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode != 0
    assert "without -ffast-math" in done.stderr


def test_add_subdirectory_serves_c_and_cpp_without_a_heap(tmp_path):
    for suffix in ("c", "cpp"):
        (tmp_path / f"main.{suffix}").write_text(
            "#include <dinekf/dinekf.h>\nstatic char memory[32768];\n"
            "int main(void) { dinekf_filter *filter;\n"
            "return dinekf_filter_init(memory, sizeof memory, 1, NULL, &filter); }\n"
        )
    (tmp_path / "CMakeLists.txt").write_text(
        f"cmake_minimum_required(VERSION 3.21)\nproject(user C CXX)\nadd_subdirectory({ROOT} lib)\n"
        "foreach(suffix c cpp)\nforeach(library dinekf dinekf_static)\n"
        "add_executable(user_${suffix}_${library} main.${suffix})\n"
        "target_link_libraries(user_${suffix}_${library} dinekf::${library})\n"
        "endforeach()\nendforeach()\n"
    )
    options = ["-DDINEKF_JOINT=OFF", "-DDINEKF_HEAP=OFF", "-DDINEKF_COMPACT=ON"]
    output_of("cmake", "-S", tmp_path, "-B", tmp_path, *options)
    output_of("cmake", "--build", tmp_path)
    programs = list(tmp_path.glob("user_*"))
    assert [output_of(program) for program in programs] == [""] * 4
    assert not re.search("alloc|free|blas", output_of("nm", "-u", tmp_path / "lib/libdinekf.a"))


def test_two_sdks_with_their_own_prefixes_share_one_static_link(tmp_path):
    """One has the network and the other computes in float, so a mix-up could not go unseen."""
    flags = []
    for name, options in (
        ("one", ["-DDINEKF_JOINT=OFF"]),
        ("two", [*CORE_ONLY, "-DDINEKF_FLOAT=ON"]),
    ):
        folder = tmp_path / name
        options += [f"-DDINEKF_SYMBOL_PREFIX={name}_", "-DCMAKE_BUILD_TYPE=None"]
        output_of("cmake", "-S", ROOT, "-B", folder, *options, "-DCMAKE_INSTALL_LIBDIR=lib")
        output_of("cmake", "--build", folder, "--parallel", 2)
        output_of("cmake", "--install", folder, "--prefix", folder / "sdk")
        library = folder / "sdk/lib/libdinekf.a"
        symbols = output_of("nm", "-gj", "--defined-only", library).split()
        assert len(symbols) > 100
        assert all(symbol.startswith(f"{name}_dinekf_") for symbol in symbols)
        cflags = output_of("pkg-config", "--cflags", folder / "sdk/lib/pkgconfig/dinekf.pc").split()
        output_of("cc", *cflags, f"-Dmain={name}", "-c", MINIMAL, "-o", folder / "sdk.o")
        flags += [folder / "sdk.o", "-Wl,--whole-archive", library, "-Wl,--no-whole-archive"]
    (tmp_path / "main.c").write_text(
        "int one(void), two(void);\nint main(void) { return one() + two(); }\n"
    )
    output_of("cc", tmp_path / "main.c", *flags, "-fopenmp", "-lm", "-o", tmp_path / "both")
    assert output_of(tmp_path / "both") == 2 * FOUND


def test_a_program_with_smaller_older_structs_runs_on_a_newer_library(build, tmp_path):
    """The newer library is today's, with a field added to the end of every public struct."""
    header = (ROOT / "include/dinekf/dinekf.h").read_text()
    grown, count = re.subn(r"^(} dinekf_\w+;)", r"double added[4];\n\1", header, flags=re.MULTILINE)
    assert count == header.count("size_t size;")
    (tmp_path / "dinekf").mkdir()
    (tmp_path / "dinekf/dinekf.h").write_text(grown)
    sources = [*(ROOT / "src/api").glob("*.c"), *(ROOT / "src/filter").glob("*.c")]
    output_of("cc", "-c", "-fsanitize=address", f"-I{tmp_path}", *INCLUDES, *sources, cwd=tmp_path)
    libraries = [build / "libdinekf.a", "-llapacke", "-lopenblas", "-fopenmp", "-lm"]
    program = ["-fsanitize=address", *INCLUDES, ROOT / "tests/old_program.c"]
    output_of("cc", *program, *tmp_path.glob("*.o"), *libraries, "-o", tmp_path / "old")
    assert output_of(tmp_path / "old") == "ok\n"


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it is about x86 vector units")
@pytest.mark.parametrize(("scene", "method"), [("paper", "distributed"), ("swarm", "relative")])
def test_a_processor_without_avx_gives_the_same(build, dinekf, tmp_path, scene, method):
    dinekf("simulate", scene, "--robots", 2, "--duration", 1, "-o", tmp_path / "in")
    run = ["run", tmp_path / "in", "--method", method, "-o"]
    dinekf(*run, tmp_path / "native")
    old_processor = ["qemu-x86_64", "-cpu", "Nehalem", build / "dinekf"]
    environment = {key: value for key, value in os.environ.items() if key != "OPENBLAS_CORETYPE"}
    output_of(*old_processor, *run, tmp_path / "old", env=environment)
    native, old = (
        sorted((tmp_path / name).glob("*.tum"))[-1].read_text().split()
        for name in ("native", "old")
    )
    assert len(native) > 100
    assert list(map(float, old)) == pytest.approx(list(map(float, native)), abs=5e-3)


def test_a_german_locale_changes_no_number(build, recording, results_of, tmp_path):
    output_of("localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de_DE")
    host = (
        "import locale, sys, dinekf\n"
        "locale.setlocale(locale.LC_ALL, 'de_DE')\n"
        "assert locale.str(0.5) == '0,5'\n"
        "dinekf.run(sys.argv[1]).write(sys.argv[2])\n"
    )
    environment = os.environ | {"LOCPATH": str(tmp_path), "PYTHONPATH": str(build / "python")}
    output_of(sys.executable, "-c", host, recording, tmp_path / "out", env=environment)
    assert {file.name: file.read_text() for file in (tmp_path / "out").iterdir()} == results_of(
        recording
    )
