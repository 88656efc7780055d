"""Options that change a core's area and timing, and never a bit of its results."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveInt

MAX_LANES = 256


class Hardware(BaseModel):
    """A job file's [hardware] table, and the keyword arguments of `generate`."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    samples_per_clock: Literal[1, 2, 4, 8, 16] = 1
    max_latency_cycles: PositiveInt | None = None
    #: How the projection multiplies; "auto" takes whichever is smaller.
    multipliers: Literal["auto", "dsp", "logic"] = "auto"
    #: How a KNN finds its neighbours; "auto" takes the index wherever it applies.
    search: Literal["auto", "index", "scan"] = "auto"
    #: Distances that a scanning KNN takes in each cycle.
    lanes: Annotated[int, Field(ge=1, le=MAX_LANES)] = 8
    #: For an indexed KNN: the longest spacing of pulses that it may need.
    max_interval_cycles: PositiveInt | None = None
    #: An AXI4-Lite port for the settings, the counters and the model.
    reload: bool = False
    #: For the constraints that are exported; it does not change the Verilog.
    clock_mhz: Annotated[float, Field(ge=1, le=1000)] = 125.0
