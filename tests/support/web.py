"""The real `dsh web`, with the plugin installed as a user installs it, and a real browser."""

import json
import re
import shutil
import sys
import tomllib
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from dsh_guard.demo.host import write_patch
from tests.support import ROOT, eventually
from tests.support.hosts import Home, openai_route

expect.set_options(timeout=30_000)

# The workspace controller cannot be imported from inside the PyPI executable, and only code that runs
# in there can read it. So a one-shot plugin copies it out, and it is installed like any other plugin.
COPY_CONTROLLER = """
import fs from 'node:fs'
const copy = (from, to) => {
  if (!fs.statSync(from).isDirectory()) return fs.writeFileSync(to, fs.readFileSync(from))
  fs.mkdirSync(to, { recursive: true })
  for (const name of fs.readdirSync(from)) copy(`${from}/${name}`, `${to}/${name}`)
}
const scope = 'node_modules/@deepseek-ai'
copy(`/snapshot/node/${scope}/dsh/${scope}/dsh-web-app/${scope}/dsh-api-workspace-controller`, '../controller')
process.exit(0)
"""


class WebHost(Home):
    def install(self):
        # A copy of its own: pnpm hard-links the files, and each new link to one makes a running host reload it.
        package = shutil.copytree(
            ROOT, self.root / "package", ignore=shutil.ignore_patterns(".*", "tests", "__pycache__")
        )
        (self.root / "copy.mjs").write_text(COPY_CONTROLLER)
        row = {"insert": [{"id": "copy", "name": (self.root / "copy.mjs").as_uri()}]}
        self.dsh("--profile", "sdk", "--patch", write_patch(self.root / "copy.yml", [row]))
        path = self.root / "controller" / "package.json"
        manifest = json.loads(path.read_text())
        manifest["peerDependencies"] = dict.fromkeys(
            [*manifest.pop("dependencies"), *manifest["peerDependencies"]], "*"
        )
        del manifest["devDependencies"]
        path.write_text(json.dumps(manifest))
        self.dsh("plugin", "--profile", "web", "add", f"file:{path.parent}", f"file:{package}")
        return self

    @property
    def config(self):
        return self.folder / "config.toml"

    def saved(self):
        return tomllib.loads(self.config.read_text("utf-8"))

    @contextmanager
    def serving(self, python=sys.executable, port=0):
        rows = [
            {"id": "office-to-pdf", "disabled": True},  # cannot load from the wheel either
            {"id": "ui-settings-general", "config": {"welcomeNoticeVersion": "2026-09-28.1"}},
            {"id": "workspace-controller", "config": {"documentsDirectory": str(self.root)}},
            openai_route(self.model.url),
            *([{"id": "guard", "config": {"python": python}}] if python else []),
        ]
        patch, output = write_patch(self.root / "web.yml", rows), self.root / "web.log"
        with output.open("w") as file:
            address = ["--host", "127.0.0.1", "--port", str(port), "--no-open"]
            self.process = self.start("--profile", "web", "--patch", patch, *address, stdout=file, stderr=file)
        try:
            self.url = eventually(lambda: re.search(r"dsh web: (http\S+:(\d+)/\S+)\s", output.read_text()), 120)
            self.url, self.port = self.url[1], int(self.url[2])
            yield self
        finally:
            self.process.kill()
            self.process.wait()


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        yield browser
        browser.close()


def enter(field, value):
    field.fill(value)
    field.press("Enter")


class Tab:
    def __init__(self, browser, host, locale="en-US", script="", **options):
        self.host, self.chinese = host, locale.startswith("zh")
        context = browser.new_context(locale=locale, viewport={"width": 1200, "height": 800}, **options)
        context.grant_permissions(["clipboard-read", "clipboard-write"])
        context.add_init_script(script)
        page = self.page = context.new_page()
        self.errors = []
        page.on(
            "console",
            lambda message: message.type == "error" and self.errors.append(f"{message.text} {message.location}"),
        )
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.goto(host.url)
        self.composer = page.locator("[data-composer-input][contenteditable=true]")
        self.rows, self.dock = page.locator(".dg-mark"), page.locator(".dg-dock")
        self.settings, self.toast = page.locator(".dg-page"), page.locator(".dg-toast")
        expect(self.composer).to_be_visible()

    def reload(self):
        self.page.reload()
        expect(self.composer).to_be_visible()

    def of_kind(self, kind):
        return self.page.locator(f"[data-chat-flow-kind={kind}]")

    def type(self, text):
        self.composer.fill(text)
        self.composer.press("Enter")

    def send(self, *replies, prompt="Please get on with the task."):
        script = self.host.model.script(*replies)
        self.type(f"{prompt} {script.tag}")
        return script

    def turn(self, *replies, **options):
        ended = self.of_kind("turn-tail").count()
        script = self.send(*replies, **options)
        expect(self.of_kind("turn-tail")).to_have_count(ended + 1)
        return script

    def open_settings(self, tab=None):
        self.page.get_by_role("button", name="账号菜单" if self.chinese else "Account menu").click()
        self.page.get_by_role("menuitem", name="设置" if self.chinese else "Settings").click()
        self.page.get_by_role("dialog").get_by_role("button", name="守护" if self.chinese else "Guard").click()
        if tab:
            self.show(tab)
        return self.settings

    def show(self, tab):
        self.settings.get_by_role("tab", name=tab, exact=True).click()

    def field(self, label):
        return self.settings.get_by_label(label, exact=True)

    def row(self, text):
        return self.settings.locator(".dg-row", has_text=text)

    def pick(self, label, value):
        self.field(label).select_option(value)
        self.row(label).get_by_role("button", name="Add").click()

    def confirm(self):
        self.settings.get_by_role("button", name="Confirm").click()

    def new_conversation(self):
        self.page.get_by_role("button", name="New session").last.click()
        expect(self.of_kind("user")).to_have_count(0)

    def choose_model(self, name):
        self.page.get_by_role("button", name="Select model").click()
        self.page.get_by_role("menuitem", name="Model").click()
        self.page.get_by_role("menuitemradio", name=name).first.click()
        expect(self.page.get_by_role("button", name="Select model")).to_contain_text(name)

    def close_settings(self):
        self.page.keyboard.press("Escape")
        expect(self.settings).to_have_count(0)

    def close(self):
        self.page.context.close()
