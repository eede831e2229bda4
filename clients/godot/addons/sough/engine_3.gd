# All that is particular to Godot 3. engine_4.gd has the same functions.


func quat(x, y, z, w):
	return Quat(x, y, z, w)


func new_camera():
	return Camera.new()


func camera_of(node):
	return node.get_viewport().get_camera()


func is_text(value):
	return value is String


func utf8(text):
	return text.to_utf8()


func poll(_socket):
	pass


# Begins a handshake. With `ca` null, the project's bundle of roots is trusted.
func start_tls(socket, name, ca):
	var stream = StreamPeerSSL.new()
	stream.blocking_handshake = false
	stream.connect_to_stream(socket, true, name, ca)
	return stream


func new_skeleton(basis, origin):
	var skeleton = Skeleton.new()
	skeleton.transform = Transform(basis, origin)
	return skeleton


func rest_bone(skeleton, bone, offset):
	skeleton.set_bone_rest(bone, Transform(Basis(), offset))


func turn_bone(skeleton, bone, turn):
	skeleton.set_bone_pose(bone, Transform(turn))


func add_vertex(surface, point, colour, bone):
	surface.add_color(colour)
	surface.add_bones([bone, 0, 0, 0])
	surface.add_weights([1.0, 0.0, 0.0, 0.0])
	surface.add_vertex(point)


func new_mesh_instance(mesh):
	var instance = MeshInstance.new()
	instance.mesh = mesh
	instance.material_override = SpatialMaterial.new()
	instance.material_override.flags_unshaded = true
	instance.material_override.vertex_color_use_as_albedo = true
	instance.material_override.params_cull_mode = SpatialMaterial.CULL_DISABLED
	return instance
