"""The sizes past which input is refused. `docs/limits.md` lists them."""

CONFIG_VALUES = 1_000_000  # aliases and merges can multiply a small file without end
FOR_EACH_READS = 10_000
WINDOWS = 100_000
NESTING = 100
TEMPLATE_TEXT = 16 << 20  # characters
TEMPLATE_DIGITS = 1000
EMPTY_PAGES = 500  # in a row, behind a cursor that keeps moving
SQL_ROWS = 1_000_000
SQL_BYTES = 128 << 20
LISTED_ROWS = 100_000  # kept to look at, for each line of the bridge that is no finding
LISTED_OUT_OF_SCOPE = 10_000  # likewise. These are none of a reconciliation's business, and every run stores them
SEARCH_HITS = 200  # keys that one search lists
SILENCE = 10  # seconds that a command waits for a word from the engine
STAGED_COLUMNS = 1000
OPEN_ITEMS = 2000  # listed in a statement, or as brought forward; the sums are whole
