"""What the report asks of each family of cases, and how it draws the answer.

A family without an entry still gets a figure of its times, and its rows in the table.
"""

from streamgauge.render.report.answers import Rules
from streamgauge.render.report.families.calls import QUERY, SYNC, TIMING, WAIT
from streamgauge.render.report.families.device_side import DEPENDENCY, FLAG, OVERLAP
from streamgauge.render.report.families.host_side import CREATE, LAUNCH, POLL, WAKE
from streamgauge.render.report.families.libraries import LAYER, LSTM, MEMORY

FAMILIES = (
    *(QUERY, TIMING, WAIT, SYNC, LAUNCH, POLL, CREATE, WAKE),
    *(DEPENDENCY, FLAG, OVERLAP, LAYER, MEMORY, LSTM),
)
RULES = Rules("Do the rules hold?", "Rules", ())
QUESTIONS = (RULES, *(question for family in FAMILIES for question in family.questions))
