# Shows the forest of a daemon. SOUGH_PORT, SOUGH_TOKEN and, for TLS, SOUGH_SERVER_NAME and SOUGH_CA in the
# environment say how to reach it.
extends Node

var forest = preload("addons/sough/forest.gd").new()


func _ready():
	if OS.get_environment("SOUGH_PORT") != "":
		forest.port = int(OS.get_environment("SOUGH_PORT"))
	forest.token = OS.get_environment("SOUGH_TOKEN")
	forest.server_name = OS.get_environment("SOUGH_SERVER_NAME")
	forest.ca_path = OS.get_environment("SOUGH_CA")
	add_child(forest)
	var camera = forest.engine.new_camera()
	camera.transform.origin = Vector3(0, 6, 18)
	camera.far = 100
	add_child(camera)
