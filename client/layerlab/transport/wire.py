"""What the SDK and the server agree on beside the schema: the names of headers, and sizes."""

REASON = "layerlab-reason"
RETRY_AFTER = "layerlab-retry-after"
REQUEST_BYTES = "layerlab-request-bytes"

MIB = 1 << 20
CHUNK_BYTES = MIB  # small enough that each copy of it is made in the processor's cache
STREAM_MESSAGE_BYTES = 4 * MIB
CALLS_PER_MESSAGE = 1024
