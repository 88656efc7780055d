// Streams packets through a core with the input always valid and the output always ready.
#include <cstdint>
#include <cstring>

#include "Vtop.h"

// Fills `results`, and the cycle in which each packet ended and each result left. Returns the result count.
extern "C" uint64_t stream(const uint8_t* beats, uint64_t packets, uint64_t beats_a_packet, uint64_t patience,
                           uint8_t* results, uint64_t* ended, uint64_t* left) {
    VerilatedContext context;
    context.threads(1);
    Vtop core{&context};
    auto set_clock = [&](bool level) {
        core.aclk = level;
        core.eval();
    };
    core.aresetn = core.s_axis_tvalid = 0;
    core.m_axis_tready = 1;
    set_clock(0);
    set_clock(1);
    core.aresetn = 1;

    uint64_t sent = 0, beat = 0, received = 0;
    for (uint64_t cycle = 0, quiet = 0; quiet < patience && received <= packets; ++cycle, ++quiet) {
        core.s_axis_tvalid = sent < packets;
        core.s_axis_tlast = beat + 1 == beats_a_packet;
        if (core.s_axis_tvalid) std::memcpy(&core.s_axis_tdata, beats, sizeof core.s_axis_tdata);
        set_clock(0);
        if (core.s_axis_tvalid && core.s_axis_tready) {
            beats += sizeof core.s_axis_tdata;
            beat = core.s_axis_tlast ? 0 : beat + 1;
            if (core.s_axis_tlast) ended[sent++] = cycle;
            quiet = 0;
        }
        if (core.m_axis_tvalid) {
            std::memcpy(results + received * sizeof core.m_axis_tdata, &core.m_axis_tdata, sizeof core.m_axis_tdata);
            left[received++] = cycle;
            quiet = 0;
        }
        set_clock(1);
    }
    core.final();
    return received;
}
