# As much MessagePack as the protocol uses. Bulk data comes out as a little-endian StreamPeerBuffer.

const MAX_DEPTH = 16

var engine
var failed = false


func _init(for_engine):
	engine = for_engine


static func stream_of(bytes, big_endian):
	var stream = StreamPeerBuffer.new()
	stream.data_array = bytes
	stream.big_endian = big_endian
	return stream


func pack(value, out):
	if engine.is_text(value):
		var bytes = engine.utf8(str(value))
		out.put_u8(0xdb)
		out.put_u32(bytes.size())
		out.put_data(bytes)
	elif value is Dictionary:
		out.put_u8(0xdf)
		out.put_u32(value.size())
		for key in value:
			pack(key, out)
			pack(value[key], out)
	elif value is Vector3:
		pack([value.x, value.y, value.z], out)
	elif value is Array:
		out.put_u8(0xdd)
		out.put_u32(value.size())
		for item in value:
			pack(item, out)
	elif value is bool:
		out.put_u8(0xc3 if value else 0xc2)
	elif value is int:
		# An id past 2^63 is negative in Godot.
		out.put_u8(0xcf if value >= 0 or value < -0x80000000 else 0xd3)
		out.put_64(value)
	else:
		out.put_u8(0xcb)
		out.put_double(value)


func unpack(from, depth = 0):
	failed = failed or depth > MAX_DEPTH or from.get_available_bytes() == 0
	var tag = 0xc0 if failed else from.get_u8()
	if tag < 0x80 or tag >= 0xe0:
		return tag if tag < 0x80 else tag - 256
	if tag < 0xa0:
		return _items(from, tag & 15, tag < 0x90, depth)
	if tag < 0xc0:
		return from.get_utf8_string(_within(from, tag & 31))
	match tag:
		0xc0, 0xc2, 0xc3:
			return null if tag == 0xc0 else tag == 0xc3
		0xc4, 0xc5, 0xc6:
			return stream_of(from.get_data(_within(from, _unsigned(from, tag - 0xc4)))[1], false)
		0xca, 0xcb:
			return from.get_float() if tag == 0xca else from.get_double()
		0xcc, 0xcd, 0xce, 0xcf:
			return _unsigned(from, tag - 0xcc)
		0xd0, 0xd1, 0xd2, 0xd3:
			return from.call(["get_8", "get_16", "get_32", "get_64"][tag - 0xd0])
		0xd9, 0xda, 0xdb:
			return from.get_utf8_string(_within(from, _unsigned(from, tag - 0xd9)))
		0xdc, 0xdd, 0xde, 0xdf:
			return _items(from, _unsigned(from, 1 + (tag & 1)), tag >= 0xde, depth)
	failed = true
	return null


func _unsigned(from, width):
	return from.call(["get_u8", "get_u16", "get_u32", "get_64"][width])


# A count is believed only as far as there are bytes for it.
func _within(from, count):
	failed = failed or count > from.get_available_bytes()
	return 0 if failed else count


func _items(from, count, is_map, depth):
	var items = {} if is_map else []
	for _i in range(_within(from, count)):
		var item = unpack(from, depth + 1)
		if is_map:
			items[item] = unpack(from, depth + 1)
		else:
			items.append(item)
	return items
