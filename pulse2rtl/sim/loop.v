// Streams the packets in beats.bin through the core `TOP, with the input always valid and the output always
// ready. Logs the cycle in which each packet ends, and each result with its cycle.
// `TIES holds the core's other inputs at zero.
`timescale 1ns / 1ps

module pulse2rtl__loop;
    parameter DATA_BITS = 8, RESULT_BITS = 32, BEATS = 1, PATIENCE = 1, PACKETS = 1;

    reg aclk = 0, aresetn = 0, valid = 0;
    reg [DATA_BITS-1:0] data, next;
    integer file, cycle = 0, quiet = 0, beat = 0, received = 0;
    wire ready, result_valid;
    wire last = beat == BEATS - 1;
    wire [RESULT_BITS-1:0] result;

    `TOP core (
        .aclk(aclk), .aresetn(aresetn), `TIES
        .s_axis_tdata(data), .s_axis_tvalid(valid), .s_axis_tready(ready), .s_axis_tlast(last),
        .m_axis_tdata(result), .m_axis_tvalid(result_valid), .m_axis_tready(1'b1), .m_axis_tlast()
    );

    initial file = $fopen("beats.bin", "rb");
    always #1 aclk = !aclk;

    always @(posedge aclk) begin
        aresetn <= 1;
        cycle <= cycle + 1;
        quiet <= quiet + 1;
        if (!aresetn || valid && ready) begin
            valid <= $fread(next, file) > 0;
            data <= next;
        end
        if (aresetn && valid && ready) begin
            beat <= last ? 0 : beat + 1;
            quiet <= 0;
            if (last) $display("ended %0d", cycle);
        end
        if (aresetn && result_valid !== 0) begin
            $display("left %0d %h", cycle, result);
            received <= received + 1;
            quiet <= 0;
        end
        if (quiet >= PATIENCE || received > PACKETS) $finish;
    end
endmodule
