"""The Vivado script in plain Tcl, against stubs that accept only the syntax that AMD documents."""

import random
from dataclasses import replace

import pytest
from designs import front_end, random_design

import pulse2rtl
from pulse2rtl import toolchain
from pulse2rtl.errors import ToolError

PART = "xc7z020clg400-1"
# stub COMMAND FLAGS OPTIONS-WITH-A-VALUE COUNTS-OF-OTHER-ARGUMENTS BODY
STUBS = r"""
namespace eval ipx {}
proc stub {command flags options counts {body {}}} {
    proc $command args [format {
        puts "%1$s $args"
        set rest {}
        while {[llength $args]} {
            set args [lassign $args word]
            if {$word in {%3$s}} {
                set args [lassign $args value]
                set option($word) $value
            } elseif {$word ni {%2$s}} {
                if {[string match -* $word]} {error "%1$s has no option $word"}
                lappend rest $word
            }
        }
        if {[llength $rest] ni {%4$s}} {error "%1$s cannot take $rest"}
        %5$s
    } $command $flags $options $counts $body]
}
# As Vivado does, this takes its argument as a list of files.
proc readable {files} {foreach file $files {close [open $file]}}
stub create_project {-force -in_memory} -part {0 2} {incr ::open; if {$::open > 1} {error "two projects"}}
stub close_project {} {} 0 {incr ::open -1}
stub read_verilog {} {} 1 {readable [lindex $rest 0]}
stub read_xdc {} -mode 1 {source [lindex $rest 0]}
stub create_clock {} {-name -period} 1
stub get_ports {} {} 1 {return $rest}
stub synth_design {} {-mode -top -part} 0
stub report_utilization {} -file 0 {close [open $option(-file) w]}
stub report_timing_summary {} -file 0 {close [open $option(-file) w]}
stub write_checkpoint -force {} 1 {close [open [lindex $rest 0] w]}
stub add_files -norecurse -fileset 1 {readable [lindex $rest 0]}
stub get_files {} {} 1 {return $rest}
stub current_fileset {} {} 0 {return sources_1}
stub set_property {} {} 3
stub update_compile_order {} -fileset 0
stub ipx::package_project -import_files {-root_dir -vendor -library -taxonomy -set_current} 0
stub ipx::current_core {} {} 0 {return core}
stub ipx::associate_bus_interfaces {} {-busif -clock -reset} 1
stub ipx::save_core {} {} 1
set argv [lassign $argv script]
source $script
"""


@pytest.fixture
def vivado(tmp_path):
    tclsh = toolchain.installed("interpreter", ("tk ==8.6.13", "libzlib ==1.3.2")) / "bin" / "tclsh8.6"
    (tmp_path / "stubs.tcl").write_text(STUBS)

    def run(folder, *arguments):
        script = (folder / "export/vivado.tcl").relative_to(tmp_path)
        return toolchain.run([tclsh, "stubs.tcl", script, *arguments], cwd=tmp_path).splitlines()

    return run


def built(tmp_path, *, channel=False, reload=False):
    rng = random.Random(0)
    design, _ = random_design(rng, "linear")
    design = replace(design, front_end=front_end(rng, design.window, 200) if channel else None)
    core = pulse2rtl.generate(design, tmp_path / "built", name="psd", reload=reload, clock_mhz=62.5)
    return core, (tmp_path / "built").rename(tmp_path / "moved [to] $a place")


@pytest.mark.parametrize("channel", [False, True])
@pytest.mark.parametrize("reload", [False, True])
def test_it_synthesises_and_packages(tmp_path, vivado, channel, reload):
    core, folder = built(tmp_path, channel=channel, reload=reload)
    calls = vivado(folder, PART)

    def last_words(start):
        return [call.split()[-1] for call in calls if call.startswith(start)]

    assert last_words("read_verilog") == core.files
    assert last_words("add_files") == [*core.files, "export/psd.xdc"]
    assert "create_clock -name aclk -period 16.000 aclk" in calls
    assert f"synth_design -mode out_of_context -top psd -part {PART}" in calls
    assert {path.name for path in folder.glob("vivado/*")} == {"utilization.rpt", "timing.rpt", "psd.dcp"}
    assert "set_property top psd sources_1" in calls
    interfaces = {port.name.rpartition("_")[0] for port in core.ports if "_axi" in port.name}
    assert {call for call in calls if call.startswith("ipx::associate")} == {
        "ipx::associate_bus_interfaces -clock aclk -reset aresetn core",
        *(f"ipx::associate_bus_interfaces -busif {name} -clock aclk core" for name in interfaces),
    }
    assert calls[-2:] == ["ipx::save_core core", "close_project "]


@pytest.mark.parametrize(
    ("step", "command"), [("synth", "synth_design"), ("package", "ipx::package_project")]
)
def test_one_step_runs_alone(tmp_path, vivado, step, command):
    commands = {call.split()[0] for call in vivado(built(tmp_path)[1], PART, step)}
    assert commands & {"synth_design", "ipx::package_project"} == {command}


@pytest.mark.parametrize(
    ("arguments", "message"), [((), "name a part"), (("synth",), "name a part"), ((PART, "route"), "no step")]
)
def test_bad_arguments_are_refused(tmp_path, vivado, arguments, message):
    with pytest.raises(ToolError, match=message):
        vivado(built(tmp_path)[1], *arguments)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("-top", "-tops", "no option -tops"),
        ("save_core", "save", "invalid command"),
        ("_shell", "_", "no such file"),
    ],
)
def test_the_stubs_catch_a_mistake(tmp_path, vivado, old, new, message):
    script = built(tmp_path)[1] / "export/vivado.tcl"
    script.write_text(script.read_text().replace(old, new))
    with pytest.raises(ToolError, match=message):
        vivado(script.parents[1], PART)
