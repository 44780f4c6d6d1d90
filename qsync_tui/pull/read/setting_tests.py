"""Testing the config against the system. Passes that agree prove nothing if they all ask for the wrong thing.

Say that a server counts its pages from 0, and the config from 1:

    page 0   A B C     never asked for
    page 1   D E F     every pass has these, and all agree

So the page before the first is asked for once. It has keys that the read lacks, which is a gap that names
`paging.first`. Other tests find a path that no reply has, ignored paging, a wrong zone, and ignored times. What a test
has shown is kept among the strategy's lessons, so that it costs requests only once.
"""

from qsync_tui.api.kinds import DoubtCode
from qsync_tui.config.precision import precision_of
from qsync_tui.config.settings import Window
from qsync_tui.connectors.source import Paging, Position
from qsync_tui.grammars.spans import BEGINNING, Span
from qsync_tui.grammars.times import DAY, HOUR, MINUTE
from qsync_tui.pull.plan.calendar import Calendar
from qsync_tui.pull.read.pages import Reader, Reading
from qsync_tui.pull.read.passes import FIRST_PAGE, PAGES_TURN, Haul, Pass
from qsync_tui.pull.read.proof import Proof
from qsync_tui.pull.read.served_rows import Rows
from qsync_tui.store.settled_doubts import Doubt
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.pull_sentences import Gap

_TIMES = "times"
_WIDE = "wide"


async def contradiction(proof: Proof) -> Message | Doubt | None:
    """What the replies say against the settings. A `Doubt` is what an honest system could also give."""
    found = await _lost_first_page(proof) or await _unseen_path(proof)
    if found or proof.gap:
        return found or proof.count_doubt
    return _ignored_paging(proof) or await _wrong_zone(proof) or await _ignored_times(proof)


async def _unseen_path(proof: Proof) -> Doubt | None:
    reader = proof.reader
    if not proof.has_rows:
        return _rows_elsewhere(reader)
    if "next" in _unseen_paths(reader) and reader.had_full_page and reader.size > 1:
        # The rows may just have filled their page. A smaller one has to lead on.
        await reader.page(proof.first.asked, Position(reader.size - 1))
    for name, path in _unseen_paths(reader).items():
        is_expected = name != "next" or reader.had_full_page
        if is_expected and (doubt := reader.reading.doubt(DoubtCode.PATH_UNSEEN, Gap.path_unseen(name, path), path)):
            return doubt
    return None


def _unseen_paths(reader: Reader) -> dict[str, str]:
    """By setting, the paths that no reply with rows has had."""
    learned = reader.reading.learned
    return {name: path for name, path in reader.listing.paths.items() if f"{name}={path}" not in learned}


def _rows_elsewhere(reader: Reader) -> Doubt | None:
    path = _unseen_paths(reader).get("rows")
    if not (path and reader.stray_list):
        return None
    return reader.reading.doubt(DoubtCode.PATH_UNSEEN, Gap.rows_elsewhere(path, reader.stray_list), path)


def _ignored_paging(proof: Proof) -> Doubt | None:
    reading = proof.reader.reading
    if (
        proof.unpaged < max(reading.longest_page, 2)
        or PAGES_TURN in reading.learned
        or proof.reader.listing.paging is Paging.CURSOR
    ):
        return None
    return reading.doubt(DoubtCode.PAGING_IGNORED, Gap.paging_ignored(proof.unpaged))


async def _lost_first_page(proof: Proof) -> Message | None:
    """Pages that count from zero lose their first rows in every read alike, and can look empty."""
    reader, reading = proof.reader, proof.reader.reading
    if reader.listing.paging is Paging.CURSOR or FIRST_PAGE in reading.learned:
        return None
    if _shows_first_page(proof):
        reading.learned.add(FIRST_PAGE)
    async with reading.lock:
        # Another window may have made the test while this one waited.
        return None if FIRST_PAGE in reading.learned else await _test_first_page(proof)


def _shows_first_page(proof: Proof) -> bool:
    """Page 0 had rows, or several pages added up to their total."""
    first = proof.first
    adds_up = first.total == first.served and len(first.lengths) > 1
    return bool(proof.haul.rows) and (proof.reader.listing.first == 0 or adds_up)


async def _test_first_page(proof: Proof) -> Message | None:
    reader, has_rows = proof.reader, bool(proof.haul.rows)
    if not has_rows and await _nothing_lost_around(reader, proof.first.asked):
        return None
    rows = await _neighbour(reader, proof.first.asked)
    if await _stays_unread(proof, rows):
        return Gap.first_page(str(reader.listing.first + _step(reader)))
    # Healing may have found the rows of a lost page by other requests, and then their being known shows nothing.
    may_be_healed = bool(rows) and bool(proof.splits or proof.gap)
    if rows is None or (proof.haul.rows and not may_be_healed):
        reader.reading.learned.add(FIRST_PAGE)
    return None


async def _stays_unread(proof: Proof, rows: Rows | None) -> bool:
    """Asks twice, since a row may have come in since the read."""
    first = proof.first
    # Some servers slice their whole list, so that page 0 holds the rows before the window.
    own = first.asked if not proof.first_strays and (first.served or first.total == 0) else None

    def unread(rows: Rows | None) -> set[int]:
        inside = [row for row in rows or [] if not own or row.time is None or own.start <= row.time <= own.end]
        return set(proof.haul.identities(Rows.of(inside))) - proof.haul.rows.keys()

    if not (lacking := unread(rows)):
        return False
    await proof.read(Pass(proof.first.asked, proof.reader.size))
    return bool(lacking & unread(await _neighbour(proof.reader, proof.first.asked)))


def _step(reader: Reader) -> int:
    """Nothing comes before page 0, but a server that counts from 1 may have nothing on it."""
    return -1 if reader.listing.first else 1


async def _neighbour(reader: Reader, asked: Span | None) -> Rows | None:
    """The rows of the page beside the first."""
    return await _unless_refused(reader, asked, Position(reader.size, _step(reader), _step(reader)), asked)


async def _unless_refused(reader: Reader, asked: Span | None, position: Position, good: Span | None) -> Rows | None:
    served = await reader.page_unless_refused(asked, position, good)
    return served and served[1]


async def _nothing_lost_around(reader: Reader, asked: Span | None) -> bool:
    """One request for all the time that is left spares one for each empty window."""
    reading = reader.reading
    window = reading.stager.strategy.window
    if not (asked and window) or reading.calendar.periodic or _WIDE in reading.tried:
        return False
    if _lies_within(asked, reading.nothing_before.get(reader.part)):
        return True
    wide = _around(reading, window, asked)
    # It reaches into the future, which a system may refuse while it serves the window itself.
    rows = await _unless_refused(reader, wide, Position(reader.size, _step(reader), _step(reader)), asked)
    if rows is not None and not rows:
        reading.nothing_before[reader.part] = wide
        return True
    if rows and await _first_page_is_right(reader, wide, rows):
        reading.learned.add(FIRST_PAGE)
        return True
    reading.tried.add(_WIDE)
    return False


def _lies_within(asked: Span, span: Span | None) -> bool:
    return span is not None and asked.within(span) == asked


def _around(reading: Reading, window: Window, asked: Span) -> Span:
    """From a little before `asked` to past now, as far as the system's limits allow."""
    is_limited = window.max_age or window.max_span
    start = asked.start if is_limited else max(asked.start - 16 * window.step, BEGINNING)
    longest = window.max_span - 2 * HOUR if window.max_span else reading.clock.now() + DAY - start
    return Span(start, max(asked.end, reading.calendar.floor(start + longest)))


async def _first_page_is_right(reader: Reader, asked: Span, neighbour: Rows) -> bool:
    """Page 0 has rows where it is the first. Otherwise it must have none that the first page lacks."""
    _, first = await reader.page(asked, Position(reader.size))
    identities = Haul().identities
    return bool(first) and (reader.listing.first == 0 or set(identities(neighbour)) <= set(identities(first)))


async def _wrong_zone(proof: Proof) -> Message | None:
    """Rows that fit the request only when shifted by hours mean that the edge of the window was never read."""
    asked, calendar = proof.first.asked, proof.reader.reading.calendar
    if not asked or calendar.tick > MINUTE or proof.first_strays <= 1 or not asks_in_a_zone(proof.reader):
        return None
    times = [time for time in proof.first.times if time is not None]
    if not (hours := hours_off(Span(min(times), max(times)), asked)):
        return None
    # A filter that is only coarse still brings a row when asked for that row's own time.
    _, rows = await proof.reader.page(calendar.widened(Span(times[0], times[0] + 1)), Position(proof.first.size))
    return None if times[0] in rows.times else Gap.wrong_zone(abs(hours))


def asks_in_a_zone(reader: Reader) -> bool:
    """Times with an offset count too, since a server that compares them as text drops it."""
    precision = precision_of(reader.reading.stager.strategy)
    return bool(precision and precision.in_a_zone)


def hours_off(rows: Span, asked: Span) -> int:
    """The fewest whole hours by which `asked` must move to hold the rows; 0 if none do, or none are needed."""
    shifts = sorted(range(-14, 15), key=abs)
    fitting = (
        n for n in shifts if asked.start + n * HOUR - MINUTE <= rows.start <= rows.end <= asked.end + n * HOUR + MINUTE
    )
    return next(fitting, 0)


async def _ignored_times(proof: Proof) -> Doubt | None:
    """Tested before the first window with rows is committed, so that no crash leaves one complete and untested."""
    reading, first = proof.reader.reading, proof.first
    if not (first.asked and first.served):
        return None
    if not proof.first_strays and _shows_times_heeded(proof, first.asked):
        reading.learned.add(_TIMES)
    if not _must_test_times(proof):
        return None
    async with reading.lock:
        # Another window may have made the test while this one waited.
        return await times_ignored(proof.reader, first.asked, proof.rows) if _must_test_times(proof) else None


def _shows_times_heeded(proof: Proof, asked: Span) -> bool:
    """Its halves had only their own rows. Or it had only its own, and so had a window at another time."""
    other = proof.reader.reading.with_rows.setdefault(proof.reader.part, asked)
    return proof.narrowed or not (other.overlaps(asked) or proof.first.has_timeless)


def _must_test_times(proof: Proof) -> bool:
    """Rows from outside the window put in doubt what an earlier pull has learned."""
    reading = proof.reader.reading
    if proof.first_strays == proof.first.served:
        return True
    return _TIMES not in reading.tried and (proof.first_strays > 0 or _TIMES not in reading.learned)


async def times_ignored(reader: Reader, asked: Span, rows: Rows) -> Doubt | None:
    """Asks for a moment well before the window and for one well after. Neither may bring the window's rows."""
    reading, calendar = reader.reading, reader.reading.calendar
    if not (doubt := reading.doubt(DoubtCode.TIMES_IGNORED, Gap.times_ignored())):
        return None
    answered = 0
    for elsewhere in _moments_away_from(asked, calendar):
        others = await _unless_refused(reader, elsewhere, Position(reader.size), asked)
        if others is None:
            continue  # a server that refuses a time looks at it
        answered += 1
        if _are_mostly_the_same(rows, others):
            return doubt
    reading.tried.add(_TIMES)
    if answered > calendar.has_end:
        reading.learned.add(_TIMES)
    return None


def _moments_away_from(asked: Span, calendar: Calendar) -> list[Span]:
    """A request that says only "since" would rightly bring the window's rows for an earlier moment."""
    away = max(2 * DAY, 2 * calendar.tick)
    instants = [asked.end + away]
    if calendar.has_end and asked.start > away:
        instants.append(asked.start - away)
    return [calendar.widened(Span(calendar.floor(instant), calendar.after(instant))) for instant in instants]


def _are_mostly_the_same(rows: Rows, others: Rows) -> bool:
    # Without a time, only its content tells a row from another day's with the same key.
    known = {(row.key, row.time or bytes(row.raw)) for row in rows}
    again = sum((row.key, row.time or bytes(row.raw)) in known for row in others)
    return again > 0 and 2 * again >= min(len(others), len(known))
