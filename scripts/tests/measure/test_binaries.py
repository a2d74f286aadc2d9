"""Where the compiled programs are looked for."""

import pytest
from staged_binaries import Stage

from streamgauge.errors import StreamgaugeError
from streamgauge.measure import binaries


def test_the_search_order(tmp_path, monkeypatch):
    (tmp_path / "build").mkdir()
    places = [Stage(tmp_path / name) for name in ("chosen", "build/bin", "bin", "path")]
    monkeypatch.setattr(binaries, "ROOT", tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path / "path"))
    monkeypatch.setenv("STREAMGAUGE_BIN", str(tmp_path))
    with pytest.raises(StreamgaugeError, match="no streamgauge-bench in STREAMGAUGE_BIN"):
        binaries.find(binaries.BENCH)
    monkeypatch.setenv("STREAMGAUGE_BIN", str(tmp_path / "chosen"))
    for place in places:
        assert binaries.find(binaries.BENCH) == place.bench
        monkeypatch.delenv("STREAMGAUGE_BIN", raising=False)
        (place.folder / binaries.BENCH).unlink()
    with pytest.raises(StreamgaugeError, match="build it with scripts/setup"):
        binaries.find(binaries.BENCH)
