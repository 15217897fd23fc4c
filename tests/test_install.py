"""The installed library, as another project sees it."""

import os
import re

import pytest
from conftest import ROOT, output_of


@pytest.fixture(scope="module")
def libdir(build, tmp_path_factory):
    prefix = tmp_path_factory.mktemp("prefix")
    output_of("cmake", "--install", build, "--prefix", prefix)
    return next(prefix.rglob("libdinekf.a")).parent


def run_example(source, libdir, folder, static=False, compiler=("cc", "-std=c11")):
    environment = os.environ | {
        "PKG_CONFIG_PATH": str(libdir / "pkgconfig"),
        "LD_LIBRARY_PATH": "" if static else str(libdir),
    }
    flags = output_of(
        "pkg-config", "--cflags", "--libs", *["--static"] * static, "dinekf", env=environment
    )
    flags = flags.replace("-ldinekf", "-l:libdinekf.a") if static else flags
    output_of(*compiler, "-Wall", "-Werror", source, "-o", folder / "example", *flags.split())
    return output_of(folder / "example", env=environment)


@pytest.mark.parametrize(
    "source", sorted((ROOT / "examples").glob("*.c")), ids=lambda path: path.stem
)
def test_an_example_builds_through_pkg_config(source, libdir, tmp_path):
    printed = run_example(source, libdir, tmp_path)
    assert printed
    if source.stem == "udp_team":
        errors = re.findall(r"off by (\S+) m; heading valid", printed)
        assert len(errors) == 5
        assert max(map(float, errors)) < 0.15


@pytest.mark.parametrize("static", [False, True])
def test_the_shortest_example_finds_its_robot(libdir, tmp_path, static):
    assert (
        run_example(ROOT / "examples/minimal.c", libdir, tmp_path, static) == "at 3.00 2.00 1.00\n"
    )


@pytest.mark.parametrize("static", [False, True])
def test_pkg_config_serves_cpp(libdir, tmp_path, static):
    source = tmp_path / "main.cpp"
    source.write_text(
        "#include <dinekf/dinekf.h>\nint main() { return !dinekf_relative_size(2, 2); }\n"
    )
    assert run_example(source, libdir, tmp_path, static, ["c++"]) == ""


@pytest.mark.parametrize("target", ["dinekf", "dinekf_static"])
@pytest.mark.parametrize(("language", "suffix"), [("C", "c"), ("CXX", "cpp")])
def test_the_cmake_package_serves_c_and_cpp(libdir, tmp_path, target, language, suffix):
    (tmp_path / f"main.{suffix}").write_text(
        "#include <dinekf/dinekf.h>\nint main(void) { return !dinekf_relative_size(2, 2); }\n"
    )
    (tmp_path / "CMakeLists.txt").write_text(
        f"cmake_minimum_required(VERSION 3.21)\nproject(user {language})\n"
        "find_package(dinekf 0.1 REQUIRED)\n"
        f"add_executable(user main.{suffix})\ntarget_link_libraries(user dinekf::{target})\n"
    )
    output_of("cmake", "-S", tmp_path, "-B", tmp_path, f"-Ddinekf_DIR={libdir}/cmake/dinekf")
    output_of("cmake", "--build", tmp_path)
    output_of(tmp_path / "user")


def test_the_shared_library_exports_just_the_header(libdir):
    header = (ROOT / "include/dinekf/dinekf.h").read_text()
    declared = set(re.findall(r"^DINEKF_API [^(]*?(\w+)\(", header, re.MULTILINE))
    exported = set(output_of("nm", "-Dj", "--defined-only", libdir / "libdinekf.so").split())
    assert exported == {f"{name}@@DINEKF_0.1" for name in declared} | {"DINEKF_0.1"}
    assert "[libdinekf.so.0]" in output_of("readelf", "-d", libdir / "libdinekf.so")


def test_the_static_library_keeps_to_itself(libdir):
    symbols = [
        line.split()[:3] for line in output_of("nm", "-AP", libdir / "libdinekf.a").splitlines()
    ]
    assert not [
        name for _, name, kind in symbols if kind in "TDRB" and not name.startswith("dinekf_")
    ]
    assert not [name for _, name, kind in symbols if kind in "bB"], "no mutable globals"
    needs = {(member, name) for member, name, kind in symbols if kind == "U"}
    assert not [
        name for _, name in needs if name in ("printf", "puts", "exit", "abort", "clock_gettime")
    ]
    allocating = [member for member, name in needs if name in ("malloc", "calloc", "realloc")]
    assert allocating
    assert all(
        re.search("lifetime|relative|neurio|weights|safetensors", member) for member in allocating
    )
