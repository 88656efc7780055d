import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from pulses.writers import waveforms

from pulse2rtl.errors import InputError
from pulse2rtl.pulses import read

SAMPLES = waveforms(40, 24)
NAMES = ["gamma", "neutron"] * 20
CLASSES = [0] * 20 + [1] * 20
FRAME = pd.DataFrame(SAMPLES).add_prefix("s")
LABELLED = FRAME.assign(label=NAMES)
CLEAN = LABELLED.to_csv(index=False)
FLOATS = FRAME.astype(float).assign(label=NAMES)
ENERGY = np.random.default_rng(0).integers(100, 9000, 40)

pytestmark = pytest.mark.usefixtures("small_chunks")


def with_cell(line, column, text):
    rows = [row.split(",") for row in CLEAN.splitlines()]
    rows[line - 1][column : column + 1] = [] if text is None else [text]
    return "".join(",".join(row) + "\n" for row in rows)


def bare(*columns):
    return pd.DataFrame(np.column_stack(columns)).to_csv(index=False, header=False)


AS_SAVED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", " "),
    "aligned": LABELLED.to_string(index=False),
    "padded": CLEAN.replace(",", " , "),
    "quoted": LABELLED.to_csv(index=False, quoting=1),
    "floats": FLOATS.to_csv(index=False),
    "exponents": FLOATS.to_csv(index=False, float_format="%.6e"),
    "decimal commas": FLOATS.to_csv(index=False, sep=";", decimal=","),
    "decimal commas and spaces": FLOATS.to_csv(index=False, sep=" ", decimal=","),
    "quoted decimal commas": FLOATS.to_csv(index=False, decimal=","),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "title": "Run 12, 29 February 2024\nGain:,3\n\n" + CLEAN,
    "units row": CLEAN.replace("label\n", "label\n" + "ADC," * 24 + "-\n"),
    "empty last column": LABELLED.assign(comment="").to_csv(index=False),
    "padded title": "Run 12" + "," * 24 + "\n" + CLEAN,
    "commented header": "# " + CLEAN,
    "comments": "# 500 MS/s\n" + CLEAN.replace("neutron\n", "neutron\n# source moved\n", 1) + "# end\n",
    "empty rows": CLEAN.replace("gamma\n", "gamma\n\n,,,\n"),
    "repeated header": CLEAN.replace("gamma\n", "gamma\n" + CLEAN.splitlines()[0] + "\n", 1),
    "no header": LABELLED.to_csv(index=False, header=False),
    "title and no header": "Run 12\n" + LABELLED.to_csv(index=False, header=False),
    "numeric header": pd.DataFrame(SAMPLES).assign(Class=NAMES).to_csv(index=False),
    "times as header": pd.DataFrame(SAMPLES, columns=np.arange(-4, 20) * 2e-9)
    .assign(y=NAMES)
    .to_csv(index=False),
    "units in header": pd.DataFrame(SAMPLES).add_suffix(" ns").assign(label=NAMES).to_csv(index=False),
    "label first in capitals": FRAME.set_axis(pd.Index(NAMES, name="LABEL")).to_csv(),
    "columns sorted as text": LABELLED.sort_index(axis=1).to_csv(index=False),
    "index": LABELLED.to_csv(),
    "R row names": LABELLED.to_csv(index_label=False),
    "index and no header": LABELLED.to_csv(header=False),
    "time and energy": LABELLED.assign(time=np.arange(40) * 0.5, energy=ENERGY).to_csv(index=False),
    "dates": LABELLED.assign(time="2024-02-29 12:00").to_csv(index=False),
}


@pytest.mark.parametrize("form", AS_SAVED)
def test_a_table_as_people_save_it_reads_as_the_clean_one(saved, form):
    pulses = read(saved("pulses.csv", AS_SAVED[form]))
    assert_array_equal(pulses.samples, SAMPLES.astype(np.int16), strict=True)
    assert pulses.labels.tolist() == NAMES


def test_columns_that_are_not_samples_are_named(saved):
    path = saved("a.csv", LABELLED.assign(Energy=ENERGY, psd2=0.3).to_csv())
    assert read(path).notes == ("left out, as not samples: column 0, column 'Energy', column 'psd2'",)
    unlabelled = read(path, labelled=False)
    assert unlabelled.labels is None
    assert_array_equal(unlabelled.samples, SAMPLES)
    assert "column 'label'" in unlabelled.notes[0]


def test_channel_time_and_flags_come_along(saved):
    frame = LABELLED.assign(Channel=np.array(CLASSES, float), Timestamp=2**60 + np.arange(40), flags=ENERGY)
    pulses = read(saved("a.csv", frame.to_csv(index=False)), channel=1)
    assert_array_equal(pulses.samples, SAMPLES[20:])
    assert pulses.timestamps.tolist() == list(range(2**60 + 20, 2**60 + 40))
    assert_array_equal(pulses.flags, ENERGY[20:])
    assert pulses.channels.dtype.kind in "iu"


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (["0", "1"], [0, 1]),
        (["0.0", "1"], [0, 1]),
        (["NA", "None"], None),
        (["a, b", "=1+1"], None),
        (["1.5", "2"], None),
    ],
)
def test_labels_are_text_unless_all_are_whole_numbers(saved, written, expected):
    pulses = read(saved("a.csv", FRAME.assign(label=written * 20).to_csv(index=False)))
    assert pulses.labels.tolist() == (expected or written) * 20


@pytest.mark.parametrize("label", ["KIND", 24, -1])
def test_the_label_can_be_named(saved, label):
    path = saved("a.csv", FRAME.assign(kind=CLASSES).to_csv(index=False))
    assert read(path, label=label).labels.tolist() == CLASSES


@pytest.mark.parametrize("baseline", [0, 3000])
@pytest.mark.parametrize("header", [True, False])
def test_an_unnamed_numeric_label_is_never_a_sample(saved, baseline, header):
    samples = SAMPLES - 3000 + baseline
    path = saved(
        "a.csv", pd.DataFrame(np.column_stack([samples, CLASSES])).to_csv(index=False, header=header)
    )
    with pytest.raises(InputError, match=r"does not look like a sample.*`label = 24`"):
        read(path, labelled=False)
    assert_array_equal(read(path, label=24).samples, samples)


def test_unnamed_counters_are_dropped_and_other_columns_asked_about(saved):
    pulses = read(saved("a.csv", bare(np.arange(40), ENERGY.cumsum(), SAMPLES)))
    assert_array_equal(pulses.samples, SAMPLES)
    assert pulses.notes == ("left out, as not samples: column 0, column 1",)
    path = saved("a.csv", bare(ENERGY, SAMPLES))
    with pytest.raises(InputError, match=r"column 0 does not look like a sample.*`sample_columns"):
        read(path)
    assert_array_equal(read(path, sample_columns=(1, -1), labelled=False).samples, SAMPLES)


def test_a_ramp_in_the_first_row_is_noted_and_can_be_kept(saved):
    samples = np.vstack([np.arange(2990, 3014), SAMPLES])
    path = saved("a.csv", bare(samples))
    assert read(path).notes == ("took line 1 for a header, as it counts up; `header = false` keeps it",)
    assert_array_equal(read(path, header=False).samples, samples)


def test_charges_are_found_by_name(saved):
    pulses = read(saved("a.csv", "Q_total;energy;q_tail;class\n200;1,5;-3;gamma\n90;0,7;40;neutron\n"))
    assert pulses.charges
    assert pulses.samples.tolist() == [[-3, 200], [40, 90]]


def test_volts_become_adc_codes(saved):
    path = saved("a.csv", (FRAME / 4096 * 2 - 1).to_csv(index=False, float_format="%.5f"))
    assert_array_equal(read(path, adc_bits=12, adc_range_volts=(-1, 1)).samples, SAMPLES)
    with pytest.raises(InputError, match=r"line 2, column 's0'.*not a whole number.*`adc_range_volts`"):
        read(path)
    with pytest.raises(InputError, match=r"outside -0\.1 to 0\.1 V"):
        read(path, adc_bits=12, adc_range_volts=(-0.1, 0.1))
    with pytest.raises(InputError, match="needs `adc_bits`"):
        read(path, adc_range_volts=(-1, 1))


def test_a_file_that_stops_inside_a_row_keeps_the_rest(saved):
    pulses = read(saved("a.csv", CLEAN[:-40]))
    assert_array_equal(pulses.samples, SAMPLES[:-1])
    assert pulses.notes == ("left out the last record, which is cut off at line 41",)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (with_cell(30, 3, "NaN"), "line 30, column 's3': NaN is not a usable number"),
        (with_cell(2, 0, "inf"), "line 2, column 's0': inf is not a usable number"),
        (with_cell(30, 3, ""), "line 30, column 's3' is empty"),
        (with_cell(2, 3, "#N/A"), "line 2, column 's3' holds '#N/A', not a number"),
        (with_cell(30, 3, "3.001"), "line 30, column 's3': 3.001 is not a whole number"),
        (with_cell(30, 3, None), "line 30 has 24 cells, not 25"),
        (with_cell(2, 3, "1,2"), "line 2 has 26 cells, not 25"),
        (with_cell(30, 24, ""), "line 30 has no label"),
        (with_cell(30, 24, '"gamma'), "line 30 has a quotation mark that is not closed"),
        (with_cell(30, 24, "Gamma"), "labels 'gamma' and 'Gamma' differ only in case"),
        (with_cell(1, 3, "s2"), "names a sample twice"),
        (with_cell(1, 3, "peak"), "column 'peak' is among the samples"),
        (with_cell(1, 24, "kind"), r"set `label` to the one that holds the classes \(column 'kind'\?\)"),
        (LABELLED.assign(Class=CLASSES).to_csv(), "any of column 'label', column 'Class'; set `label`"),
        (LABELLED.join(FRAME.add_prefix("b")).to_csv(), "two runs of columns could be the samples"),
        (FRAME.assign(**{"": CLASSES}).to_csv(index=False), r"set `label`.*\(column 24\?\)"),
        ("a,b,c,label\n1,2,3,x\n", "no columns are numbered like samples"),
        (CLEAN.splitlines()[0], "no rows of numbers"),
        ("q_tail,q_total,label\nn/a,9,a\n3,8,b\n2,7,b\n", "line 2, column 'q_tail' holds 'n/a'"),
        (CLEAN.replace(",", ";").replace(";3", ";3,"), "not a whole number.*thousands separators"),
        ("0,1,2,3\n", "a header but no events"),
        ("\n\n", "no events"),
        (CLEAN.encode("utf-16"), "not UTF-8; save it as UTF-8"),
        (with_cell(30, 24, "électron").encode("cp1252"), "not UTF-8; save it as UTF-8"),
    ],
    ids=lambda value: "" if len(value) > 80 else None,
)
def test_faults_are_named_with_file_and_place(saved, content, message):
    with pytest.raises(InputError, match=rf"a\.csv: .*{message}"):
        read(saved("a.csv", content))
