"""How much is read at once, and how much at all. docs/limits.md states the limits."""

MB = 1 << 20

BLOCK_BYTES = 8 * MB
BLOCK_CELLS = 30_000_000  # a blank line is one byte, and a whole row of empty cells
HEAD_BYTES = MB
SAMPLE_BYTES = MB // 4  # for telling the encoding
BATCH_ROWS = 1_000_000
DOCUMENT_ROWS = 50_000
STAGED_CELLS = 1_200_000
GLANCE_ROWS = 50
FEW_ROWS = 10_000  # up to here, each step costs more to set up than to run
LABEL_CHARS = 300  # of a cell, to tell what kind of row it is in
TRAILING_CELLS = 8

HEADER_WITHIN_ROWS = 100
LINE_BYTES = 16 * MB
COLUMNS = 16_384

ZIP_BYTES = 4096 * MB
ZIP_RATIO = 200  # exports pack about 10 to 1
ZIP_RATIO_FREE_BYTES = 32 * MB
ZIP_MEMBERS = 100

WHOLE_BYTES = 512 * MB  # a workbook once unpacked, or Parquet in a zip
MARKUP_BYTES = 64 * MB  # a web page, XML or a bank statement
SHEET_CELLS = 20_000_000
SPARSE_CELLS = 2_000_000  # past this span, a sheet's empty rows and columns are looked for before it is loaded
