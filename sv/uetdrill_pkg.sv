// The uetdrill kit for SystemVerilog: classes over <uetdrill/kit.h>, whose contracts hold here too.
// Link the simulation with libuetdrill; there is no C code to compile. A call that the library
// refuses ends the simulation with $fatal, since it is a mistake in the testbench.
package uetdrill_pkg;
    timeunit 1ns; timeprecision 1ps;

    localparam int MAX_FRAME = 9216;
    localparam int unsigned PROFILE_REGION = 32'hf000_0001;
    localparam longint unsigned NEVER = '1;

    // The two ends of the link.
    localparam int DEVICE = 0, TESTER = 1;

    // What a testbench shows its scoreboard beside frames.
    localparam int unsigned SEES_STORES = 1, SEES_COMPLETIONS = 2;
    localparam int unsigned SEES_WORDS = 4, SEES_DELIVERIES = 8;

    typedef byte unsigned bytes_t[];
    // Eight bytes to a word, the first lowest, as a little-endian host lays them out. Simulators
    // copy such an array word by word at each call.
    typedef longint unsigned buffer_t[MAX_FRAME/8];

    import "DPI-C" function chandle uetd_error_new();
    import "DPI-C" function void uetd_error_free(chandle error);
    import "DPI-C" function string uetd_error_text(chandle error);

    import "DPI-C" function chandle uetd_setup_new(string profile, chandle error);
    import "DPI-C" function void uetd_setup_free(chandle setup);
    import "DPI-C" function bit uetd_setup_set(chandle setup, string key, string value, chandle error);
    import "DPI-C" function int unsigned uetd_setup_build(
        chandle setup, int from, string fields, buffer_t payload, int unsigned payload_length,
        output buffer_t frame, input int unsigned size, chandle error);

    import "DPI-C" function chandle uetd_checker_open(
        chandle setup, int unsigned sight, string folder, chandle error);
    import "DPI-C" function void uetd_checker_free(chandle handle);
    import "DPI-C" function bit uetd_checker_see(
        chandle handle, int from, longint unsigned now, buffer_t frame, int unsigned length,
        chandle error);
    import "DPI-C" function bit uetd_checker_post(
        chandle handle, longint unsigned now, string request, chandle error);
    import "DPI-C" function bit uetd_checker_fill(
        chandle handle, int unsigned id, longint unsigned offset, buffer_t bytes,
        int unsigned length, chandle error);
    import "DPI-C" function bit uetd_checker_store(
        chandle handle, int unsigned id, longint unsigned offset, buffer_t bytes,
        int unsigned length, chandle error);
    import "DPI-C" function bit uetd_checker_store_word(
        chandle handle, int unsigned id, longint unsigned offset, longint unsigned data,
        byte unsigned strobe, chandle error);
    import "DPI-C" function bit uetd_checker_complete(
        chandle handle, longint unsigned now, string completion, chandle error);
    import "DPI-C" function bit uetd_checker_word(
        chandle handle, int from, longint unsigned picoseconds, byte unsigned control,
        longint unsigned data, chandle error);
    import "DPI-C" function bit uetd_checker_trace(chandle handle, string line, chandle error);
    import "DPI-C" function bit uetd_checker_settle(
        chandle handle, longint unsigned now, chandle error);
    import "DPI-C" function bit uetd_checker_finish(chandle handle, chandle error);
    import "DPI-C" function bit uetd_checker_finding_parts(
        chandle handle, int unsigned index, output string rule, output bit fails,
        output longint unsigned frame, output string message);
    import "DPI-C" function bit uetd_checker_exercised(
        chandle handle, int unsigned index, output string rule, output longint unsigned occasions,
        output longint unsigned breaches);
    import "DPI-C" function string uetd_checker_unfinished(chandle handle, int unsigned index);
    import "DPI-C" function string uetd_checker_report(chandle handle);
    import "DPI-C" function int uetd_checker_status(chandle handle);

    import "DPI-C" function chandle uetd_peer_new(
        chandle setup, int side, string behaviour, longint unsigned seed, chandle error);
    import "DPI-C" function void uetd_peer_free(chandle handle);
    import "DPI-C" function bit uetd_peer_receive(
        chandle handle, longint unsigned now, buffer_t frame, int unsigned length, chandle error);
    import "DPI-C" function bit uetd_peer_next(
        chandle handle, longint unsigned now, output buffer_t frame, input int unsigned size,
        output int unsigned length, input chandle error);
    import "DPI-C" function longint unsigned uetd_peer_deadline(chandle handle);
    import "DPI-C" function bit uetd_peer_request(
        chandle handle, longint unsigned now, string request, output string answer,
        input chandle error);
    import "DPI-C" function bit uetd_peer_stimulate(chandle handle, string words, chandle error);
    import "DPI-C" function longint unsigned uetd_peer_pending(chandle handle);
    import "DPI-C" function longint unsigned uetd_peer_failed(chandle handle);

    // The simulation's time in nanoseconds, whatever the caller's time unit.
    function automatic longint unsigned now_ns();
        return $time;
    endfunction

    function automatic longint unsigned now_ps();
        return longint'($realtime * 1000.0);
    endfunction

    function automatic void demand(bit done, chandle error);
        if (!done) $fatal(1, "uetdrill: %s", uetd_error_text(error));
    endfunction

    // An Ethernet frame without its FCS, or any other run of bytes.
    class uetdrill_frame;
        buffer_t words;
        int unsigned length;

        function byte unsigned at(int unsigned index);
            return words[index/8][8*(index%8)+:8];
        endfunction

        function void append(byte unsigned value);
            if (length == MAX_FRAME) $fatal(1, "uetdrill: a frame has more than %0d bytes", length);
            words[length/8][8*(length%8)+:8] = value;
            length++;
        endfunction

        function void take(buffer_t given, int unsigned given_length);
            length = given_length;
            for (int i = 0; 8 * i < length; i++) words[i] = given[i];
        endfunction

        function void unpack(bytes_t values);
            length = 0;
            for (int i = 0; i < values.size(); i++) append(values[i]);
        endfunction

        function bytes_t pack();
            bytes_t values = new[length];
            for (int i = 0; i < length; i++) values[i] = at(i);
            return values;
        endfunction
    endclass

    // Describes the device, with the keys of a profile.
    class uetdrill_setup;
        chandle handle, error;

        function new(string profile = "");
            error = uetd_error_new();
            handle = uetd_setup_new(profile, error);
            demand(handle != null, error);
        endfunction

        function void set(string key, string value);
            demand(uetd_setup_set(handle, key, value, error), error);
        endfunction

        // Replaces the frame, which holds the payload, by a whole packet with these fields.
        function void build(int from, string fields, uetdrill_frame frame);
            buffer_t built;
            int unsigned length = uetd_setup_build(
                handle, from, fields, frame.words, frame.length, built, MAX_FRAME, error);
            demand(length != 0, error);
            frame.take(built, length);
        endfunction

        function void free();
            uetd_setup_free(handle);
            uetd_error_free(error);
            handle = null;
            error = null;
        endfunction
    endclass

    // The checker. `checker` is a keyword of the language.
    class uetdrill_scoreboard;
        chandle handle, error;
        int unsigned findings_taken;

        function new(uetdrill_setup setup, int unsigned sight = 0, string folder = "");
            error = uetd_error_new();
            handle = uetd_checker_open(setup.handle, sight, folder, error);
            demand(handle != null, error);
        endfunction

        function void see(int from, uetdrill_frame frame);
            demand(uetd_checker_see(handle, from, now_ns(), frame.words, frame.length, error), error);
        endfunction

        function void post(string request);
            demand(uetd_checker_post(handle, now_ns(), request, error), error);
        endfunction

        function void fill(int unsigned id, longint unsigned offset, uetdrill_frame data);
            demand(uetd_checker_fill(handle, id, offset, data.words, data.length, error), error);
        endfunction

        function void store(int unsigned id, longint unsigned offset, uetdrill_frame data);
            demand(uetd_checker_store(handle, id, offset, data.words, data.length, error), error);
        endfunction

        function void store_word(int unsigned id, longint unsigned offset, longint unsigned data,
                                 byte unsigned strobe);
            demand(uetd_checker_store_word(handle, id, offset, data, strobe, error), error);
        endfunction

        function void complete(string completion);
            demand(uetd_checker_complete(handle, now_ns(), completion, error), error);
        endfunction

        function void word(int from, byte unsigned control, longint unsigned data);
            demand(uetd_checker_word(handle, from, now_ps(), control, data, error), error);
        endfunction

        // A line of a link trace, without its time: "set llr_mode_local on".
        function void trace(string line);
            demand(uetd_checker_trace(handle, $sformatf("%0d %s", now_ps(), line), error), error);
        endfunction

        function void settle();
            demand(uetd_checker_settle(handle, now_ns(), error), error);
        endfunction

        // Gives each finding once; 0 if there is no new one.
        function bit next_finding(output string rule, output bit fails,
                                  output longint unsigned frame, output string message);
            bit found = uetd_checker_finding_parts(handle, findings_taken, rule, fails, frame, message);
            if (found) findings_taken++;
            return found;
        endfunction

        // Returns 0 if the device passed, 1 if it failed, and 3 if nothing of it was judged.
        function int finish();
            demand(uetd_checker_finish(handle, error), error);
            return uetd_checker_status(handle);
        endfunction

        function string report();
            return uetd_checker_report(handle);
        endfunction

        // By index; "" after the last.
        function string unfinished(int unsigned index);
            return uetd_checker_unfinished(handle, index);
        endfunction

        function bit exercised(int unsigned index, output string rule,
                               output longint unsigned occasions, output longint unsigned breaches);
            return uetd_checker_exercised(handle, index, rule, occasions, breaches);
        endfunction

        function void free();
            uetd_checker_free(handle);
            uetd_error_free(error);
            handle = null;
            error = null;
        endfunction
    endclass

    // The model: a peer at the TESTER's end, or a reference at the DEVICE's.
    class uetdrill_peer;
        chandle handle, error;
        buffer_t leaving;

        function new(uetdrill_setup setup, int side = TESTER, longint unsigned seed = 1,
                     string behaviour = "");
            error = uetd_error_new();
            handle = uetd_peer_new(setup.handle, side, behaviour, seed, error);
            demand(handle != null, error);
        endfunction

        function void receive(uetdrill_frame frame);
            demand(uetd_peer_receive(handle, now_ns(), frame.words, frame.length, error), error);
        endfunction

        // Fills in the frame; 0 if it has none now. It is cheap enough to call on every clock.
        function bit next(uetdrill_frame frame);
            int unsigned length;
            if (deadline() > now_ns()) return 0;
            demand(uetd_peer_next(handle, now_ns(), leaving, MAX_FRAME, length, error), error);
            if (length != 0) frame.take(leaving, length);
            return length != 0;
        endfunction

        function longint unsigned deadline();
            return uetd_peer_deadline(handle);
        endfunction

        function string request(string line);
            string answer;
            demand(uetd_peer_request(handle, now_ns(), line, answer, error), error);
            return answer;
        endfunction

        function void stimulate(string words);
            demand(uetd_peer_stimulate(handle, words, error), error);
        endfunction

        function longint unsigned pending();
            return uetd_peer_pending(handle);
        endfunction

        function longint unsigned failed();
            return uetd_peer_failed(handle);
        endfunction

        function void free();
            uetd_peer_free(handle);
            uetd_error_free(error);
            handle = null;
            error = null;
        endfunction
    endclass
endpackage
