"""Search by meaning. The tests marked `meaning` use the real model, which is downloaded once."""

import json
import shutil
import subprocess
import sys
import time

import pytest

from tests.support.machine import COMMAND, OUTSIDE, note

NOTES = {
    "KB is 1000": "KB is 1000, not 1024",
    "Prices are integer cents": "Floats round badly",
    "Retry with backoff": "Webhooks are retried with exponential backoff",
    "Loader": "parse_size_limit reads the setting",
}
KILOBYTES = "What did we decide about kilobytes?"
NETWORK = {
    name: value for name, value in OUTSIDE.items() if any(part in name.upper() for part in ("HF_", "SSL", "PROXY"))
}
WITHOUT_THE_EXTRA = "import sys; sys.modules['onnxruntime'] = None; from engram_hooks.__main__ import main; main()"


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    home = tmp_path_factory.mktemp("hub")
    environment = NETWORK | {"HOME": str(home), "ENGRAM_HOOKS_HOME": str(home / "data")}
    done = subprocess.run([*COMMAND, "meaning", "on", "--yes"], env=environment, capture_output=True, text=True)
    assert done.returncode == 0 and "downloads Xenova/all-MiniLM-L6-v2" in done.stdout, done.stderr
    assert not list(home.glob(".cache/Microsoft*")), "onnxruntime has queued telemetry"
    return home / "data/meaning"


@pytest.fixture
def on(machine, store, model):
    for title, what in NOTES.items():
        store.save(title, note(what, "Agreed", "a.py"))
    assert store.search(KILOBYTES) == []
    assert "Embedded 4 texts" in machine.cli("meaning", "on", "--yes", "--folder", model).stdout


def titles(store, query, **options):
    return [hit.memory.title for hit in store.search(query, **options)]


def count_vectors(machine):
    return machine.sql("SELECT count(*) FROM vectors")[0][0]


@pytest.mark.meaning
def test_it_finds_a_note_that_shares_no_word_until_it_is_turned_off(machine, repo, store, on):
    assert (
        titles(store, KILOBYTES) == ["KB is 1000"] and "KB is 1000" in machine.cli("search", KILOBYTES, cwd=repo).stdout
    )
    assert titles(store, "parse_size_limit")[0] == "Loader"
    assert titles(store, "banana bread recipe") == titles(store, KILOBYTES, type="bugfix") == []
    assert machine.cli("search", KILOBYTES, cwd=machine.repository("other")).stdout == ""
    assert "vector" not in machine.cli("export", "--all", "-").stdout
    machine.cli("meaning", "off")
    assert store.search(KILOBYTES) == [] and count_vectors(machine) == 0 and not (machine.data / "meaning").exists()


@pytest.mark.meaning
def test_a_vector_follows_its_text_and_is_erased_with_it(machine, store, on):
    store.search(KILOBYTES)
    store.update(1, title="Pets", content=note("The office dog is a beagle", "Agreed", "a.py"))
    assert titles(store, KILOBYTES) == [] and titles(store, "puppy") == ["Pets"]
    [(vector,)] = machine.sql("SELECT vector FROM vectors WHERE row = 1")
    machine.cli("backup")
    machine.cli("forget", "1", "--yes")
    assert titles(store, "puppy") == [] and not any(vector in data for data in machine.snapshot(machine.data).values())


@pytest.mark.meaning
def test_a_similar_note_is_named_though_its_words_differ(store, on):
    saved = store.save("Money is kept in cents", note("No floating point, since it rounds", "Agreed", "a.py"))
    assert saved.similar.title == "Prices are integer cents"
    assert store.save("Deploys", note("We ship on Tuesdays", "Agreed", "a.py")).similar is None


@pytest.mark.meaning
def test_sharing_a_language_is_no_match_and_bad_input_breaks_nothing(machine, store, on):
    for title in ("La factura se envía por correo", "El despliegue es los martes", "ระบบชำระเงิน", "แมวกินปลา"):
        assert store.save(title, note(title, title, "a.py")).similar is None
    assert titles(store, "mi perro está enfermo") == titles(store, "vacaciones verano") == titles(store, "ช้าง") == []
    machine.sql("UPDATE vectors SET vector = x'0102' WHERE row = 2")
    assert "Prices" in machine.cli("search", "cents caf\udce9", "--all").stdout


@pytest.mark.meaning
def test_the_server_embeds_what_the_hooks_wrote_and_no_hook_loads_the_model(machine, repo, session, on):
    session.ask("Why does the puppy bark at night?")
    session.say("It is lonely.")
    payload = json.dumps(session.payload("stop"))
    imported = machine.run([sys.executable, "-X", "importtime", *COMMAND[1:], "stop"], input=payload).stderr
    assert "checkpoint" in imported and "numpy" not in imported and count_vectors(machine) == 4
    server, deadline = machine.server(repo), time.monotonic() + 60
    server.request("tools/list")
    while count_vectors(machine) < 6 and time.monotonic() < deadline:
        time.sleep(0.1)
    assert "puppy" in server.call("mem_search", query="noisy dog")[0]
    server.close()
    assert server.process.returncode == 0


@pytest.mark.meaning
def test_another_model_has_its_vectors_made_again(machine, store, model, on):
    other = shutil.copytree(model, machine.root / "other model")
    with open(other / "tokenizer.json", "a") as file:
        file.write("\n")
    machine.configure(f"meaning_model = '{other}'")
    assert "meaning on" in machine.run([*COMMAND, "doctor"]).stdout
    assert "Embedded 4 texts" in machine.cli("meaning", "on", "--yes").stdout and titles(store, KILOBYTES)


@pytest.mark.meaning
@pytest.mark.parametrize("damage", [lambda data: data[:5000], lambda data: data[:-9999] + b"x" + data[-9998:]])
def test_a_damaged_model_falls_back_to_words_and_says_so_once(machine, repo, model, on, damage):
    path = machine.data / "meaning/model.onnx"
    path.write_bytes(damage(path.read_bytes()))
    first, second = (machine.cli("search", "cents", cwd=repo) for _ in range(2))
    assert "Prices" in first.stdout and "searched by words" in first.stderr and second.stderr == ""
    assert "engram-hook meaning on" in machine.cli("doctor", status=1).stdout
    assert "copies the model" in machine.cli("meaning", "on", "--yes").stdout
    assert "KB is" in machine.cli("search", KILOBYTES, cwd=repo).stdout


@pytest.mark.meaning
def test_a_failed_download_or_a_partial_copy_changes_nothing(machine, model):
    broken = shutil.copytree(model, machine.root / "partial")
    (broken / "model.onnx").write_bytes(b"cut")
    assert "Nothing was changed" in machine.cli("meaning", "on", "--yes", "--folder", broken, status=1).stderr
    assert "Could not download" in machine.cli("meaning", "on", "--yes", env={"HF_HUB_OFFLINE": "1"}, status=1).stderr
    assert "Nothing was changed" in machine.cli("meaning", "on", input="n\n", status=1).stderr
    assert not list(machine.data.glob("meaning*")) and "off" in machine.cli("meaning").stdout


def test_without_the_extra_it_says_how_to_get_it_and_words_still_work(machine, repo, store):
    def run(*arguments):
        return machine.run([sys.executable, "-I", "-c", WITHOUT_THE_EXTRA, *arguments], cwd=repo)

    store.save("Cents", note())
    assert "engram-hooks[meaning]" in run("meaning", "on", "--yes").stderr
    (machine.data / "meaning").mkdir()
    searched = run("search", "cents")
    assert "Cents" in searched.stdout and "engram-hooks[meaning]" in searched.stderr
    assert "engram-hooks[meaning]" in run("doctor").stdout


@pytest.mark.meaning
def test_the_runtimes_telemetry_is_off_before_it_is_imported():
    watch = "sys.addaudithook(lambda event, a: event == 'import' and a[0] == 'onnxruntime' and print(dict(os.environ)))"
    code = f"import os, sys; {watch}; import engram_hooks.search.embedding"
    printed = subprocess.check_output([sys.executable, "-I", "-c", code], env={}, text=True)
    assert "'ORT_DISABLE_TELEMETRY': '1'" in printed.splitlines()[0]
