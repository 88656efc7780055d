"""How Yosys maps a core to each FPGA family, in `synth` and in the exported script alike."""

# A core sits inside a larger design, so none of these adds I/O buffers.
YOSYS_COMMANDS = {
    "xc7": "synth_xilinx -family xc7 -flatten -noiopad",
    "ecp5": "synth_ecp5",
    "ice40": "synth_ice40 -dsp",
    "gowin": "synth_gowin -family gw2a -noiopads -setundef",
    "intel": "synth_intel_alm -family cyclonev -noiopad -noclkbuf",
}
