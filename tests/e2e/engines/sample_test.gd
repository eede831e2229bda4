# Runs the sample project in Godot 3 or 4. A test that extends this has begin() and frame(elapsed_s).
extends SceneTree

var is_godot_4 = Engine.get_version_info().major >= 4
var sample = load("res://sample.tscn").call("instantiate" if is_godot_4 else "instance")


func _initialize():
	call("begin")
	root.add_child(sample)


func _idle(elapsed_s):
	call("frame", elapsed_s)


func _process(elapsed_s):
	call("frame", elapsed_s)
	return false
