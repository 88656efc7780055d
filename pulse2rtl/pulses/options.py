"""What a user can tell the readers."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt

from pulse2rtl.pulses.limits import MOST_SAMPLES

Format = Literal[
    "abcd",
    "compass",
    "compass-csv",
    "compass-root",
    "drs4",
    "hdf5",
    "matlab",
    "numpy",
    "table",
    "wavedump",
    "wavedump-ascii",
    "wavedump2",
]
CompassLayout = Annotated[int, Field(ge=0xCAE0, le=0xCAEF)] | Literal["v1", "v1-flags16", "v1-flags16-pha"]
Volts = Annotated[float, Field(allow_inf_nan=False)]


class ReadOptions(BaseModel):
    """The options of `read`, named as in a job file's [data] table. docs/data.md explains each."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    #: The column (by name in any letter case, or by position from 0) or array that holds the classes.
    label: str | int | None = None
    #: False reads no labels, and leaves a label column out.
    labelled: bool = True
    #: Keep this channel's events only.
    channel: NonNegativeInt | None = None
    #: Keep this board's events only.
    board: NonNegativeInt | None = None
    #: Take the digitiser's Q_tail and Q_total in place of its waveforms.
    charges: bool = False
    #: For a file whose name and first bytes do not tell.
    format: Format | None = None
    #: Whether a table's first row, or a WaveDump record, is or has a header.
    header: bool | None = None
    #: The first and the last column of samples in a table, by name or position.
    sample_columns: tuple[str | int, str | int] | None = None
    #: The array, dataset or tree to read, in a file that holds several.
    dataset: str | None = None
    #: The header word or version 1 layout of a CoMPASS BIN file that has no header and fits several.
    compass_layout: CompassLayout | None = None
    #: Samples an event, for a file that does not mark where events end.
    record_length: Annotated[int, Field(ge=1, le=MOST_SAMPLES)] | None = None
    sample_type: Literal["uint8", "int8", "uint16", "int16", "float32"] | None = None
    adc_bits: Annotated[int, Field(ge=1, le=32)] | None = None
    #: The voltages at the bottom and the top of the ADC's range, for samples stored in volts.
    adc_range_volts: tuple[Volts, Volts] | None = None
