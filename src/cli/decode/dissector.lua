-- The fixed part of the dissector. `uetdrill decode --emit-wireshark` puts these tables before it:
--   DEFAULTS  of the preferences
--   LAYOUTS   each header: its title, its size, and rows of {name, bit offset, width, form}. A row
--             may have `names` for its values, and may apply only `when` an earlier field is `among`
--             some values, or `unless` it is
--   PDS, SES, EXTENSION, OPERANDS  the layout that follows, by the value of a field

local uet = Proto("uetdrill", "Ultra Ethernet Transport (uetdrill)")

local CRC_SIZE, ICV_SIZE, UDP_SIZE, NEGOTIATION_EXTRA = 4, 16, 8, 28
local PROTECT = { auto = 0, none = 1, crc = 2 }

uet.prefs.ports = Pref.range("UDP ports", DEFAULTS.ports, "Destination ports of UET", 65535)
uet.prefs.protocols = Pref.range("IP protocols", DEFAULTS.protocols, "Of UET without UDP", 255)
uet.prefs.trimmed = Pref.range("Trimmed DSCPs", DEFAULTS.trimmed, "Such packets have no CRC", 63)
uet.prefs.protect = Pref.enum("CRC trailer", PROTECT[DEFAULTS.protect], "No header announces one",
    { { 1, "auto", PROTECT.auto }, { 2, "none", PROTECT.none }, { 3, "crc", PROTECT.crc } }, false)

-- Fields ------------------------------------------------------------------------------------------

local fields = {
    payload = ProtoField.bytes("uetdrill.payload", "payload"),
    sealed = ProtoField.bytes("uetdrill.tss.sealed", "tss.sealed"),
    icv = ProtoField.bytes("uetdrill.tss.icv", "tss.icv"),
    operation = ProtoField.string("uetdrill.operation", "operation"),
    crc_status = ProtoField.string("uetdrill.crc_status", "CRC status"),
}

-- Rows that share a name share a field. It has no names for its values if they disagree on these,
-- as requests and responses do for ses.opcode.
local shapes = {}
for _, layout in pairs(LAYOUTS) do
    for _, row in ipairs(layout) do
        local shape = shapes[row[1]] or { width = 0, names = row.names }
        shape.width = math.max(shape.width, row[3])
        shape.names = shape.names == row.names and row.names or nil
        shape[row[4]] = true
        shapes[row[1]] = shape
    end
end

for name, shape in pairs(shapes) do
    local filter, bits = "uetdrill." .. name, math.ceil(shape.width / 8) * 8
    if bits > 64 then
        fields[name] = ProtoField.bytes(filter, name)
    else
        local make = ProtoField[(shape.signed and "int" or "uint") .. bits]
        fields[name] = make(filter, name, shape.hex and base.HEX or base.DEC, shape.names)
    end
end
uet.fields = fields

local experts = {
    malformed = ProtoExpert.new("uetdrill.malformed", "Malformed", expert.group.MALFORMED,
        expert.severity.ERROR),
    bad_crc = ProtoExpert.new("uetdrill.bad_crc", "Bad CRC", expert.group.CHECKSUM,
        expert.severity.ERROR),
}
uet.experts = experts

local function range_of(tvb, at, row)
    local offset, width = row[2], row[3]
    local first = math.floor(offset / 8)
    return tvb(at + first, math.ceil((offset + width) / 8) - first)
end

local function value_of(tvb, at, row)
    local range, skip, width = range_of(tvb, at, row), row[2] % 8, row[3]
    if width > 64 then
        local bytes = range:raw()
        return string.char(bit.band(bytes:byte(1), bit.rshift(0xff, skip))) .. bytes:sub(2)
    elseif width > 32 then
        return range:uint64()
    elseif row[4] == "signed" then
        return range:int()
    end
    return range:bitfield(skip, width)
end

-- Parsing -----------------------------------------------------------------------------------------

local function applies(row, value)
    return not row.when or row.among and row.among[value] or row.unless and not row.unless[value]
end

-- Reads the next header into the packet. Of a short one it keeps the fields that are whole.
local function take(packet, layout)
    local length = math.max(math.min(layout.size, packet.limit - packet.at), 0)
    local header = { layout = layout, at = packet.at, length = length }
    packet.headers[#packet.headers + 1] = header
    for _, row in ipairs(layout) do
        if row[2] + row[3] <= length * 8 and applies(row, packet.values[row.when] or 0) then
            local value = value_of(packet.tvb, header.at, row)
            header[#header + 1] = { row = row, value = value }
            packet.values[row[1]] = value
            packet.names[row[1]] = row.names and row.names[value]
        end
    end
    packet.at = packet.at + length
    if length < layout.size then
        packet.cut = layout
    end
    return not packet.cut
end

local function take_ses(packet)
    local values = packet.values
    local layout = SES[values["pds.next_hdr"] or 0]
    if not layout then
        packet.reserved = (values["pds.next_hdr"] or 0) ~= 0 and "pds.next_hdr"
    elseif take(packet, layout) and values["ses.request_length"] then
        local extension = EXTENSION[values["ses.opcode"]]
        local operands = extension and take(packet, extension)
            and OPERANDS[values["ses.atomic_opcode"]]
        if operands then
            packet.operands = operands.size
            take(packet, operands)
        end
    end
end

-- `trailer` bytes at the end are left out.
local function parse(tvb, native, trailer)
    local packet = { tvb = tvb, at = 0, headers = {}, values = {}, names = {}, limit = tvb:len() }
    if native and not take(packet, LAYOUTS.ENTROPY) then
        packet.size = 0
        return packet
    end
    local first = packet.at < packet.limit and tvb(packet.at, 1):uint() or 0
    local layout = PDS[bit.rshift(first, 3)]
    local ending = tvb:reported_len()
    if layout == LAYOUTS.TSS then
        packet.sealed = true
        take(packet, bit.band(first, 4) ~= 0 and LAYOUTS.TSS_SSI or layout)
    else
        ending = ending - trailer
        packet.limit = math.min(packet.limit, ending)
        if take(packet, layout or LAYOUTS.PROLOGUE) and layout then
            take_ses(packet)
        end
        packet.reserved = packet.reserved or not layout and "pds.type"
    end
    packet.size = math.max(ending - packet.at, 0)
    packet.short = packet.cut and packet.headers[#packet.headers].at + packet.cut.size > ending
    return packet
end

-- The CRC -----------------------------------------------------------------------------------------

local crc_table = {}
for byte = 0, 255 do
    local state = byte
    for _ = 1, 8 do
        state = bit.bxor(bit.rshift(state, 1), state % 2 == 1 and 0x82f63b78 or 0)
    end
    crc_table[byte] = state
end

local function crc32c(bytes)
    local state, band, bxor, rshift = -1, bit.band, bit.bxor, bit.rshift
    for i = 1, #bytes do
        state = bxor(crc_table[band(bxor(state, bytes:byte(i)), 0xff)], rshift(state, 8))
    end
    return bit.bnot(state)
end

local sources = { Field.new("ip.src"), Field.new("ipv6.src") }
local dscps = { Field.new("ip.dsfield.dscp"), Field.new("ipv6.tclass.dscp") }

-- That of the IP header nearest to UET, where tunnels give several.
local function innermost(extractors)
    local found
    for _, extractor in ipairs(extractors) do
        for _, field in ipairs({ extractor() }) do
            found = (not found or field.offset > found.offset) and field or found
        end
    end
    return found
end

-- "good", "reversed" or "bad"; nil if the bytes are not all there. The CRC starts at the IP source
-- address, and takes the UDP checksum as 0.
local function check_crc(tvb, native)
    local source, length = innermost(sources), tvb:len() - CRC_SIZE
    local before = source and tvb:offset() - source.offset
    if not source or before < UDP_SIZE or length < 0 or tvb:len() < tvb:reported_len() then
        return nil
    end
    local headers = source.source:raw(source.offset, before)
    if not native then
        headers = headers:sub(1, -3) .. "\0\0"
    end
    local right = crc32c(headers .. tvb:raw():sub(1, length))
    local trailer = tvb(length, CRC_SIZE)
    return right == bit.tobit(trailer:uint()) and "good"
        or right == bit.tobit(trailer:le_uint()) and "reversed"
        or "bad"
end

local CARRIES_DATA = { WRITE = true, ATOMIC = true, SEND = true, DATAGRAM_SEND = true,
    DEFERRABLE_SEND = true, TAGGED_SEND = true, DEFERRABLE_TSEND = true, TSEND_ATOMIC = true }

-- How many bytes follow beyond those that the headers announce; nil if they do not say.
local function surplus(packet)
    local values, size = packet.values, packet.size + (packet.operands or 0)
    if packet.cut or packet.reserved then
        return packet.short and -1 or nil
    elseif packet.names["pds.ctl_type"] == "NEGOTIATION" and size >= NEGOTIATION_EXTRA then
        return size - NEGOTIATION_EXTRA
    elseif not values["ses.request_length"] then
        return size - (values["ses.payload_length"] or 0)
    elseif packet.names["ses.opcode"] == "READ" then
        return size
    elseif not CARRIES_DATA[packet.names["ses.opcode"]] then
        return nil
    elseif values["ses.payload_length"] then
        return size - values["ses.payload_length"]
    elseif values["ses.message_id"] and values["ses.eom"] == 0 then
        -- The first of several packets fills the payload MTU, a multiple of 1024.
        return size < 1024 and -1 or size % 1024
    end
    return size - values["ses.request_length"]
end

-- Wireshark comes back to frames in any order, so what earlier ones showed is kept by frame.
local pair_has_crc, verdicts

function uet.init()
    pair_has_crc, verdicts = {}, {}
end

local function each_in(range, action)
    for first, last in tostring(range):gmatch("(%d+)%-?(%d*)") do
        for number = tonumber(first), tonumber(last) or tonumber(first) do
            action(number)
        end
    end
end

local function is_marked_trimmed(dscp)
    local marked = false
    each_in(uet.prefs.trimmed, function(number) marked = marked or number == dscp end)
    return marked
end

-- "good", "reversed", "bad" or "unchecked" for a packet with a CRC; else "none" or "trimmed".
local function find_trailer(tvb, pinfo, native)
    local dscp = innermost(dscps)
    dscp = dscp and dscp.value or 0
    if is_marked_trimmed(dscp) then
        return "trimmed"
    elseif uet.prefs.protect == PROTECT.none then
        return "none"
    end
    local status = check_crc(tvb, native) or "unchecked"
    if uet.prefs.protect == PROTECT.crc then
        return status
    end
    local one, other = tostring(pinfo.net_src), tostring(pinfo.net_dst)
    local pair = one < other and one .. " " .. other or other .. " " .. one
    if status == "good" or status == "reversed" then
        pair_has_crc[pair] = true
        return status
    end
    local extra = surplus(parse(tvb, native, 0))
    if extra and extra < 0 and dscp ~= 0 and uet.prefs.trimmed == "" then
        return "trimmed"
    end
    return (extra == CRC_SIZE or pair_has_crc[pair] and extra ~= 0) and status or "none"
end

-- Showing -----------------------------------------------------------------------------------------

local SUMMARY = { "pds.type", "pds.ctl_type", "pds.nack_code", "pds.psn", "pds.cack_psn",
    "pds.nack_psn", "pds.pkt_id", "ses.opcode", "ses.return_code", "ses.message_id", "tss.sdi" }
local FLAGS = { "pds.flags.syn", "pds.flags.ar", "pds.flags.retx", "ses.som", "ses.eom" }

local function summary(packet)
    local words = { packet.names["tss.type"] }
    for _, name in ipairs(SUMMARY) do
        local value = packet.values[name]
        words[#words + 1] = packet.names[name] or value and name:match("[^.]*$") .. "=" .. value
    end
    for _, name in ipairs(FLAGS) do
        words[#words + 1] = packet.values[name] == 1 and name:match("[^.]*$") or nil
    end
    return table.concat(words, " ")
end

local function show_header(tree, tvb, header)
    if header.length > 0 then
        local branch = tree:add(tvb(header.at, header.length), header.layout.title)
        for _, item in ipairs(header) do
            local row = item.row
            local shown = branch:add(fields[row[1]], range_of(tvb, header.at, row), item.value)
            if row[1] == "ses.opcode" and row.names[item.value] then
                shown:add(fields.operation, row.names[item.value]):set_generated()
            end
        end
    end
end

local function show_bytes(tree, field, tvb, at, size)
    size = math.min(size, tvb:len() - at)
    if size > 0 then
        tree:add(field, tvb(at, size))
    end
end

local function show_crc(tree, tvb, status)
    local at = tvb:reported_len() - CRC_SIZE
    if status ~= "unchecked" then
        local branch = tree:add(fields.crc, tvb(at, CRC_SIZE))
        branch:add(fields.crc_status, status):set_generated()
        if status ~= "good" then
            branch:add_proto_expert_info(experts.bad_crc,
                status == "bad" and "Bad CRC" or "The CRC's bytes are reversed")
        end
    end
end

local function show(tvb, pinfo, root, native)
    local key = pinfo.number .. " " .. tvb:offset()
    verdicts[key] = verdicts[key] or find_trailer(tvb, pinfo, native)
    local status = verdicts[key]
    local trimmed = status == "trimmed"
    local has_crc = status ~= "none" and not trimmed
    local packet = parse(tvb, native, has_crc and CRC_SIZE or 0)
    local tree = root:add(uet, tvb())
    for _, header in ipairs(packet.headers) do
        show_header(tree, tvb, header)
    end
    if packet.sealed and not packet.cut then
        local icv = not trimmed and packet.size >= ICV_SIZE and ICV_SIZE or 0
        show_bytes(tree, fields.sealed, tvb, packet.at, packet.size - icv)
        show_bytes(tree, fields.icv, tvb, packet.at + packet.size - icv, icv)
    elseif not packet.cut then
        show_bytes(tree, fields.payload, tvb, packet.at, packet.size)
    end
    if has_crc and not packet.sealed and tvb:len() >= CRC_SIZE + (native and 4 or 0) then
        show_crc(tree, tvb, status)
    end
    if packet.short and not trimmed then
        tree:add_proto_expert_info(experts.malformed, "The packet ends in its " .. packet.cut.title)
    elseif packet.reserved and not packet.cut then
        tree:add_proto_expert_info(experts.malformed, packet.reserved .. " is not of UEC 1.0")
    end
    pinfo.cols.protocol = "UET"
    pinfo.cols.info = summary(packet) .. (trimmed and " [trimmed]" or "")
    return tvb:len()
end

-- Registration ------------------------------------------------------------------------------------

local udp_checksums = { Field.new("udp.checksum") }

function uet.dissector(tvb, pinfo, root)
    local checksum = innermost(udp_checksums)
    local native = not checksum or checksum.offset + checksum.len ~= tvb:offset()
    -- Wireshark also offers packets whose source port matches, but that is only entropy.
    if not native and pinfo.match_uint ~= pinfo.dst_port then
        return 0
    end
    return show(tvb, pinfo, root, native)
end

-- On any other port, a CRC that is right shows UET.
uet:register_heuristic("udp", function(tvb, pinfo, root)
    local packet = parse(tvb, false, CRC_SIZE)
    if packet.cut or packet.reserved or packet.sealed or check_crc(tvb, false) ~= "good" then
        return false
    end
    show(tvb, pinfo, root, false)
    return true
end)

local function register()
    for name, range in pairs({ ["udp.port"] = uet.prefs.ports, ["ip.proto"] = uet.prefs.protocols }) do
        local dissectors = DissectorTable.get(name)
        dissectors:remove_all(uet.dissector)
        dissectors:add_for_decode_as(uet)
        each_in(range, function(number) dissectors:add(number, uet) end)
    end
end

uet.prefs_changed = register
register()
