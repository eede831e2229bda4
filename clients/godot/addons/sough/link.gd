# A TCP or TLS connection that carries whole messages, and is made again when it is lost.

const MsgPack = preload("msgpack.gd")
const PREFIX_BYTES = 4
const MAX_MESSAGE_BYTES = 256 << 20
const PING_AFTER_S = 5.0
const TIMEOUT_S = 15.0
const HOPELESS = ["protocol", "invalid", "malformed", "too_large", "unauthorized", "forbidden"]
const TLS_FAILURE = "TLS failed; check that the daemon has --tls-cert, and that its certificate is for %s, is in date, and is signed by ca_path or a usual root"

var engine
var codec
var socket = null
var stream = null  # once the socket is connected: itself, or the TLS over it
var awaits_pong = false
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
	if greeted and _is_connected():
		_write(message)


func _write(message):
	var out = StreamPeerBuffer.new()
	out.big_endian = true
	out.put_u32(0)
	codec.pack(message, out)
	out.seek(0)
	out.put_u32(out.get_size() - 4)
	stream.put_data(out.data_array)


# Returns the messages that have arrived. `daemon` has the settings at the top of forest.gd.
func poll(daemon, elapsed_s):
	wait_s -= elapsed_s
	if socket == null and wait_s <= 0:
		socket = StreamPeerTCP.new()
		socket.connect_to_host(daemon.host, daemon.port)
		quiet_s = 0.0
	if socket == null:
		return []
	engine.poll(socket)
	# A game that was itself stopped does not blame the daemon.
	quiet_s += min(elapsed_s, 1.0)
	ping_s += elapsed_s
	var status = socket.get_status()
	var is_up = status in [StreamPeerTCP.STATUS_CONNECTING, StreamPeerTCP.STATUS_CONNECTED]
	if quiet_s > TIMEOUT_S or (stream == null and not is_up):
		return [_fail("network", "there is no connection")]
	if status == StreamPeerTCP.STATUS_CONNECTING:
		return []
	if stream == null and not _open_stream(daemon):
		return [_fail("invalid", "cannot read a certificate from %s; give a .crt file in PEM" % daemon.ca_path)]
	if stream != socket and not greeted:
		if stream.get_status() == stream.STATUS_HANDSHAKING:
			stream.poll()
		if stream.get_status() == stream.STATUS_HANDSHAKING:
			return []
		if stream.get_status() != stream.STATUS_CONNECTED:
			return [_fail("tls", TLS_FAILURE % _name_of(daemon))]
	if not greeted and not awaits_pong:
		greeted = true
		send({"type": "hello", "protocol": 1, "encodings": ["plain"], "token": daemon.token})
	if ping_s > PING_AFTER_S:
		ping_s = 0.0
		send({"type": "ping"})
	var messages = _receive()
	if socket != null and not _is_connected():
		messages.append(_fail("network", "there is no connection"))
	return messages


func _name_of(daemon):
	return daemon.server_name if daemon.server_name != "" else daemon.host


func _open_stream(daemon):
	socket.set_no_delay(true)
	if daemon.tls or daemon.server_name != "" or daemon.ca_path != "":
		var ca = X509Certificate.new() if daemon.ca_path != "" else null
		if ca != null and ca.load(daemon.ca_path) != OK:
			return false
		stream = engine.start_tls(socket, _name_of(daemon), ca)
		return true
	stream = socket
	# A token waits until a daemon on another machine has answered a ping. One that needs TLS says goodbye instead.
	var address = socket.get_connected_host()
	awaits_pong = daemon.token != "" and not address.begins_with("127.") and not address in ["::1", "0:0:0:0:0:0:0:1"]
	if awaits_pong:
		_write({"type": "ping"})
	return true


func _is_connected():
	return stream.get_status() == stream.STATUS_CONNECTED


func _fail(code, message):
	return _lose({"type": "goodbye", "code": code, "message": message})


func _lose(goodbye):
	socket = null
	stream = null
	greeted = false
	awaits_pong = false
	awaited = -1
	input.clear()
	parts.clear()
	wait_s = INF if goodbye.get("code") in HOPELESS else next_wait_s * (1.0 - 0.5 * randf())
	next_wait_s = min(2.0 * next_wait_s, 8.0)
	return goodbye


# TLS shows one record at a time, and decrypts the next only when it is polled.
func _available_bytes():
	if stream != socket and _is_connected() and stream.get_available_bytes() == 0:
		stream.poll()
	return stream.get_available_bytes() if _is_connected() else 0


func _receive():
	var messages = []
	while socket != null:
		var wanted = (PREFIX_BYTES if awaited < 0 else awaited) - input.get_size()
		var count = int(min(_available_bytes(), wanted))
		if count <= 0:
			break
		quiet_s = 0.0
		input.put_data(stream.get_data(count)[1])
		if count < wanted:
			continue
		if awaited < 0:
			awaited = MsgPack.stream_of(input.data_array, true).get_u32()
			input.clear()
			if awaited > 0 and awaited <= MAX_MESSAGE_BYTES:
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
		if message.type == "pong":
			awaits_pong = false
		messages.append(_lose(message) if message.type == "goodbye" else message)
	return messages


func _take(buffer):
	codec.failed = false
	var message = codec.unpack(MsgPack.stream_of(buffer.data_array, true))
	buffer.clear()
	if codec.failed or not message is Dictionary or not message.get("type") is String:
		return {"type": "goodbye", "code": "malformed", "message": "that is not a sough daemon"}
	return message
