"""Programs written for release 0.1 (commit d889968) still build and run.

programs.md holds their source.
"""

import re
import subprocess
from pathlib import Path

import pytest
from built import BUILD, check, with_status
from test_release_names import assert_kept

LISTING = Path(__file__).with_name("programs.md").read_text()
SOURCES = dict(re.findall(r"^## (\S+)\n.*?^```\w+\n(.*?)^```", LISTING, re.M | re.S))


def succeed(*command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("source")
    for name, text in SOURCES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    succeed("cmake", "--install", BUILD, "--prefix", folder)
    return folder


@pytest.fixture(scope="module")
def programs(source, prefix):
    build = source / "build"
    succeed("cmake", "-GNinja", "-S", source, "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}")
    succeed("cmake", "--build", build)
    return build


def test_installed_headers(prefix):
    folder = prefix / "include" / "streamgauge"
    assert_kept("names", "headers", (str(path.relative_to(folder)) for path in folder.rglob("*.h")))


@pytest.mark.parametrize(
    ("program", "output"),
    [
        ("tour", "42 after "),
        ("timing", "ns a call"),
        ("memory", ""),
        ("audit", "PASSED"),
        ("backend", "42 on external:0"),
    ],
)
def test_program(programs, program, output, tmp_path, monkeypatch):
    if program == "audit" and not (programs / program).exists():
        pytest.skip("GoogleTest is not installed")
    monkeypatch.chdir(tmp_path)
    assert output in succeed(programs / program)


def test_a_version_1_plugin_passes_the_rules(source):
    plugin = source / "toy.so"
    flags = ["-std=c99", "-O2", "-shared", "-fPIC", "-pthread", f"-I{source / 'version1'}"]
    succeed("cc", *flags, source / "toy.c", "-o", plugin)
    status, rules = check("streamgauge-check", f"--plugin={plugin}", "--filter=^(order|wait)")
    assert status == 0, with_status(rules, "fail")
    assert {"order.fifo", "wait.orders"} <= set(with_status(rules, "pass"))


def test_the_plugin_header_keeps_its_version_1_layout(source, prefix):
    """Compares each field's offset and type, and each constant's value, in both headers."""
    header = SOURCES["version1/streamgauge/plugin.h"]
    constants = set(re.findall(r"\bSG_[A-Z_]+", header)) - {"SG_NOEXCEPT", "SG_PLUGIN_VERSION"}
    lines = [f'printf("{name} %lld\\n", (long long){name});' for name in sorted(constants)]
    for struct, body in re.findall(r"typedef struct (\w+) \{(.*?)\}", header, re.S):
        for declaration in body.split(";")[:-1]:
            field = re.search(r"(\w+)(\)|\[|$)", declaration)[1]
            facts = f"offsetof({struct}, {field}), typeid(decltype({struct}::{field})).name()"
            lines.append(f'printf("{struct}.{field} %zu %s\\n", {facts});')
    includes = "#include <stdio.h>\n#include <streamgauge/plugin.h>\n#include <typeinfo>\n"
    (source / "layout.cpp").write_text(includes + "int main() {\n" + "\n".join(lines) + "\n}\n")

    def layout(folder):
        succeed("c++", "-std=c++17", f"-I{folder}", source / "layout.cpp", "-o", source / "layout")
        return succeed(source / "layout").splitlines()

    assert layout(prefix / "include") == layout(source / "version1")
