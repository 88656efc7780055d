import sys
from importlib import import_module

import pytest


@pytest.fixture
def saved(tmp_path):
    """Write text or bytes, exactly, to a file of the given name."""

    def save(name, content):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def small_chunks(monkeypatch):
    """Make every reader cross many chunk boundaries in a small file."""
    for name in ("arrays", "compass_root", "text", "wavedump_ascii"):
        import_module(f"pulse2rtl.pulses.formats.{name}")
    for name, module in list(sys.modules.items()):
        if name.startswith("pulse2rtl.pulses.formats") and hasattr(module, "CHUNK_BYTES"):
            monkeypatch.setattr(module, "CHUNK_BYTES", 2000)
    monkeypatch.setattr("pulse2rtl.pulses.formats.compass._BLOCK_BYTES", 2000)
