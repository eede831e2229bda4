# A `model` message: the joints that get bones, and a plain mesh on them. See docs/protocol.md.

const JOINT_BYTES = 68
const LEAF_BYTES = 48
const BARK = Color(0.25, 0.19, 0.13)
const FOLIAGE = Color(0.16, 0.33, 0.06)

var joints = []  # of dictionaries, parents first
var bone_count = 0
var zone_exposure = []
var streamline_m_s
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
	var surface = SurfaceTool.new()
	surface.begin(Mesh.PRIMITIVE_TRIANGLES)
	_add_wood(surface, engine)
	_add_leaves(surface, message.leaves, engine)
	mesh = surface.commit()


func _add_wood(surface, engine):
	for joint in joints:
		var along = (joint.tip - joint.base).normalized()
		var side = along.cross(Vector3(0.8, 0.01, 0.6)).normalized()
		var around = [side, along.cross(side), -side, -along.cross(side)]
		for face in range(4):
			for corner in [0, 1, 2, 2, 1, 3]:
				var point = joint.tip if corner & 1 else joint.base
				point += around[(face + (corner >> 1)) % 4] * joint.radii[corner & 1]
				engine.add_vertex(surface, point, BARK.darkened(0.1 * face), joint.bone)


func _add_leaves(surface, from, engine):
	while from.get_available_bytes() >= LEAF_BYTES:
		var bone = joints[from.get_u32()].bone
		var stalk = vector(from)
		var turn = rotation(from, engine)
		var reach = turn.y * from.get_float()
		var across = turn.x * 0.5 * from.get_float()
		from.seek(from.get_position() + 8)
		for point in [stalk, stalk + reach + across, stalk + reach - across]:
			engine.add_vertex(surface, point, FOLIAGE.lightened(0.2 * abs(turn.z.y)), bone)
