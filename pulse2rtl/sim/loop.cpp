// Streams the packets in beats.bin through a core, with the input always valid and the output always ready.
// Writes the results to results.bin, and the cycles in which packets ended and results left to ended.bin and left.bin.
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "Vtop.h"

int main(int, char** arguments) {
    const uint64_t packets = std::atoll(arguments[1]), beats = std::atoll(arguments[2]);
    const uint64_t patience = std::atoll(arguments[3]);
    FILE *input = std::fopen("beats.bin", "rb"), *results = std::fopen("results.bin", "wb");
    FILE *ended = std::fopen("ended.bin", "wb"), *left = std::fopen("left.bin", "wb");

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

    bool taken = true;
    uint64_t beat = 0, received = 0;
    for (uint64_t cycle = 0, quiet = 0; quiet < patience && received <= packets; ++cycle, ++quiet) {
        if (taken) core.s_axis_tvalid = fread_unlocked(&core.s_axis_tdata, sizeof core.s_axis_tdata, 1, input);
        core.s_axis_tlast = beat + 1 == beats;
        set_clock(0);
        taken = core.s_axis_tvalid && core.s_axis_tready;
        if (taken) {
            beat = core.s_axis_tlast ? 0 : beat + 1;
            if (core.s_axis_tlast) fwrite_unlocked(&cycle, sizeof cycle, 1, ended);
            quiet = 0;
        }
        if (core.m_axis_tvalid) {
            fwrite_unlocked(&core.m_axis_tdata, sizeof core.m_axis_tdata, 1, results);
            fwrite_unlocked(&cycle, sizeof cycle, 1, left);
            ++received;
            quiet = 0;
        }
        set_clock(1);
    }
    core.final();
    return std::fclose(results) || std::fclose(ended) || std::fclose(left);
}
