import random
import re
import unicodedata

import pytest

from engram_hooks.config import load
from engram_hooks.search import ranking
from engram_hooks.store import closings, facts, memories, projects, sessions, step_lists, turns
from engram_hooks.store.connection import connect
from tests.support.machine import SUMMARY, note

NOTES = {
    "JWT refresh tokens rotate daily": "A stolen one is soon useless",
    "Configuración de sesiones": "Las decisiones se guardan en Redis",
    "Totals were off": "parseInvoiceTotals dropped the last row",
    "Ticket": "POL-358 is the timeout",
    "POL review of 358 files": "POL-359 and POL-12 also have 358 lines",
    "Native module": "It is written in C++ for speed",
    "Plan C": "C is simpler than C# here",
    "Pool size": "The db allows ten connections",
    "Exporter": "lib/pdf_export.ts streams pages",
    "PDF export lib": "The pdf lib can export to lib/export.ts and pdf.ts",
    "缓存": "我们使用数据库保存会话",
    "認証": "トークンは毎日更新されます",
}


@pytest.mark.parametrize(
    ("query", "title"),
    [
        ("how did we solve the token rotation problem?", "JWT refresh tokens rotate daily"),
        ("CONFIGURACION", "Configuración de sesiones"),
        (unicodedata.normalize("NFD", "decisión"), "Configuración de sesiones"),
        ("¿dónde guardamos la sesión?", "Configuración de sesiones"),
        ("session configuration", "Configuración de sesiones"),
        ("invoice totals", "Totals were off"),
        ("parse_invoice_totals", "Totals were off"),
        ("POL-358", "Ticket"),
        ("C++", "Native module"),
        ("db", "Pool size"),
        ("lib/pdf_export.ts", "Exporter"),
        ("数据库", "缓存"),
        ("会话", "缓存"),
        ("更新", "認証"),
        ("トークン", "認証"),
        ('"stolen" AND (useless* NOT -x:^', "JWT refresh tokens rotate daily"),
    ],
)
def test_it_finds_what_people_ask_for(store, query, title):
    for name, what in NOTES.items():
        store.save(name, note(what, "x", "y"))
    assert store.search(query)[0].memory.title == title


def test_labels_match_nothing(store):
    store.save("Cents", note() + "\n**Learned**: much")
    store.summarise(**SUMMARY)
    assert store.search("What Why Where Learned Goal Accomplished Next Steps") == []


def test_title_key_and_phrase_count_for_more_and_recency_breaks_ties(store):
    def order(query):
        return [hit.memory.title for hit in store.search(query)]

    store.save("Walrus", note("plain words"))
    store.save("Keyed", note("plain talk"), topic_key="zoo/walrus")
    store.save("Body", note("plain walrus"))
    assert order("walrus")[-1] == "Body"
    store.save("Phrase", note("red panda eats bamboo"))
    store.save("Scattered", note("panda eats red bamboo"))
    assert order("red panda") == ["Phrase", "Scattered"]
    old = store.save("Older", note("narwhal")).memory
    store.save("Newer", note("narwhal"))
    assert order("narwhal") == ["Newer", "Older"]
    store.update(old.id, title="Later")
    assert order("narwhal") == ["Later", "Newer"]


@pytest.mark.parametrize(("filler", "word"), [("lorem ipsum ", "narwhal"), ("无关内容", "数据库")])
def test_the_snippet_is_round_the_match(store, filler, word):
    store.save("Long", note(f"{filler * 300}{word} {filler * 300}"))
    snippet = store.search(word)[0].snippet
    assert word in snippet and len(snippet) <= 201


def test_a_large_store_still_falls_back_on_prefixes(store, monkeypatch):
    store.save("Configuración", note())
    monkeypatch.setattr(ranking, "_LARGE_STORE", 0)
    assert len(store.search("config")) == 1


def test_an_index_from_an_older_tokenizer_is_rebuilt(machine, store):
    store.save("Walrus", note())
    machine.sql("INSERT INTO memory_index (memory_index) VALUES ('delete-all')")
    machine.sql("UPDATE meta SET value = 0 WHERE name = 'index_version'")
    assert len(store.search("walrus")) == 1


def test_hot_queries_use_their_indexes(store):
    memory = store.save("Walrus", note(), topic_key="k").memory
    with connect(load()) as db:
        statements = []
        db.connection.set_trace_callback(statements.append)
        projects.with_alias(db, "path:/x")
        projects.aliases(db, 1)
        sessions.find(db, "s")
        sessions.watched(db, 1, 5)
        sessions.latest(db, 1, 2, 1, 5)
        sessions.latest_in(db, 1, "/x", 5)
        turns.record_with_key(db, "u")
        turns.first_following(db, 1, "p")
        turns.latest(db, 1, 5)
        turns.latest_number(db, 1)
        facts.record_with_mark(db, "u")
        facts.latest(db, 1, ["edit"], 5)
        step_lists.foremost_open(db, 1, "main", 0, 5)
        memories.with_key(db, 1, "project", "discovery", "k")
        memories.with_text(db, 1, "text")
        memories.of_session(db, "s", "summary")
        memories.handoff_parts(db, "s")
        memories.latest_notes(db, 1, "project", 5)
        memories.latest_notes(db, 1, "personal", 5)
        memories.around(db, memory, 1, 1)
        sorted_by_index = list(statements)
        step_lists.open_of_session(db, "s")  # these sort only a few rows
        closings.continuations_elsewhere(db, "s", 0)
        db.connection.set_trace_callback(None)
        for statement in statements:
            plan = " ".join(row["detail"] for row in db.rows(f"EXPLAIN QUERY PLAN {statement}"))
            assert not re.search(r"SCAN (?!.{0,40}(?:VIRTUAL TABLE|USING INDEX personal_notes))", plan), statement
            assert "TEMP B-TREE" not in plan or "topic_key" in statement or statement not in sorted_by_index, statement


@pytest.mark.parametrize(
    ("saved", "asked"),
    [("rendering", "render"), ("filtered", "filter"), ("implemented", "implement"), ("documents", "documented")],
)
def test_inflections_are_recalled(store, session, saved, asked):
    store.save(f"Invoice {saved}", note("Done twice", "x", "y"))
    assert "Invoice" in session.prompt(f"what did we do about {asked}?").context


@pytest.mark.parametrize(
    ("saved", "asked", "is_found"),
    [
        *[("Łódź, København, Æbeltoft", asked, True) for asked in ("lodz", "kobenhavn", "aebeltoft", "ŁÓDŹ")],
        ("Þingvellir", "thingvellir", True),
        ("यह किताब नई है", "कुत्ता", False),
        ("यह किताब नई है", "किताब", True),
        ("كَتَبَ الوَلَدُ الدَّرْسَ", "الدرس", True),
        ("เราใช้ฐานข้อมูลใหม่", "ข้อมูล", True),
        ("เราใช้ฐานข้อมูลใหม่", "สุนัข", False),
    ],
)
def test_words_are_not_cut_at_combining_marks(store, saved, asked, is_found):
    store.save("A note", note(saved, "x", "y"))
    assert bool(store.search(asked)) == is_found


@pytest.mark.parametrize("answer", ["I do not know.", "No lo sé, no tengo registro de eso."])
def test_the_note_that_answers_comes_before_sessions_that_could_not(machine, repo, store, answer):
    store.save("Staging", note("It listens on 5433", "x", "y"))
    for _ in range(3):
        session = machine.session(repo)
        session.ask("Which port does the staging database use?")
        session.stop(answer)
    assert store.search("Which port does the staging database use?")[0].memory.title == "Staging"


def test_a_large_store_ranks_as_a_small_one_does(store, monkeypatch):
    rng, words = random.Random(0), ["cart", "total", "price", "discount", "invoice", "refund"]
    for number in range(150):
        store.save(f"Note {number}", note(" ".join(rng.sample(words, rng.randint(1, 4))), why=f"Reason {number}"))
    store.save("Walrus", note("A walrus"))
    queries = ["cart total price", "walrus cart total", "walrus refund", "nothing cart"]
    expected = [[hit.memory.id for hit in store.search(query, limit=5)] for query in queries]
    monkeypatch.setattr(ranking, "_LARGE_STORE", 100)
    monkeypatch.setattr(ranking, "_MOST_SCORED", 10)
    assert [[hit.memory.id for hit in store.search(query, limit=5)] for query in queries] == expected
