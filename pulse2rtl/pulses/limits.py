"""The sizes that bound a reader's memory."""

#: The longest record that any reader accepts. A larger count in a file is taken for damage.
MOST_SAMPLES = 2**20
#: About this much of a file is in memory at a time.
CHUNK_BYTES = 2**23
