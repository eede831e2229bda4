# A `model` message: the joints that get bones, and a plain mesh on them. See docs/protocol.md.

const JOINT_BYTES = 68
const LEAF_BYTES = 48
const BARK = Color(0.25, 0.19, 0.13)
const CUT_WOOD = Color(0.8, 0.65, 0.4)
const FOLIAGE = Color(0.16, 0.33, 0.06)

var joints = []  # of dictionaries, parents first
var leaves = []  # each as [joint, colour, three corners]
var bone_count = 0
var zone_exposure = []
var streamline_m_s
var _leaf_drag_share
var _is_broadleaf
var mesh


static func vector(from):
	var x = from.get_float()
	var y = from.get_float()
	return Vector3(x, y, from.get_float())


static func rotation(from, engine):
	var v = vector(from)
	return Basis(engine.quat(v.x, v.y, v.z, from.get_float()).normalized())


# Joints above `max_level` ride on their nearest ancestor that has a bone.
func _init(message, max_level, engine):
	var from = message.joints
	while from.get_available_bytes() >= JOINT_BYTES:
		var joint = {"parent": from.get_32(), "level": from.get_u32(), "zone": from.get_u32()}
		joint.base = vector(from)
		joint.tip = vector(from)
		joint.radii = [from.get_float(), from.get_float()]
		joint.lean = vector(from)
		joint.sweep = vector(from)
		joint.bone = joints.size() if joint.level <= max_level else joints[joint.parent].bone
		bone_count += int(joint.level <= max_level)
		joints.append(joint)
	for _zone in range(8):
		zone_exposure.append(message.zone_exposure.get_float())
	streamline_m_s = message.streamline_m_s
	_leaf_drag_share = message.get("leaf_drag_share", 0.0)
	_is_broadleaf = message.flutter_rad > 0
	_read_leaves(message.leaves, engine)
	mesh = mesh_of(null, null, 0.0, engine)


# The mesh of one piece, or null if it has no wood. `parts` is from a Damage, or null for the whole tree.
func mesh_of(parts, piece, shed_share, engine):
	var surface = SurfaceTool.new()
	surface.begin(Mesh.PRIMITIVE_TRIANGLES)
	var has_wood = false
	for index in range(joints.size()):
		for part in parts[index] if parts != null else [[piece, 0.0, 1.0]]:
			if part[0] == piece:
				_add_wood(surface, joints[index], part[1], part[2], parts != null, engine)
				has_wood = true
	for index in range(leaves.size()):
		var leaf = leaves[index]
		var is_shed = ((index * 2654435769 & 0xffffffff) >> 8) / 16777216.0 < shed_share
		if not is_shed and (parts == null or parts[leaf[0]].back()[0] == piece):
			for point in leaf[2]:
				engine.add_vertex(surface, point, leaf[1], joints[leaf[0]].bone)
	return surface.commit() if has_wood else null


func _add_wood(surface, joint, from, to, is_closed, engine):
	var along = (joint.tip - joint.base).normalized()
	var side = along.cross(Vector3(0.8, 0.01, 0.6)).normalized()
	var around = [side, along.cross(side), -side, -along.cross(side)]
	var rings = [[], []]
	for end in range(2):
		var share = to if end else from
		for outward in around:
			var radius = joint.radii[0] + (joint.radii[1] - joint.radii[0]) * share
			rings[end].append(joint.base + (joint.tip - joint.base) * share + outward * radius)
	for face in range(4):
		for corner in [0, 1, 2, 2, 1, 3]:
			engine.add_vertex(surface, rings[corner & 1][(face + (corner >> 1)) % 4], BARK.darkened(0.1 * face), joint.bone)
	for ring in rings if is_closed else []:
		for corner in [0, 1, 2, 2, 3, 0]:
			engine.add_vertex(surface, ring[corner], CUT_WOOD, joint.bone)


func _read_leaves(from, engine):
	while from.get_available_bytes() >= LEAF_BYTES:
		var joint = from.get_u32()
		var stalk = vector(from)
		var turn = rotation(from, engine)
		var reach = turn.y * from.get_float()
		var across = turn.x * 0.5 * from.get_float()
		from.seek(from.get_position() + 8)
		var corners = [stalk, stalk + reach + across, stalk + reach - across]
		leaves.append([joint, FOLIAGE.lightened(0.2 * abs(turn.z.y)), corners])


# Lessens the wind at a tree, so that it leans as it would without the leaves that it has shed.
func shed_wind(wind, own_share, autumn_share):
	var shed_share = max(own_share, autumn_share) if _is_broadleaf else own_share
	if shed_share <= 0:
		return wind
	var mean_exposure = 0.0
	for exposure in zone_exposure:
		mean_exposure += exposure / zone_exposure.size()
	var streamlining = pow(wind.length() * mean_exposure / streamline_m_s, 2)
	var squared = pow(1.0 - shed_share * _leaf_drag_share, 2) / (1.0 + streamlining)
	var half = 0.5 * squared * streamlining
	return wind * sqrt(half + sqrt(half * half + squared))
