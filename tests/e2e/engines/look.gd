# Sends the sample's camera, and then one that sees through trees. It ends once the daemon has had both.
extends SceneTree

var sample = load("res://sample.tscn").instance()
var changed_tick = -1


func _initialize():
	sample.forest.connect("answered", self, "on_answer")
	root.add_child(sample)


func _idle(_elapsed_s):
	var forest = sample.forest
	if changed_tick < 0 and forest.tick > 0:
		changed_tick = forest.tick
		forest.occlusion = false
		forest.leaf_opacity = 0.75
	elif changed_tick >= 0 and forest.tick > changed_tick:
		forest.link.send({"type": "stats", "id": 1})


func on_answer(_message):
	quit()
