# One tree's skeleton, the bends that it moves between, and the pieces that have been cut from it.

const Damage = preload("damage.gd")
const Model = preload("model.gd")

var engine
var model
var tree
var skeleton
var earlier = []
var later = []
var standing
var pieces = {}  # by number, mesh instances in the world
var _division = ""
var _shed_share = 0.0


func _init(of_tree, of_model, for_engine):
	tree = of_tree
	model = of_model
	engine = for_engine
	skeleton = engine.new_skeleton(tree.rotation.scaled(Vector3.ONE * tree.scale), tree.position)
	for bone in range(model.bone_count):
		var joint = model.joints[bone]
		skeleton.add_bone(str(bone))
		skeleton.set_bone_parent(bone, joint.parent)
		engine.rest_bone(skeleton, bone, joint.base - (model.joints[joint.parent].base if joint.parent >= 0 else Vector3()))
	standing = engine.new_mesh_instance(model.mesh)
	skeleton.add_child(standing)
	standing.skeleton = NodePath("..")


func free_nodes():
	skeleton.queue_free()
	_free_pieces()


func _free_pieces():
	for instance in pieces.values():
		instance.queue_free()
	pieces = {}


func take_damage(damage):
	_shed_share = damage.shed_share
	if damage.division != _division:
		_division = damage.division
		var parts = damage.parts_of(model)
		standing.mesh = model.mesh_of(parts, Damage.STANDING, damage.shed_share, engine)
		_free_pieces()
		for number in damage.pieces:
			pieces[number] = engine.new_mesh_instance(model.mesh_of(parts, number, damage.pieces[number].shed_share, engine))
			skeleton.get_parent().add_child(pieces[number])
			place_piece(number, damage.pieces[number].position, damage.pieces[number].rotation)
	for number in damage.pieces:
		var piece = damage.pieces[number]
		pieces[number].visible = piece.state != Damage.GONE
		if piece.state != Damage.FALLING:
			place_piece(number, piece.position, piece.rotation)


func place_piece(number, position, rotation):
	if pieces.has(number):
		pieces[number].transform.basis = rotation.scaled(Vector3.ONE * tree.scale)
		pieces[number].transform.origin = position


# Steps 2 and 3 of "From a frame to a pose" in docs/protocol.md. `record` is null if the tree only leans.
func take_frame(record, grid_wind, autumn_share):
	var detail = record[1] if record else 0.0
	var leaning_wind = model.shed_wind(grid_wind * tree.exposure, _shed_share, autumn_share)
	var loads = []
	for exposure in model.zone_exposure:
		var wind = leaning_wind * exposure
		if record:
			wind += (Model.vector(record[2]) - wind) * min(detail, 1.0)
		var speed = wind.length()
		loads.append(tree.rotation.transposed() * wind * speed / sqrt(1.0 + pow(speed / model.streamline_m_s, 2)))
	var bends = []
	for bone in range(model.bone_count):
		var joint = model.joints[bone]
		var share = clamp(detail - joint.level, 0.0, 1.0)
		var bend = _lean(joint, loads[joint.zone]) * (1.0 - share) if share < 1 else Vector3()
		bends.append(bend + Model.vector(record[3]) * share if share > 0 else bend)
	earlier = later if later.size() > 0 else bends
	later = bends


func _lean(joint, force):
	var swept = joint.sweep.cross(force) / (1.0 + max(joint.sweep.dot(force), 0.0) / 2.0)
	var linear = joint.lean.cross(force - swept.cross(force)) / sqrt(1.0 + swept.length_squared())
	return linear * 2.0 / (1.0 + sqrt(1.0 + 4.0 * linear.length_squared()))


func pose(share):
	for bone in range(later.size()):
		var half = 0.5 * (earlier[bone] + (later[bone] - earlier[bone]) * share)
		engine.turn_bone(skeleton, bone, engine.quat(half.x, half.y, half.z, 1.0).normalized())
