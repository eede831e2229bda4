# Add this node to a scene that has a camera, and the nearest trees of a daemon appear under it as skeletons.
extends Node

signal tree_added(id, skeleton)
signal disconnected(code, message)
signal answered(message)

const Damage = preload("damage.gd")
const Link = preload("link.gd")
const Model = preload("model.gd")
const Rig = preload("rig.gd")
const TREE_BYTES = 48
const FALLING_BYTES = 40
const CHOOSE_EVERY_S = 0.5

var host = "127.0.0.1"
var port = 7684
var token = ""
var tls = false  # setting either of the next two turns it on as well
var server_name = ""  # that the certificate must have, if not `host`
var ca_path = ""  # a .crt file of the certificates to trust, if not the project's usual roots
var tolerance_px = 2.0
var view_distance_m = 100.0
var occlusion = true  # trees that others hide may be less exact
var leaf_opacity = 0.0  # 0 trusts no leaf to hide anything, since only the nearest trees are drawn
var max_trees = 12  # GDScript moves each bone itself, so these two set the cost
var max_level = 1  # 0 is the trunk

var engine = load(get_script().resource_path.get_base_dir() + "/engine_%d.gd" % Engine.get_version_info().major).new()
var link = Link.new(engine)
var rigs = {}  # by tree id
var tick = 0

var _models = {}
var _tiles = {}
var _damage = {}  # by tree id
var _grids = []
var _leaves = "off"  # the mode last asked for
var _rate_hz = 30.0
var _frame_s = 1.0
var _since_frame_s = 0.0
var _since_choice_s = 0.0


func _process(elapsed_s):
	var camera = engine.camera_of(self)
	var frame = null
	for message in link.poll(self, elapsed_s):
		_take(message)
		frame = message if message.type == "frame" else null if message.type == "welcome" else frame
	_since_frame_s += elapsed_s
	_since_choice_s += elapsed_s
	if _leaves != _leaf_mode():
		_send_options()
	if camera != null:
		_send_camera(camera)
		if frame != null and (_since_choice_s > CHOOSE_EVERY_S or rigs.size() == 0):
			_choose_trees(camera.global_transform.origin, -camera.global_transform.basis.z)
	if frame != null:
		_take_frame(frame)
	for rig in rigs.values():
		rig.pose(min(_since_frame_s / _frame_s, 1.0))


# No leaf is articulated here. With leaves off, though, the daemon would ignore their opacity.
func _leaf_mode():
	return "particles" if leaf_opacity > 0 else "off"


func _send_options():
	_leaves = _leaf_mode()
	link.send({"type": "options", "leaves": _leaves})


func _send_camera(camera):
	var place = camera.global_transform
	var size = get_viewport().get_visible_rect().size
	var message = {
		"type": "camera", "eye": place.origin, "forward": -place.basis.z, "up": place.basis.y, "fov_deg": camera.fov,
		"width_px": max(size.x, 1.0), "height_px": max(size.y, 1.0),
		"view_distance_m": view_distance_m, "tolerance_px": tolerance_px,
	}
	if not occlusion:
		message.occlusion = false
	if leaf_opacity != 0:  # with 0, leaves are off, which says the same
		message.leaf_opacity = leaf_opacity
	link.send(message)


func _take(message):
	match message.type:
		"welcome":
			_rate_hz = message.tick_rate_hz
			_models = {}
			_tiles = {}
			_damage = {}
			_grids = []
			_choose_trees(Vector3(), Vector3())
			_send_options()
		"model":
			if message.kind == "tree":
				_models[message.model] = Model.new(message, max_level, engine)
		"tile":
			_tiles[Vector2(message.x, message.z)] = _read_trees(message.trees)
		"tree":
			_take_tree(message)
		"drop_tile":
			for tree in _tiles.get(Vector2(message.x, message.z), []):
				_damage.erase(tree.id)
			_tiles.erase(Vector2(message.x, message.z))
		"frame":
			link.send({"type": "ack", "frame": message.frame})
			_keep_grids(message)
			_take_falling(message.get("falling"))
		"reply", "error":
			emit_signal("answered", message)
		"goodbye":
			push_warning("sough: " + str(message.get("message")))
			emit_signal("disconnected", message.get("code"), message.get("message"))


func _take_tree(message):
	var trees = _tiles.get(Vector2(message.x, message.z), [])
	var held = null
	for tree in trees:
		held = tree if tree.id == message.tree else held
	_damage[message.tree] = Damage.new(message, engine)
	if message.removed:
		trees.erase(held)
		_damage.erase(message.tree)
		if rigs.has(message.tree):
			rigs[message.tree].free_nodes()
			rigs.erase(message.tree)
	elif held == null and message.has("planted"):
		trees.append(_read_trees(message.planted)[0])
	elif rigs.has(message.tree):
		rigs[message.tree].take_damage(_damage[message.tree])


func _read_trees(from):
	var trees = []
	while from.get_available_bytes() >= TREE_BYTES:
		var tree = {"id": from.get_64(), "model": from.get_u32(), "position": Model.vector(from)}
		tree.rotation = Model.rotation(from, engine)
		tree.scale = from.get_float()
		tree.exposure = from.get_float()
		trees.append(tree)
	return trees


# The nearest, but one to the side or behind counts as further off.
func _choose_trees(eye, forward):
	_since_choice_s = 0.0
	var by_distance = {}
	for trees in _tiles.values():
		for tree in trees:
			var distance_m = 3.0 * eye.distance_to(tree.position) - 2.0 * forward.dot(tree.position - eye)
			while by_distance.has(distance_m):
				distance_m += 0.001
			if distance_m < view_distance_m and _models.has(tree.model):
				by_distance[distance_m] = tree
	var distances = by_distance.keys()
	distances.sort()
	distances.resize(int(min(distances.size(), max_trees)))
	var before = rigs
	rigs = {}
	for distance_m in distances:
		var tree = by_distance[distance_m]
		rigs[tree.id] = before[tree.id] if before.has(tree.id) else _add_rig(tree)
		before.erase(tree.id)
	for rig in before.values():
		rig.free_nodes()


func _add_rig(tree):
	var rig = Rig.new(tree, _models[tree.model], engine)
	add_child(rig.skeleton)
	if _damage.has(tree.id):
		rig.take_damage(_damage[tree.id])
	emit_signal("tree_added", tree.id, rig.skeleton)
	return rig


func _keep_grids(frame):
	if frame.tick <= tick:
		_grids = []
	for grid in frame.grids:
		while _grids.size() > 0 and _grids.back().tick >= grid.tick:
			_grids.pop_back()
		_grids.append(grid)
		if _grids.size() > 4:
			_grids.pop_front()


func _take_falling(from):
	while from != null and from.get_available_bytes() >= FALLING_BYTES:
		var id = from.get_64()
		var number = from.get_u32()
		var position = Model.vector(from)
		var rotation = Model.rotation(from, engine)
		if rigs.has(id):
			rigs[id].place_piece(number, position, rotation)


func _sample(grid, at):
	var u = clamp((at.x - grid.x) / grid.cell_m, 0.0, grid.columns - 1.001)
	var v = clamp((at.z - grid.z) / grid.cell_m, 0.0, grid.rows - 1.001)
	var wind = Vector3()
	for corner in range(4):
		var column = int(u) + (corner & 1)
		var row = int(v) + (corner >> 1)
		grid.winds.seek(8 * (row * grid.columns + column))
		var east = grid.winds.get_float()
		wind += Vector3(east, 0, grid.winds.get_float()) * (1.0 - abs(u - column)) * (1.0 - abs(v - row))
	return wind


func _grid_wind(at):
	var wind = Vector3()
	var last_tick = -1
	for grid in _grids:
		var share = 1.0 if last_tick < 0 else clamp(float(tick - last_tick) / (grid.tick - last_tick), 0.0, 1.0)
		wind += (_sample(grid, at) - wind) * share
		last_tick = grid.tick
	return wind


func _take_frame(frame):
	_frame_s = clamp(frame.tick - tick, 1, 8) / float(_rate_hz)
	_since_frame_s = 0.0
	tick = frame.tick
	var records = {}
	for record in frame.trees:
		records[record[0]] = record
	for id in rigs:
		rigs[id].take_frame(records.get(id), _grid_wind(rigs[id].tree.position), frame.get("autumn", 0.0))
