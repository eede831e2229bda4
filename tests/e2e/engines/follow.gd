# Steps a daemon from the sample project, and prints where each bone ends. With SOUGH_PICTURE, saves one.
extends "sample_test.gd"

var asked = false
var settled_s = 0.0


func begin():
	sample.forest.max_level = 7
	sample.forest.max_trees = 2


func frame(elapsed_s):
	var forest = sample.forest
	if forest.link.greeted and not asked:
		asked = true
		forest.link.send({"type": "step", "ticks": 60})
	settled_s += elapsed_s if forest.tick == 60 else 0.0
	if settled_s > 0.5 and forest._since_frame_s > 0.3:
		report(forest)
		quit()


func report(forest):
	for id in forest.rigs:
		var rig = forest.rigs[id]
		for bone in range(rig.skeleton.get_bone_count()):
			var joint = rig.model.joints[bone]
			var tip = rig.skeleton.transform * rig.skeleton.get_bone_global_pose(bone) * (joint.tip - joint.base)
			print("TIP %d %d %f %f %f" % [id, bone, tip.x, tip.y, tip.z])
	if OS.get_environment("SOUGH_PICTURE") != "":
		var picture = root.get_texture().call("get_image" if is_godot_4 else "get_data")
		if not is_godot_4:
			picture.flip_y()
		picture.save_png(OS.get_environment("SOUGH_PICTURE"))
