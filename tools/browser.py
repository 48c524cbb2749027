"""Open built pages in Chromium and find what is wrong with them."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

from bs4 import BeautifulSoup
from playwright.sync_api import Browser, Page, Route, sync_playwright

DESKTOP, PHONE = 1400, 390
CHROMIUM_NAMES = ["chromium", "chromium-browser", "google-chrome", "chrome", "microsoft-edge"]
# The macOS and Windows installers do not add the browser to PATH. Edge is built on Chromium.
MACOS_APPLICATIONS = ["Chromium", "Google Chrome", "Microsoft Edge"]
WINDOWS_EXECUTABLES = [
    "Chromium/Application/chrome.exe",
    "Google/Chrome/Application/chrome.exe",
    "Microsoft/Edge/Application/msedge.exe",
]
PAGE_CHECKS = Path(__file__).with_name("page_checks.js")


def list_install_paths(platform: str) -> list[Path]:
    """List the default locations of the browser's executable for a value of `sys.platform`."""
    if platform == "darwin":
        return [
            directory / f"{name}.app" / "Contents" / "MacOS" / name
            for name in MACOS_APPLICATIONS
            for directory in (Path("/Applications"), Path.home() / "Applications")
        ]
    if platform == "win32":
        return [
            Path(os.environ[variable], executable)
            for executable in WINDOWS_EXECUTABLES
            for variable in ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")
            if variable in os.environ
        ]
    return []


def find_chromium() -> str:
    """Find the executable: CHROMIUM_PATH if it is set, else on PATH or in a default location."""
    if configured_path := os.environ.get("CHROMIUM_PATH"):
        if path := shutil.which(configured_path):
            return path
        raise FileNotFoundError(
            f"CHROMIUM_PATH must name the browser's executable file; got {configured_path!r}."
        )
    if path := next(filter(None, map(shutil.which, CHROMIUM_NAMES)), None):
        return path
    if install_path := next(filter(Path.is_file, list_install_paths(sys.platform)), None):
        return str(install_path)
    raise FileNotFoundError(
        "Chromium, Chrome or Edge was not found on PATH or in a default location. "
        "Install one, or set CHROMIUM_PATH to its executable file."
    )


@contextmanager
def chromium() -> Iterator[Browser]:
    """Start the browser that `find_chromium` selects."""
    path = find_chromium()
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@contextmanager
def visit(
    browser: Browser, file: Path, width: int = DESKTOP, *, dark: bool = False
) -> Iterator[tuple[Page, list[str]]]:
    """Open a file as a reader would. Yield the page and a live list of its errors."""
    errors: list[str] = []

    def refuse(route: Route) -> None:
        errors.append(f"outside request: {route.request.url}")
        route.abort()

    with browser.new_context(
        viewport={"width": width, "height": 900},
        color_scheme="dark" if dark else "light",
        reduced_motion="reduce",
    ) as context:
        page = context.new_page()
        page.route(lambda url: not url.startswith("file:"), refuse)
        page.on("pageerror", lambda error: errors.append(f"script error: {error}"))
        page.on(
            "console",
            lambda line: errors.append(f"console: {line.text}") if line.type == "error" else None,
        )
        page.goto(file.as_uri())
        page.evaluate(PAGE_CHECKS.read_text("utf-8"))
        page.evaluate("checks.typeset()")
        yield page, errors


def problems(page: Page) -> list[str]:
    """Open every solution, then list the faults in maths, images, layout, links and sliders."""
    page.evaluate("checks.openSolutions()")
    return [*page.evaluate("checks.problems()"), *broken_links(page), *dead_sliders(page)]


def broken_links(page: Page) -> Iterator[str]:
    """Name the links to a file or an anchor that the book lacks."""
    for link in sorted(set(page.evaluate("[...document.links].map(link => link.href)"))):
        url = urlsplit(link)
        if url.scheme == "file":
            file, anchor = Path(url2pathname(url.path)), unquote(url.fragment)
            if not file.is_file() or (anchor and anchor not in _anchors(file)):
                yield f"broken link: {link}"


@cache
def _anchors(file: Path) -> set[str]:
    return {
        str(tag["id"]) for tag in BeautifulSoup(file.read_bytes(), "html.parser").select("[id]")
    }


def dead_sliders(page: Page) -> Iterator[str]:
    """Name the sliders whose picture is the same at both ends of their range."""
    for number, slider in enumerate(page.locator("input[type=range]").all(), start=1):
        # Only the nearest pictures, so that the slider's own thumb and read-out do not count.
        frame = slider.locator("xpath=ancestor::*[.//*[name()='svg'] or .//img][1]")
        pictures = frame.locator("svg:visible, img:visible")
        start = slider.input_value()
        ends = set()
        for key in ["Home", "End"]:
            slider.press(key)
            ends.add(tuple(picture.screenshot() for picture in pictures.all()))
        slider.fill(start)
        slider.blur()
        if len(ends) == 1:
            yield f"slider {number} does not change its picture"
