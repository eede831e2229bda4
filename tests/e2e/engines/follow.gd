# Steps a daemon from the sample project, and prints where each bone ends as JSON. With SOUGH_PICTURE, saves one.
extends SceneTree

var sample = load("res://sample.tscn").instance()
var asked = false
var settled_s = 0.0


func _initialize():
	sample.forest.max_level = 7
	sample.forest.max_trees = 2
	root.add_child(sample)


func _idle(elapsed_s):
	var forest = sample.forest
	if forest.link.greeted and not asked:
		asked = true
		forest.link.send({"type": "step", "ticks": 60})
	settled_s += elapsed_s if forest.tick == 60 else 0.0
	if settled_s > 0.5 and forest._since_frame_s > 0.3:
		report(forest)
		quit()


func report(forest):
	var tips = {}
	for id in forest.rigs:
		var rig = forest.rigs[id]
		for bone in range(rig.skeleton.get_bone_count()):
			var joint = rig.model.joints[bone]
			var tip = (rig.skeleton.transform * rig.skeleton.get_bone_global_pose(bone)).xform(joint.tip - joint.base)
			tips["%d %d" % [id, bone]] = [tip.x, tip.y, tip.z]
	print("TIPS ", to_json(tips))
	if OS.get_environment("SOUGH_PICTURE") != "":
		var picture = root.get_texture().get_data()
		picture.flip_y()
		picture.save_png(OS.get_environment("SOUGH_PICTURE"))
