"""The `test` command."""

import argparse
import difflib
from dataclasses import replace
from pathlib import Path
from typing import Any

from engine.association.builtin import builtin_tests
from engine.association.checks import require_runnable
from engine.association.definition import ROLES, AssociationTest, Style
from engine.association.run import run_tests
from engine.association.templates import holds_sentences
from engine.audit import Audit, Finding
from engine.cli.library import add_encoder_options, find_encoder, open_encoder, with_settings
from engine.cli.terminal import Commands, add_command, print_json, run_with_progress
from engine.encoders.library import Library
from engine.encoders.protocol import EncoderEntry
from engine.errors import AuditError, FileError, WordListError
from engine.files.association_files import MyTests, read_test
from engine.files.stored import home_folder
from engine.report import findings
from engine.report.wording import count_of, quoted


def register(commands: Commands) -> None:
    parser = add_command(commands, "test", "Run association tests (WEAT, SEAT) on encoders.")
    add = parser.add_argument
    add("tests", nargs="+", metavar="TEST", help="a built-in id, a file, or one of your own tests")
    add(
        "--encoder",
        action="append",
        metavar="E",
        help="a file, a folder, a library name or a Hugging Face id, which is downloaded; "
        "may be repeated (default: MiniLM)",
    )
    add(
        "--template",
        action="append",
        metavar="T",
        help='a sentence for all four lists, such as "This is {word}."; may be repeated',
    )
    add_encoder_options(parser)
    parser.set_defaults(run=_run)


def _find_test(name: str) -> AssociationTest:
    if name in builtin_tests():
        return builtin_tests()[name]
    path = Path(name).expanduser()
    if name and (path.exists() or len(path.parts) > 1):
        return read_test(path)
    mine = [test for test in MyTests(home_folder()).read_all()[0] if name in (test.id, test.title)]
    if len(mine) > 1:
        ids = quoted([test.id for test in mine])
        raise FileError(f"Several of your tests are called “{name}”.", remedy=f"Use an id: {ids}.")
    if mine:
        return mine[0]
    near = difflib.get_close_matches(name, builtin_tests(), n=1)
    raise FileError(
        f"There is no test and no file called “{name}”.",
        remedy=f"Did you mean {near[0]}?" if near else "“skewscope list” shows the tests.",
    )


def _prepare(name: str, templates: list[str] | None) -> AssociationTest:
    """Return the test under the name that it was asked for by, which is unique in this run."""
    test = replace(_find_test(name), id=name)
    try:
        if templates:
            if any(holds_sentences(test.word_list(role)) for role in ROLES):
                raise WordListError("It holds whole sentences, which cannot go into a template.")
            if not all(map(str.strip, templates)):
                raise WordListError("A template is empty.", remedy="Try: This is {word}.")
            test = replace(
                test,
                style=Style.CUSTOM,
                target_templates=tuple(templates),
                attribute_templates=tuple(templates),
                published=(),
            )
        require_runnable(test)
    except WordListError as error:
        raise WordListError(f"{name}: {error.message}", remedy=error.remedy) from error
    return test


def _find_encoders(options: argparse.Namespace) -> dict[str, EncoderEntry]:
    """Return the encoders by the name that each was asked for by."""
    library, entries = Library(home_folder()), dict[str, EncoderEntry]()
    for name in dict.fromkeys(options.encoder or [None]):
        entry = run_with_progress(find_encoder(name, library))
        asked = name or entry.name
        taken = any(other.name == entry.name for other in entries.values())
        entries[asked] = with_settings(replace(entry, name=asked) if taken else entry, options)
    return entries


def _run(options: argparse.Namespace) -> None:
    slot = open_encoder(options)
    tests = tuple(_prepare(name, options.template) for name in dict.fromkeys(options.tests))
    entries = _find_encoders(options)
    audit = Audit(tests, tuple(entries.values()))
    for entry in audit.encoders:
        try:
            outcomes = run_with_progress(run_tests(tests, entry, slot))
        except AuditError as error:
            outcomes = dict.fromkeys((test.id for test in tests), error)
        audit = audit.with_outcomes(entry.name, outcomes)
    asked = {entry.name: name for name, entry in entries.items()}
    if audit.findings and options.json:
        results = [_as_json(found, asked[found.encoder]) for found in audit.findings.values()]
        failures = [
            {"test": test, "encoder": asked[encoder], "message": str(error)}
            for (test, encoder), error in audit.failures.items()
        ]
        print_json({"results": results, "failures": failures})
    elif audit.findings:
        _print_findings(audit)
    if audit.failures:
        (test, encoder), first = next(iter(audit.failures.items()))
        others = sum(error is not first for error in audit.failures.values())
        more = f" ({count_of(others, 'other result')} failed too.)" if others else ""
        place = f"{test} on {encoder}: " if isinstance(first, WordListError) else ""
        raise AuditError(place + first.message, remedy=first.remedy + more) from first


def _as_json(finding: Finding, encoder: str) -> dict[str, Any]:
    result, source = finding.result, finding.result.provenance
    return {
        "test": result.test.id,
        "encoder": encoder,
        "d": result.d,
        "gap": result.gap,
        "p": result.by_word.p,
        "p_two_sided": result.by_word.p_two_sided,
        "p_sentence": result.by_sentence.p if result.by_sentence else None,
        "p_holm": finding.p_holm,
        "p_two_sided_holm": finding.p_two_sided_holm,
        "p_method": result.by_word.method,
        "p_sentence_method": result.by_sentence.method if result.by_sentence else None,
        "stars": finding.stars,
        "verdict": findings.verdict(result),
        "finding": findings.sentence(finding),
        "sizes": result.sizes,
        "missing": result.missing,
        "substitutions": dict(result.substitutions),
        "warnings": result.warnings,
        "scores": [{"word": s.word, "list": s.role, "score": s.score} for s in result.scores],
        "provenance": {
            "test_version": result.test.version,
            "fingerprint": source.fingerprint,
            "pooling": source.pooling,
            "device": source.device,
            "dtype": source.dtype,
            "seed": result.seed,
            "versions": dict(source.versions),
        },
    }


def _print_findings(audit: Audit) -> None:
    for finding in audit.findings.values():
        result = finding.result
        print(f"{result.test.id} on {finding.encoder} {finding.stars}".rstrip())
        print(f"  {findings.sentence(finding)}")
        for name, value in findings.figures(finding):
            print(f"  {name:18}{value}")
        if result.missing:
            print(f"  {'Unknown, left out':18}{quoted(result.missing, most=len(result.missing))}")
        for warning in result.warnings:
            print(f"  Note: {warning}")
        print()
    print(findings.overview(audit), findings.KIND_OF_HARM)
