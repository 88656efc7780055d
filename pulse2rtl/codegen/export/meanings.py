"""What the exported README says of each port and each result field."""

import re

from pulse2rtl.manifest import Manifest

_PORTS = {
    "aclk": "The one clock",
    "aresetn": "Synchronous reset, active low; needed once after power-up",
    "s_axis_tdata": "Samples",
    "s_axis_tvalid": "A beat is offered",
    "s_axis_tready": "A beat can be taken",
    "s_axis_tlast": "The last beat of a pulse",
    "m_axis_tdata": "The result",
    "m_axis_tvalid": "A result is offered",
    "m_axis_tready": "A result can be taken",
    "m_axis_tlast": "Always high",
    "timestamp_preset": "The timestamp of the first sample after reset",
    "triggers": "Triggers since reset",
    "dropped": "Triggers dropped since reset because the output was blocked",
}
_FIELDS = {
    r"class": "Index into the classes below",
    r"wrong_length": "The packet had the wrong length; the other fields are zero",
    r"saturated": "A projection was clamped to its range",
    r"unresolved": "The pulse is clipped or saturated, or its charge is outside the resolved range",
    r"q_tail": "Charge in the tail gate",
    r"q_total": "Charge in the total gate",
    r"score": "Zero or more gives class 1",
    r"score_\d+": "That class's score; the highest wins",
    r"score_\d+_\d+": "Zero or more votes for the second of these two classes",
    r"e\d+": "A target, summed over the nearest neighbours; the unit makes it their mean",
    r"ratio": "e1 / e2",
    r"pile_up": "A second pulse rises within the window",
    r"clipped": "A sample of the window is at the end of the ADC's range",
    r"no_crossing": "No constant-fraction crossing came, so the leading edge was used",
    r"charge": "The window's sum above the baseline",
    r"timestamp": "The sample that triggered; it wraps",
}


def port_meanings(core: Manifest) -> dict[str, str]:
    """Without the AXI4-Lite port, which the README describes as a whole."""
    return {port.name: _PORTS.get(port.name, "") for port in core.ports if "_axil_" not in port.name}


def field_meanings(core: Manifest) -> dict[str, str]:
    known = _FIELDS | ({"wrong_length": "Always zero behind a front end"} if core.classifier else {})
    return {
        name: next((text for pattern, text in known.items() if re.fullmatch(pattern, name)), "")
        for name in core.fields
    }
