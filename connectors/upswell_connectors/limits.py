"""The limits on input, each set well above real use. docs/inputs.md states them."""

from datetime import UTC, datetime, timedelta

BATCH_ROWS = 20_000
MAX_TEXT_CHARS = 50_000  # a long e-mail thread is a tenth of this
MAX_ID_CHARS = 256
MAX_LABEL_CHARS = 200  # authors and segments
MAX_METADATA_CHARS = 1_000
MAX_SALVAGE_CHARS = 2_000  # enough to recognise a record that no retry can mend
MAX_RECORD_CHARS = 10_000_000  # one line or message may be a whole page of an API
MAX_DOCUMENT_CHARS = 250_000_000  # a JSON document is held in memory
MAX_WORKBOOK_BYTES = 1_000_000_000  # unpacked; a workbook is held in memory too
MAX_NESTING = 200  # the JSON parser's own limit
MAX_ORDERS = 10**10
EARLIEST = datetime(1995, 1, 1, tzinfo=UTC)  # older dates are placeholders such as epoch 0
CLOCK_SLACK = timedelta(days=1)  # covers a wrong time zone
