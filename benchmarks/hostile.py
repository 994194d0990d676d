"""Shows that text handling is linear: four times the hostile text should take about four times as long."""

import time

from engram_hooks.hosts.claude import messages, prompts
from engram_hooks.journal import checks, off_filter, shell, shell_edits
from engram_hooks.privacy import redaction, secrets
from engram_hooks.privacy.redaction import redact
from engram_hooks.project import drift, fingerprints, remotes
from engram_hooks.search import cues
from engram_hooks.text import conversation, note_format, passages, strings, summary_format, terms

SIZE = 50_000
UNITS = [
    *("a", " ", "\n", "key", "A_", "a.", "a-", "aA1", "/a", "(", "<", "< ", "<private", "<private>", "\x1b]", "\x1b["),
    *("\u0301\u0316", "数", "\u200d", "eyJ", "sk-", "://a:", "@", '"', "```\n", " **", "\n#", "password=", "token=$T&"),
    *('password="', "password:\n  ", "cookie: a=", "curl ", "mysql ", "git commit ", "[a ", "-----BEGIN ", "bearer "),
    *("pytest && ", "<<E\n", "rm a ", "cd a;", "1, ", "- a\n", " - a\n", '"="', "<pasted_content>"),
    *("pass ", "key is ", "Aa", "aB3d", "a:", "a/", "-u ", " -p", "\\\n", "<Private>", "[REDACTED]", "login ", "echo "),
    *("a1_", "{a,b}", "*/", "creds a:", "seed: abc ", "secret set "),
]
OPENINGS = [
    "",
    "password: ",
    "https://a:",
    "Authorization: ",
    "sk-",
    "the password is ",
    "curl ",
    "-----BEGIN PRIVATE" + " KEY-----",
]


def command(given):
    programs = shell.programs(f"git commit; npm test; {given}")
    checks.results(programs, given, True, "/")
    shell.commits_made(given, programs, given, False)
    shell_edits.run_of(programs, "/", turn_began=0, began=0, ended=0)


HANDLERS = {
    "redact": redact,
    "escaped": strings.escaped,
    "index terms": terms.analyse,
    "note": note_format.parts,
    "summary": summary_format.is_compaction,
    "cues": cues.recall_subject,
    "prompt": lambda given: prompts.without_pastes(prompts.typed_text(given)),
    # This one reads only short texts, so it is given about the longest that it reads.
    "prohibitions": lambda given: conversation.prohibitions(f"Never {given[:3990]}"),
    "passages": lambda given: passages.PassageIndex(passages.of("CLAUDE.md", given)).on_the_subject_of(given),
    "steps": summary_format.steps,
    "dialog": lambda given: list(messages.of_result({"name": "AskUserQuestion"}, {"content": given}, {}, 0, "/")),
    "command": command,
    "folders named": lambda given: list(off_filter.folders_in_input(given, "/nowhere", True, {})),
    "folders in an output": lambda given: list(off_filter.folders_in_output(given, "/nowhere", [])),
    "values to chase": lambda given: redaction.values_in(f"<private>{given}"),
    "ssh config": lambda given: remotes.ssh_lines(f"Host {given}"),
    "file names": lambda given: drift.mark(
        given, dict.fromkeys(["a", fingerprints.named_files(given, "/nowhere")], "gone")
    ),
}


def seconds(handler, given):
    start = time.perf_counter()
    handler(given)
    return time.perf_counter() - start


def main():
    print(f"| | Slowest text | {4 * SIZE:,} characters, ms | Times as long as {SIZE:,} |\n|---|---|---|---|")
    for name, handler in HANDLERS.items():
        units, openings = UNITS, [""]
        if handler is redact:
            units, openings = UNITS + [rule.sample[:-3] for rule in secrets.RULES], OPENINGS
        cases = [(opening, unit) for opening in openings for unit in units]

        def taking(case, size, handler=handler):
            return seconds(handler, case[0] + case[1] * (size // len(case[1])) + "!")

        worst = max(cases, key=lambda case: taking(case, SIZE))
        small, large = (min(taking(worst, size + n) for n in (20, 40, 60)) for size in (SIZE, 4 * SIZE))
        print(f"| {name} | `{''.join(worst)!a}` | {large * 1000:.0f} | {large / small:.1f} |", flush=True)


if __name__ == "__main__":
    main()
