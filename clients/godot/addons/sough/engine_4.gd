# All that is particular to Godot 4. engine_3.gd has the same functions.


func quat(x, y, z, w):
	return Quaternion(x, y, z, w)


func new_camera():
	return Camera3D.new()


func camera_of(node):
	return node.get_viewport().get_camera_3d()


# A key that is set as `message.key` is a StringName.
func is_text(value):
	return value is String or value is StringName


func utf8(text):
	return text.to_utf8_buffer()


func poll(socket):
	socket.poll()


# Begins a handshake. With `ca` null, the project's bundle of roots is trusted.
func start_tls(socket, name, ca):
	var stream = StreamPeerTLS.new()
	stream.connect_to_stream(socket, name, TLSOptions.client(ca))
	return stream


func new_skeleton(basis, origin):
	var skeleton = Skeleton3D.new()
	skeleton.transform = Transform3D(basis, origin)
	return skeleton


func rest_bone(skeleton, bone, offset):
	skeleton.set_bone_rest(bone, Transform3D(Basis(), offset))
	skeleton.set_bone_pose_position(bone, offset)


func turn_bone(skeleton, bone, turn):
	skeleton.set_bone_pose_rotation(bone, turn)


func add_vertex(surface, point, colour, bone):
	surface.set_color(colour)
	surface.set_bones([bone, 0, 0, 0])
	surface.set_weights([1.0, 0.0, 0.0, 0.0])
	surface.add_vertex(point)


func new_mesh_instance(mesh):
	var instance = MeshInstance3D.new()
	instance.mesh = mesh
	instance.material_override = StandardMaterial3D.new()
	instance.material_override.shading_mode = BaseMaterial3D.SHADING_MODE_UNSHADED
	instance.material_override.vertex_color_use_as_albedo = true
	instance.material_override.cull_mode = BaseMaterial3D.CULL_DISABLED
	return instance
