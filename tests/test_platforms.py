"""The tools, tests and benchmarks work outside Linux, or state that they do not."""

import re
import runpy
import sys
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from benchmarks import footprint
from tools import ROOT, browser

POSIX_ONLY = re.compile(
    r"""["']fork(server)?["']|["']/(proc|sys|dev|tmp|usr|bin)\b|\.venv/bin
    |\b(import|from)\ (resource|fcntl|pwd|pty|termios)\b
    |\bos\.(fork|geteuid|getuid|killpg|mkfifo|sched_\w+|symlink|sysconf|umask)\b
    |\.(chmod|symlink_to|st_mode|tzset)\b|\bsignal\.(alarm|setitimer|SIGALRM|SIGKILL|SIGUSR)""",
    re.VERBOSE,
)
PLATFORM_CHECK = re.compile(r"\b(sys\.platform|os\.name)\b")


def test_files_with_posix_features_check_the_platform():
    unguarded = {}
    for directory in "benchmarks", "gbdt_book", "tests", "tools":
        for path in (ROOT / directory).rglob("*.py"):
            source = path.read_text("utf-8")
            if (match := POSIX_ONLY.search(source)) and not PLATFORM_CHECK.search(source):
                unguarded[path.relative_to(ROOT).as_posix()] = match[0]
    assert unguarded == {}


@pytest.mark.parametrize("platform", ["darwin", "win32"])
def test_benchmarks_skip_memory_outside_linux_and_continue(monkeypatch, capsys, platform):
    def run_python(code, environment=None):
        if "/proc/" in code:
            raise FileNotFoundError("/proc/self/clear_refs")
        return "1.5"

    monkeypatch.setattr(footprint, "run_python", run_python)
    monkeypatch.setattr(footprint, "sys", SimpleNamespace(platform=platform), raising=False)
    monkeypatch.setattr(sys, "argv", ["benchmarks", "memory", "scaling", "startup"])
    runpy.run_module("benchmarks")
    output = capsys.readouterr().out
    assert re.findall(r"Skipped (\w+): .*Linux", output) == ["memory", "scaling"]
    assert "| exact | 1.5 s | 1.5 s | 1.5 s |" in output


@pytest.fixture
def launch_browser(monkeypatch, tmp_path):
    """Return the executable that is launched on a platform whose directories are in `tmp_path`."""
    monkeypatch.delenv("CHROMIUM_PATH", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    for variable in "PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA":
        monkeypatch.setenv(variable, str(tmp_path / variable))
    monkeypatch.setattr(Path, "home", lambda: tmp_path / "HOME")
    is_file = Path.is_file  # hide any browser in the real /Applications
    monkeypatch.setattr(Path, "is_file", lambda p: tmp_path in p.parents and is_file(p))
    playwright = Mock(**{"chromium.launch": lambda executable_path: executable_path})
    monkeypatch.setattr(browser, "sync_playwright", lambda: nullcontext(playwright))

    def launch_on_platform(platform):
        monkeypatch.setattr(browser, "sys", SimpleNamespace(platform=platform), raising=False)
        with browser.chromium() as executable_path:
            return Path(executable_path)

    return launch_on_platform


def create_executable(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(0o755)
    return path


@pytest.mark.parametrize(
    ("platform", "location"),
    [
        ("darwin", "HOME/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"),
        ("darwin", "HOME/Applications/Chromium.app/Contents/MacOS/Chromium"),
        ("win32", "PROGRAMFILES/Google/Chrome/Application/chrome.exe"),
        ("win32", "LOCALAPPDATA/Google/Chrome/Application/chrome.exe"),
        ("win32", "PROGRAMFILES(X86)/Microsoft/Edge/Application/msedge.exe"),
    ],
)
def test_browser_is_found_in_default_location(launch_browser, tmp_path, platform, location):
    expected = create_executable(tmp_path / location)
    assert launch_browser(platform) == expected


def test_chromium_path_takes_precedence_over_path(launch_browser, monkeypatch, tmp_path):
    suffix = ".exe" if sys.platform == "win32" else ""
    on_path = create_executable(tmp_path / "bin" / f"chromium{suffix}")
    assert launch_browser("linux") == on_path
    configured_path = create_executable(tmp_path / "my browser" / f"browser{suffix}")
    monkeypatch.setenv("CHROMIUM_PATH", str(configured_path))
    assert launch_browser("linux") == configured_path
    monkeypatch.setenv("CHROMIUM_PATH", str(configured_path.parent))
    with pytest.raises(FileNotFoundError, match=r"CHROMIUM_PATH must name .*my browser"):
        launch_browser("linux")


@pytest.mark.parametrize("platform", ["linux", "darwin", "win32"])
def test_missing_browser_error_names_the_setting(launch_browser, platform):
    with pytest.raises(FileNotFoundError, match="set CHROMIUM_PATH"):
        launch_browser(platform)
