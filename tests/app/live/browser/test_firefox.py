"""The page in the system's Firefox, speaking through speech-dispatcher and eSpeak NG."""

import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path
from subprocess import DEVNULL

import numpy as np
import pytest
from selenium import webdriver
from selenium.common import StaleElementReferenceException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from tests.app.live.browser.driving import PATIENCE_MS
from tests.app.live.generated import save_generated

PREFERENCES = {
    "media.navigator.streams.fake": True,
    "media.navigator.permission.disabled": True,
    "network.dns.disabled": True,  # so that it calls no service of its own
    # Each process that is not started saves a second.
    "fission.autostart": False,
    "dom.ipc.processPrelaunch.enabled": False,
    "extensions.webextensions.remote": False,
    "browser.newtab.preload": False,
    "browser.tabs.remote.separatePrivilegedContentProcess": False,
    "layout.frame_rate": 5,  # it paints in software, and sends a frame for each painting
}


@pytest.fixture
def sound(program, tmp_path, monkeypatch):
    """The file that is the sound card of a speech server."""
    sound = tmp_path / "sound.raw"
    (tmp_path / "alsa.conf").write_text(
        f'pcm.default {{ type file; slave.pcm {{ type null }}; file "{sound}"; format raw }}'
    )
    (tmp_path / "speechd.conf").write_text(
        'AudioOutputMethod "alsa"\nAddModule "espeak-ng" "sd_espeak-ng" "espeak-ng.conf"\n'
    )
    with tempfile.TemporaryDirectory() as short:  # a socket's path is limited to 107 bytes
        socket = Path(short, "socket")
        monkeypatch.setenv("ALSA_CONFIG_PATH", str(tmp_path / "alsa.conf"))
        monkeypatch.setenv("SPEECHD_ADDRESS", f"unix_socket:{socket}")
        places = ["-C", tmp_path, "-L", tmp_path, "-P", tmp_path / "pid", "-S", socket]
        command = [program("speech-dispatcher"), "--run-single", "--timeout", "0", *places]
        with subprocess.Popen([*command, "--log-level", "1"], stderr=DEVNULL) as server:
            try:
                while server.poll() is None and not socket.exists():
                    time.sleep(0.05)
                yield sound
            finally:
                server.terminate()


@pytest.fixture
def firefox(program, sound):
    """Firefox, which starts after the speech server so that it finds its voices."""
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr")
    options.add_argument("-headless")
    options.preferences.update(PREFERENCES)
    with webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver"))) as browser:
        yield browser


def loud_samples(sound):
    samples = np.fromfile(sound, np.int16) if sound.exists() else np.zeros(0)
    return int((np.abs(samples) > 1000).sum())


def test_firefox_sends_its_camera_reads_a_file_speaks_and_teaches(
    generated, live, firefox, sound, tmp_path
):
    redrawn = [StaleElementReferenceException]
    wait = WebDriverWait(firefox, PATIENCE_MS / 1000, 0.2, ignored_exceptions=redrawn)
    find = partial(firefox.find_element, By.CSS_SELECTOR)

    def expect(selector, text):
        wait.until(lambda _: text in find(selector).get_property("textContent"), message=text)

    firefox.get(live().address)
    expect("#hint", "No face is in view")  # so the server has seen its frames
    expect("#badge", "Listening")

    find("#open-phrases").click()
    expect("#voices option:checked", "English")
    assert len(firefox.find_elements(By.CSS_SELECTOR, "#voices option")) < 500  # no variants
    find("input[placeholder=twice]").send_keys("Two coffees, please")
    find("#phrases .primary").click()
    assert loud_samples(sound) == 0
    find("#video-file").send_keys(str(save_generated(tmp_path / "clip.take", "twice")))
    expect("#transcript", "Two coffees, please")
    wait.until(lambda _: loud_samples(sound) > 5000)  # a quarter of a second

    find("nav a:last-child").click()
    expect("#undo", "twice")
    wait.until(lambda _: find("#undo").is_displayed())
    find("#undo").click()
    expect("#toast", "Undone")
    assert generated.read().spoken == {}
