# A TCP connection that carries whole messages, and is made again when it is lost.

const MsgPack = preload("msgpack.gd")
const MAX_MESSAGE_BYTES = 256 << 20
const PING_AFTER_S = 5.0
const TIMEOUT_S = 15.0
const HOPELESS = ["protocol", "invalid", "malformed", "too_large", "unauthorized", "forbidden"]

var engine
var codec
var socket = null
var greeted = false
var input = StreamPeerBuffer.new()
var parts = StreamPeerBuffer.new()
var awaited = -1  # the length of the message that is arriving
var wait_s = 0.0
var next_wait_s = 0.25
var quiet_s = 0.0
var ping_s = 0.0


func _init(for_engine):
	engine = for_engine
	codec = MsgPack.new(engine)


func send(message):
	if not greeted:
		return
	var out = StreamPeerBuffer.new()
	out.big_endian = true
	out.put_u32(0)
	codec.pack(message, out)
	out.seek(0)
	out.put_u32(out.get_size() - 4)
	socket.put_data(out.data_array)


# Returns the messages that have arrived.
func poll(host, port, token, elapsed_s):
	wait_s -= elapsed_s
	if socket == null and wait_s <= 0:
		socket = StreamPeerTCP.new()
		socket.big_endian = true
		socket.connect_to_host(host, port)
		quiet_s = 0.0
	if socket == null:
		return []
	engine.poll(socket)
	# A game that was itself stopped does not blame the daemon.
	quiet_s += min(elapsed_s, 1.0)
	ping_s += elapsed_s
	var status = socket.get_status()
	if quiet_s > TIMEOUT_S or not status in [StreamPeerTCP.STATUS_CONNECTING, StreamPeerTCP.STATUS_CONNECTED]:
		return [_lose({"type": "goodbye", "code": "network", "message": "there is no connection"})]
	if status == StreamPeerTCP.STATUS_CONNECTING:
		return []
	if not greeted:
		greeted = true
		socket.set_no_delay(true)
		send({"type": "hello", "protocol": 1, "encodings": ["plain"], "token": token})
	if ping_s > PING_AFTER_S:
		ping_s = 0.0
		send({"type": "ping"})
	return _receive()


func _lose(goodbye):
	socket = null
	greeted = false
	awaited = -1
	input.clear()
	parts.clear()
	wait_s = INF if goodbye.get("code") in HOPELESS else next_wait_s * (1.0 - 0.5 * randf())
	next_wait_s = min(2.0 * next_wait_s, 8.0)
	return goodbye


func _receive():
	var messages = []
	while socket != null and socket.get_available_bytes() >= (4 if awaited < 0 else 1):
		quiet_s = 0.0
		if awaited < 0:
			awaited = socket.get_u32()
		else:
			input.put_data(socket.get_data(int(min(socket.get_available_bytes(), awaited - input.get_size())))[1])
		if input.get_size() < awaited and awaited <= MAX_MESSAGE_BYTES:
			continue
		var message = _take(input)
		awaited = -1
		if message.type == "part" and parts.get_size() < MAX_MESSAGE_BYTES:
			parts.put_data(message.bytes.data_array)
			if not message.last:
				continue
			message = _take(parts)
		if message.type == "frame":
			next_wait_s = 0.25
		messages.append(_lose(message) if message.type == "goodbye" else message)
	return messages


func _take(buffer):
	codec.failed = false
	var message = codec.unpack(MsgPack.stream_of(buffer.data_array, true))
	buffer.clear()
	if codec.failed or not message is Dictionary or not message.get("type") is String:
		return {"type": "goodbye", "code": "malformed", "message": "that is not a sough daemon"}
	return message
