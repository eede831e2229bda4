# Sends the sample's camera, and then one that sees through trees. It ends once the daemon has had both.
extends "sample_test.gd"

var changed_tick = -1


func begin():
	if is_godot_4:
		sample.forest.call("connect", "answered", get("on_answer"))
	else:
		sample.forest.call("connect", "answered", self, "on_answer")


func frame(_elapsed_s):
	var forest = sample.forest
	if changed_tick < 0 and forest.tick > 0:
		changed_tick = forest.tick
		forest.occlusion = false
		forest.leaf_opacity = 0.75
	elif changed_tick >= 0 and forest.tick > changed_tick:
		forest.link.send({"type": "stats", "id": 1})


func on_answer(_message):
	quit()
