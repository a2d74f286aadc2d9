"""`streamgauge devices`."""

from streamgauge.cli import options
from streamgauge.measure.devices import list_devices
from streamgauge.render.devices.output import build
from streamgauge.render.formats import Format

EXAMPLE = "streamgauge devices --plugin ./my_backend.so"


def devices(plugins: options.Plugins = None) -> None:
    """List the usable devices, and say why a back end is unavailable."""
    print(Format.text.render(build(list_devices(options.plugin_flags(plugins)))), end="")
