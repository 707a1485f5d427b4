"""A command's `--input` and `--output` files: their options, and the run over their rows."""

import io
import itertools
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Annotated, Any

import typer

from trialcast.domain.proposals import MAX_CHARACTERS, REQUIRED_FIELDS
from trialcast.errors import InputError
from trialcast.spreadsheets.answers import ROWS_AT_A_TIME, Answer, Answered, Answerer, Question
from trialcast.spreadsheets.columns import plain_heading
from trialcast.spreadsheets.design import DESIGN_FIELDS
from trialcast.spreadsheets.reading import Layout, Row, read_table
from trialcast.spreadsheets.writing import (
    Original,
    Write,
    is_spreadsheet,
    writing_answers,
    writing_table,
)
from trialcast.stores.blobs import replacing
from trialcast_services.cli import output

STANDARD_STREAM = Path("-")

InputOption = Annotated[
    Path | None,
    typer.Option("--input", help="A CSV, TSV, XLSX or JSON Lines file; - is standard input."),
]
OutputOption = Annotated[
    Path,
    typer.Option("--output", help="Write a .csv, .tsv, .xlsx or .jsonl file.", show_default=False),
]
ColumnOption = Annotated[
    list[str] | None,
    typer.Option(
        "--column", metavar="FIELD=HEADING", help="Which column of --input holds a field."
    ),
]
SheetOption = Annotated[
    str | None, typer.Option("--sheet", metavar="NAME", help="Which sheet of --input to read.")
]
EncodingOption = Annotated[
    str | None,
    typer.Option("--encoding", metavar="NAME", help="The encoding of --input, if not UTF-8."),
]

_SECONDS_BETWEEN_PROGRESS_LINES = 10
_ROWS_AHEAD = 256


def layout_of(
    source: Path | None,
    columns: Sequence[str] | None,
    sheet: str | None,
    encoding: str | None,
    required: Sequence[str] = REQUIRED_FIELDS,
) -> Layout:
    if source is None and (columns or sheet or encoding):
        raise InputError("--column, --sheet and --encoding describe the file of --input")
    design = DESIGN_FIELDS if required == REQUIRED_FIELDS else ()
    known = {plain_heading(name): name for name in (*required, *MAX_CHARACTERS, *design)}
    chosen = {}
    for option in columns or ():
        name, equals, heading = option.partition("=")
        if not equals or plain_heading(name) not in known:
            fields = ", ".join(known.values())
            raise InputError(
                f'--column "{option}" must read FIELD=HEADING; the fields are {fields}'
            )
        chosen[known[plain_heading(name)]] = heading
    return Layout(columns=chosen, sheet=sheet, encoding=encoding, required=required)


def source_name(path: Path) -> str:
    return "standard input" if path == STANDARD_STREAM else str(path)


@contextmanager
def reading_rows(
    path: Path, layout: Layout | None = None, content: bytes | None = None
) -> Iterator[Iterator[Row]]:
    """`content` is the file's, if it has been read already."""
    with ExitStack() as stack:
        source = stack.enter_context(_opened(path)) if content is None else content
        rows = read_table(source, source_name(path), layout)
        yield itertools.chain([next(rows)], rows)


def _opened(path: Path) -> io.BufferedReader:
    try:
        return open(sys.stdin.fileno() if path == STANDARD_STREAM else path, "rb")  # noqa: PTH123
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


@contextmanager
def writing_rows(path: Path) -> Iterator[Write]:
    if path == STANDARD_STREAM:
        yield output.print_json
        return
    with _writing(path) as file, writing_table(file, str(path)) as write:
        yield write


def writing_report(path: Path, others: Iterable[Path]) -> AbstractContextManager[IO[bytes]]:
    """`others` are the command's other files, which the report must not replace."""
    if path == STANDARD_STREAM or is_spreadsheet(path.name):
        raise InputError("the report is an HTML file: give --report a name such as report.html")
    for other in others:
        refuse_to_overwrite(other, path, "--report")
        if other.resolve() == path.resolve():
            raise InputError(f"{path} is named twice: give --report another name")
    return _writing(path)


@contextmanager
def _writing(path: Path) -> Iterator[IO[bytes]]:
    """A file appears whole when the block ends well, and is otherwise left as it was."""
    with ExitStack() as stack:
        try:
            # A pipe or a device cannot be replaced.
            direct = path.exists() and not path.is_file()
            file = stack.enter_context(path.open("wb") if direct else _appearing(path.resolve()))
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from None
        yield file


@contextmanager
def _appearing(path: Path) -> Iterator[IO[bytes]]:
    """Has no name until it is whole, so that a kill leaves none of its rows behind."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with _nameless_file(path.parent) as file:
        yield file
        file.flush()
        file.seek(0)
        with replacing(path) as whole:
            try:
                # Naming a folder's descriptor, though it is not used, makes Python follow the link.
                os.link(f"/proc/self/fd/{file.fileno()}", whole, src_dir_fd=file.fileno())
            except (OSError, NotImplementedError):
                with whole.open("wb") as copy:
                    shutil.copyfileobj(file, copy)
            if path.is_file():
                shutil.copymode(path, whole)


def _nameless_file(folder: Path) -> IO[bytes]:
    """Where the system has them, one that can be given a name later, with the umask's mode."""
    with suppress(AttributeError, OSError):
        return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_RDWR, 0o666), "w+b")
    return tempfile.TemporaryFile(dir=folder)


def refuse_to_overwrite(source: Path, target: Path, option: str = "--output") -> None:
    if source.is_file() and target.is_file() and source.samefile(target):
        raise InputError(f"{target} is the input: give {option} another name")


def answer_file(
    answerer: Answerer[Question, Answer],
    source: Path,
    target: Path,
    layout: Layout,
    at_a_time: int = ROWS_AT_A_TIME,
    each: Callable[[Answered[Question, Answer]], object] | None = None,
    *,
    ahead: bool = False,
    expect: Callable[[int], object] | None = None,
) -> int:
    """Writes every row with its answer or its error, and gives the exit status.

    `ahead` keeps every core busy. It suits answers that are quick, and that leave nothing behind.
    With it, `expect` is told how many rows there are before any is answered.
    """
    refuse_to_overwrite(source, target)
    total = content = original = None
    if is_spreadsheet(target.name):
        with _opened(source) as file:
            content = file.read()
    if source.is_file() or content is not None:
        # A fault of the whole file, such as its encoding, shows before any work is done.
        with reading_rows(source, layout, content) as rows:
            _note_headings(first := next(rows))
            total = 1 + sum(1 for _ in rows)
        if content is not None:
            original = Original(content, source.name, first.origin, layout.encoding)
            for loss in original.losses(str(target)):
                output.print_note(loss)
        if ahead and expect:
            expect(total)
    else:
        # Whatever feeds a pipe may wait for each answer before it sends more.
        at_a_time, ahead = 1, False
    with reading_rows(source, layout, content) as rows:
        answers = answerer.answers(rows, _ROWS_AHEAD if ahead else at_a_time, ahead=ahead)
        return write_answers(answers, total, source_name(source), target, original, each)


def write_answers(
    answers: Iterable[Answered[Any, Any]],
    total: int | None,
    name: str,
    target: Path,
    original: Original | None = None,
    each: Callable[[Answered[Any, Any]], object] | None = None,
) -> int:
    done = failed = 0
    first_error = ""
    with ExitStack() as stack:
        write = None
        if target != STANDARD_STREAM:
            file = stack.enter_context(_writing(target))
            write = stack.enter_context(writing_answers(file, str(target), original))
        show = stack.enter_context(_progress(total, target))
        for done, one in enumerate(answers, 1):
            write(one) if write else output.print_json(one.record())
            show(done)
            if each:
                each(one)
            if one.error:
                failed += 1
                first_error = first_error or one.error
    if target != STANDARD_STREAM:
        output.print_note(f"Rows written to {target}: {done:,}")
    if failed:
        output.print_error(f"{failed:,} of {done:,} rows of {name} failed, first {first_error}")
    return exit_status(failed, done)


def exit_status(failed: int, rows: int) -> int:
    return output.NOTHING_DONE if failed == rows else output.SOME_FAILED if failed else 0


def _note_headings(row: Row) -> None:
    for name, heading in row.columns_read().items():
        if heading and plain_heading(heading) != plain_heading(name):
            output.print_note(f'Reading "{heading}" as the {name}.')


@contextmanager
def _progress(total: int | None, target: Path) -> Iterator[Callable[[int], object]]:
    """A bar in a terminal, and a line now and then in a log."""
    if target == STANDARD_STREAM and sys.stdout.isatty():
        yield lambda _: None  # the rows themselves show it
    elif output.stderr.is_terminal:
        from rich.progress import Progress

        with Progress(console=output.stderr, transient=True, redirect_stdout=False) as bar:
            task = bar.add_task("Answering", total=total)
            yield lambda done: bar.update(task, completed=done)
    else:
        last = time.monotonic()

        def show(done: int) -> None:
            nonlocal last
            if total and time.monotonic() - last >= _SECONDS_BETWEEN_PROGRESS_LINES:
                last = time.monotonic()
                output.print_note(f"Answered {done:,} of {total:,} rows")

        yield show
